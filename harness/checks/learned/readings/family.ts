/** Readings of a parent's column against its children: it equals what they add up to, moves with that, or bounds it. */
import type { RowChange } from "../../../model/tables.ts";
import { groupBy } from "../../../support/group.ts";
import { type Link, sqlColumn } from "../rows/catalog.ts";
import { pointersOf, valuesOf } from "../rows/fetch.ts";
import { amountOf, idOf, imagesOf, type Row, type Span, type State } from "../rows/state.ts";
import {
  A_CENT,
  amountSql,
  castOf,
  type Filter,
  filterSql,
  linkSql,
  type Measure,
  nameOf,
  type Observation,
  passes,
  type Reading,
  sayFilter,
  selectSql,
  toleranceOf,
} from "./reading.ts";

/** A child's own column, or one of the row that it points at. */
export interface Factor {
  column: string;
  via?: Link;
}

/** What the children come to. With no factors they are counted. */
export interface Total {
  link: Link;
  fold: "sum" | "max";
  factors: Factor[];
  filters: Filter[];
}

/** Undefined when a row that it needs was not fetched. */
export function termOf(factors: Factor[], state: State, child: Row): number | undefined {
  let product = 1;
  for (const { column, via } of factors) {
    const row = via ? state.parentOf(via, child) : child;
    if (row === undefined) return undefined;
    product *= amountOf(row, column);
  }
  return product;
}

function totalOf({ fold, factors, filters }: Total, state: State, children: Row[]): number | undefined {
  let total: number | undefined;
  for (const child of children) {
    const tests = filters.map((filter) => passes(filter, state, child));
    const term = termOf(factors, state, child);
    if (term === undefined || tests.includes(undefined)) return undefined;
    if (!tests.includes(false)) total = fold === "max" ? Math.max(total ?? term, term) : (total ?? 0) + term;
  }
  return total ?? 0;
}

function countedIn(total: Total, state: State, children: Row[] = []): number {
  return children.filter((child) => totalOf(total, state, [child])).length;
}

/** The column is what the children come to, in the parents that pass `guard`. */
export function equalsTotal(column: string, total: Total, guard?: Filter): Reading {
  const { link, factors } = total;
  const { parent, child } = link;
  const kind = factors.length === 0 ? "count" : "sum";
  const measure = (state: State, row: Row): Measure | undefined => {
    const parts = familyOf(link, state, row);
    const expected = parts && totalOf(total, state, parts);
    if (expected === undefined || (guard && !passes(guard, state, row))) return undefined;
    return {
      stored: amountOf(row, column),
      expected,
      telling: expected,
      parts,
      counted: countedIn(total, state, parts),
    };
  };
  const subject = nameOf(parent, column);
  return {
    ...common(column, total, guard),
    kind,
    topic: guard ? `${subject} settled by ${child.name}` : `${subject} total`,
    name: `${subject} ${kind === "count" ? "counts" : "agrees with"} its ${child.name}`,
    says: `${subject} is ${sayTotal(total)}${guard ? `, once ${sayFilter(guard)}` : ""}`,
    isGuarded: guard !== undefined,
    measure,
    observe: (span) => observeFamilies(column, total, span, measure),
    sql: totalSql(column, total, "coalesce(f.total, 0)", guard && filterSql(guard, "t")),
  };
}

/** An only child carries its parent's amount, as a payment does its order's total. */
export function hasCounterpart(column: string, link: Link, childColumn: string): Reading {
  const total: Total = { link, fold: "max", factors: [{ column: childColumn }], filters: [] };
  const plain = equalsTotal(column, total);
  const measure = (state: State, row: Row): Measure | undefined => {
    const measured = plain.measure?.(state, row);
    return measured?.parts?.length ? measured : undefined;
  };
  const name = `${nameOf(link.child, childColumn)} matches ${nameOf(link.parent, column)}`;
  return {
    ...plain,
    ...{ kind: "counterpart", topic: `${nameOf(link.parent, column)} settled by ${link.child.name}`, name, says: name },
    measure,
    observe: (span) => observeFamilies(column, total, span, measure),
    sql: totalSql(column, total, "f.total", "f.total is not null"),
  };
}

/** The children come to no more than the column allows. Zero and null often mean "no limit". */
export function boundsTotal(column: string, total: Total): Reading {
  const plain = equalsTotal(column, total);
  const measure = (state: State, row: Row): Measure | undefined => {
    const measured = plain.measure?.(state, row);
    if (!measured || measured.stored <= 0) return undefined;
    const { stored: limit, expected: used, parts } = measured;
    return { stored: used, expected: Math.min(used, limit), telling: used === limit ? used : 0, parts };
  };
  const limit = nameOf(total.link.parent, column);
  const name = `${total.link.child.name} stay within ${limit}`;
  const used = "coalesce(f.total, 0)";
  const rest = `${joinSql(total)} where ${sqlColumn("t", column)} > 0`;
  return {
    ...plain,
    ...{ kind: "limit", topic: name, name, says: `${limit} is no less than ${sayTotal(total)}` },
    measure,
    observe: (span) => observeFamilies(column, total, span, measure),
    sql: selectSql(total.link.parent, used, `least(${used}, ${sqlColumn("t", column)})`, rest),
  };
}

