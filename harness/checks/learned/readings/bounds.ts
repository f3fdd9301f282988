/** Readings that bound a value: by a limit in its row, by zero, by the rows that exist, by a parent's, or to one row. */
import type { RowChange } from "../../../model/tables.ts";
import { type Link, sqlColumn, type Table } from "../rows/catalog.ts";
import { amountOf, idOf, pointerOf, type Row, type State } from "../rows/state.ts";
import {
  amountSql,
  EXACT,
  type Filter,
  filterSql,
  type Kind,
  linkSql,
  type Measure,
  nameOf,
  type Observation,
  observeWritten,
  passes,
  type Reading,
  sayFilter,
  selectSql,
} from "./reading.ts";

type Subject = Required<Pick<Reading, "table" | "column" | "measure">>;

function bound(kind: Kind, name: string, subject: Subject, columns: string[], sql: string): Reading {
  const { table } = subject;
  return {
    ...subject,
    ...{ kind, topic: name, name, says: name, sql, tolerance: EXACT, conditions: 0, tables: [table], links: [] },
    reads: columns.map((column) => nameOf(table, column)),
    observe: (span) => observeWritten(subject, columns, span),
  };
}

/** Zero and null often mean "no limit". */
export function staysWithin(table: Table, column: string, limitColumn: string): Reading {
  const measure = (_: State, row: Row): Measure | undefined => {
    const [stored, limit] = [amountOf(row, column), amountOf(row, limitColumn)];
    return limit > 0 ? { stored, expected: Math.min(stored, limit), telling: stored === limit ? limit : 0 } : undefined;
  };
  const [used, limit] = [amountSql("t", column), sqlColumn("t", limitColumn)];
  const sql = selectSql(table, used, `least(${used}, ${limit})`, `where ${limit} > 0`);
  const name = `${nameOf(table, column)} stays within ${limitColumn}`;
  return bound("limit", name, { table, column, measure }, [column, limitColumn], sql);
}

export function isNeverNegative(table: Table, column: string): Reading {
  const measure = (_: State, row: Row): Measure => {
    const stored = amountOf(row, column);
    return { stored, expected: Math.max(stored, 0), telling: stored };
  };
  const sql = selectSql(table, amountSql("t", column), `greatest(${amountSql("t", column)}, 0)`);
  return bound("sign", `${nameOf(table, column)} is never negative`, { table, column, measure }, [column], sql);
}

/** It measures how many rows hold these values. */
export function isUnique(table: Table, columns: [string, ...string[]], filters: Filter[]): Reading {
  const [column] = columns;
  const applies = (state: State, row: Row): boolean =>
    columns.every((name) => row[name]) && filters.every((filter) => passes(filter, state, row));
  const measure = (state: State, row: Row): Measure | undefined => {
    if (!applies(state, row)) return undefined;
    const copies = state
      .having(table, column, row[column] as string)
      .filter((other) => applies(state, other) && columns.every((name) => other[name] === row[name]));
    return { stored: copies.length, expected: 1, telling: 1 };
  };
  const cells = columns.map((name) => sqlColumn("t", name));
  const tests = [...cells.map((cell) => `${cell}::text <> ''`), ...filters.map((filter) => filterSql(filter, "t"))];
  const sql = selectSql(table, `count(*) over (partition by ${cells.join(", ")})`, "1", `where ${tests.join(" and ")}`);
  const name = `no two ${table.name} share their ${columns.join(" and ")}`;
  const reading = bound(
    "unique",
    name,
    { table, column, measure },
    [...columns, ...filters.map((one) => one.column)],
    sql,
  );
  return filters.length > 0 ? { ...reading, says: `${name} where ${filters.map(sayFilter).join(" and ")}` } : reading;
}

/** A row points where its parent does, as a task is in the project of its column. It measures 1 where that is so. */
export function agreesWithParent(own: Link, via: Link, parentColumn: string): Reading {
  const { child: table, column } = own;
  const measure = (state: State, row: Row): Measure | undefined => {
    const [mine, theirs] = [pointerOf(own, row), state.parentOf(via, row)?.[parentColumn]];
    return mine && theirs ? { stored: Number(mine === theirs), expected: 1, telling: 1 } : undefined;
  };
  const [mine, theirs] = [sqlColumn("t", column), sqlColumn("p", parentColumn)];
  const rest = `join ${via.parent.sqlName} p on ${linkSql(via, "t", "p")} where ${mine} is not null and ${theirs} is not null`;
  const sql = selectSql(table, `(${mine}::text = ${theirs}::text)::int`, "1", rest);
  const name = `${nameOf(table, column)} is the ${parentColumn} of its ${via.parent.name}`;
  const plain = bound("agreement", name, { table, column, measure }, [column, via.column], sql);
  const hasMoved = ({ before, after }: RowChange): boolean =>
    before !== null && after !== null && before[parentColumn] !== after[parentColumn];
  return {
    ...plain,
    tables: [...new Set([table, via.parent])],
    links: [via],
    observe: withChildren(plain, via, hasMoved),
  };
}

/** It measures how many rows the column finds. The parts of an observation are the parent's removal. */
export function pointsAtRow(link: Link): Reading {
  const { child: table, column, parent, only } = link;
  const measure = (state: State, row: Row): Measure | undefined => {
    const found = pointerOf(link, row) === null ? undefined : state.parentOf(link, row);
    return found === undefined ? undefined : { stored: Number(found !== null), expected: 1, telling: 1 };
  };
  const filters = only ? [{ ...only, negated: false }] : [];
  const tests = [`${sqlColumn("t", column)}::text not in ('', '0')`, ...filters.map((one) => filterSql(one, "t"))];
  const found = `exists (select from ${parent.sqlName} p where ${linkSql(link, "t", "p")})::int`;
  const name = `${nameOf(table, column)} points at a row of ${parent.name}`;
  const sql = selectSql(table, found, "1", `where ${tests.join(" and ")}`);
  const plain = bound("reference", name, { table, column, measure }, [column], sql);
  return {
    ...plain,
    says: [name, ...filters.map(sayFilter)].join(" where "),
    tables: [...new Set([table, parent])],
    links: [link],
    observe: withChildren(plain, link, ({ after }) => after === null),
  };
}

/** Observes the rows that a span wrote, and also those whose parent changed in a way that `matters`. */
function withChildren(
  { table, measure, observe }: Reading,
  link: Link,
  matters: (parent: RowChange) => boolean,
): Reading["observe"] {
  return (span) => {
    const children = (span.changes.get(link.parent) ?? []).flatMap((change): Observation[] => {
      if (!change.before || !matters(change)) return [];
      return span.after.childrenOf(link, change.before[link.parentColumn] ?? "").flatMap((row) => {
        const [before, after] = [measure?.(span.before, row), measure?.(span.after, row)];
        return after ? [{ id: idOf(table, row), row, before, after, storedMoved: false, parts: [change] }] : [];
      });
    });
    return [...children, ...observe(span).filter(({ id }) => !children.some((other) => other.id === id))];
  };
}