/** A write moves the column by as much as it moves the children's total, up or down. Where it began is not known. */
export function movesWithTotal(column: string, total: Total, sign: 1 | -1): Reading {
  const { link } = total;
  const subject = nameOf(link.parent, column);
  const measure = (state: State, row: Row): Measure | undefined => {
    const parts = state.childrenOf(link, row[link.parentColumn] ?? "");
    const sum = totalOf(total, state, parts);
    return sum === undefined
      ? undefined
      : {
          stored: amountOf(row, column),
          expected: sign * sum,
          telling: 0,
          parts,
          counted: countedIn(total, state, parts),
        };
  };
  const asMove = ({ before, after, ...rest }: Observation): Observation[] => {
    if (!before) return [];
    const move = after.expected - before.expected;
    const expected = before.stored + move;
    return [{ ...rest, before: { ...before, expected: before.stored }, after: { ...after, expected, telling: move } }];
  };
  return {
    ...common(column, total),
    kind: "moves",
    topic: `${subject} moves`,
    name: `${subject} moves with its ${link.child.name}`,
    says: `${subject} ${sign > 0 ? "rises" : "falls"} by as much as a write adds to ${sayTotal(total)}`,
    observe: (span) => observeFamilies(column, total, span, measure).flatMap(asMove),
  };
}

function common(column: string, { link, factors, filters }: Total, guard?: Filter) {
  const used = [...factors, ...filters];
  const links = [...new Set([link, ...used.flatMap(({ via }) => via ?? [])])];
  return {
    table: link.parent,
    column,
    partsTable: link.child,
    reads: [nameOf(link.parent, column), ...used.map((one) => nameOf(one.via?.parent ?? link.child, one.column))],
    tables: [...new Set(links.flatMap(({ parent, child }) => [parent, child]))],
    links,
    conditions: filters.length + Number(guard !== undefined) + (link.basis === "possible" ? 0.5 : 0),
    isFiltered: filters.length > 0,
    factors: factors.flatMap((factor) => (factor.via ? [] : [factor.column])),
    isProduct: factors.length > 1,
    looksUp: factors.some(({ via }) => via),
    tolerance: factors.length > 1 ? A_CENT : toleranceOf(link.parent, column),
  };
}

export function familyOf(link: Link, state: State, parent: Row): Row[] | undefined {
  const value = parent[link.parentColumn] ?? null;
  return value !== null && state.hasAllChildren(link, value) ? state.childrenOf(link, value) : undefined;
}

/**
 * Observes each parent that the span wrote, or whose children it wrote, before and after any move between parents. One
 * whose children look up a value that changed is left out: a sale keeps the price of its day.
 */
export function observeFamilies(
  column: string,
  { link, factors, filters }: Total,
  span: Span,
  measure: (state: State, row: Row) => Measure | undefined,
): Observation[] {
  const written = [...(span.changes.get(link.child) ?? []), ...filters.flatMap((one) => reachedBy(one, span))];
  const sides = written.flatMap((change) =>
    [...new Set(pointersOf(link, imagesOf([change])))].map((value) => ({ value, change })),
  );
  const partsOf = groupBy(sides, ({ value }) => value);
  const values = new Set([...valuesOf(imagesOf(span.changes.get(link.parent)), link.parentColumn), ...partsOf.keys()]);
  const repriced = new Set(pointersOf(link, imagesOf(factors.flatMap((factor) => reachedBy(factor, span)))));

  return [...values].flatMap((value) => {
    const [[was], [row]] = [span.before, span.after].map((state) =>
      state.having(link.parent, link.parentColumn, value),
    ) as [Row[], Row[]];
    const after = row && !repriced.has(value) ? measure(span.after, row) : undefined;
    if (!row || !after) return [];
    const parts = (partsOf.get(value) ?? []).map(({ change }) => change);
    const storedMoved = amountOf(was, column) !== amountOf(row, column);
    return [{ id: idOf(link.parent, row), row, before: was && measure(span.before, was), after, storedMoved, parts }];
  });
}

/** The children that point at a row in which the span changed this column. */
export function reachedBy({ column, via }: Factor, span: Span): RowChange[] {
  if (!via) return [];
  return (span.changes.get(via.parent) ?? []).flatMap(({ before, after }) => {
    if (!before || before[column] === after?.[column]) return [];
    return span.before.childrenOf(via, before[via.parentColumn] ?? "").map((row) => ({ before: row, after: row }));
  });
}

function sayTotal({ link, fold, factors, filters }: Total): string {
  const conditions = [...(link.only ? [{ ...link.only, negated: false }] : []), ...filters].map(sayFilter);
  const children = `its ${link.child.name}${conditions.length > 0 ? ` where ${conditions.join(" and ")}` : ""}`;
  const term = factors.map(({ column, via }) => (via ? nameOf(via.parent, column) : column)).join(" × ");
  return term ? `the ${fold === "max" ? "highest" : "sum of"} ${term} over ${children}` : `the number of ${children}`;
}

function joinSql({ link, fold, factors, filters }: Total): string {
  const cells = factors.map(({ column, via }) => `${amountSql(via ? "l" : "c", column)}::numeric`);
  const via = factors.find((factor) => factor.via)?.via;
  const tests = [...(link.only ? [{ ...link.only, negated: false }] : []), ...filters].map((one) =>
    filterSql(one, "c"),
  );
  const cast = castOf(link);
  const total = cells.length > 0 ? `${fold}(${cells.join(" * ")})` : "count(*)";
  const grouped = [
    `select ${sqlColumn("c", link.column)}${cast} as parent, ${total} as total from ${link.child.sqlName} c`,
    ...(via ? [`left join ${via.parent.sqlName} l on ${linkSql(via, "c", "l")}`] : []),
    ...(tests.length > 0 ? [`where ${tests.join(" and ")}`] : []),
  ];
  return `left join (${grouped.join(" ")} group by 1) f on f.parent = ${sqlColumn("t", link.parentColumn)}${cast}`;
}

function totalSql(column: string, total: Total, expected: string, where?: string): string {
  const rest = `${joinSql(total)}${where ? ` where ${where}` : ""}`;
  return selectSql(total.link.parent, amountSql("t", column), expected, rest);
}
