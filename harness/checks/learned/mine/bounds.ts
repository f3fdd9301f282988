/**
 * Proposes limits, signs, references that agree, unique columns and conserved amounts. Rows alone suggest far too many of these, since any two
 * columns are ordered somehow and most text is unique. So each needs a sign that the app itself keeps it.
 */
import type { RowChange } from "../../../model/tables.ts";
import { uniqueBy } from "../../../support/group.ts";
import { agreesWithParent, isNeverNegative, isUnique, staysWithin } from "../readings/bounds.ts";
import { isConserved, type Pool } from "../readings/conserved.ts";
import { type Filter, isClose, nameOf, type Reading } from "../readings/reading.ts";
import { columnOf, type Link, type Table } from "../rows/catalog.ts";
import { amountOf, type Row, type Span } from "../rows/state.ts";
import type { Ground } from "./ground.ts";
import type { Lookup } from "./habits.ts";
import { isNamedAsLimit } from "./hints.ts";

/** Rows that sit exactly at this many different limits, beside others that are below theirs, show a ceiling. */
export const TELLING_LIMITS = 3;
/** Ids that would have come together twice this often by chance are kept apart on purpose. */
const TELLING_COLLISIONS = 4;

/** Old rows that agree on this many different parents do not do so by chance. */
const TELLING_PARENTS = 3;

/** Two references of a row that lead to one place. */
export function agreementReadings({ links, start }: Ground, table: Table): Reading[] {
  const own = links.filter(({ child, basis, only }) => child === table && basis !== "possible" && !only);
  const holdsPeople = (parent: Table): boolean =>
    start.rows(parent).some((row) => Object.values(row).some((value) => /^\S+@\S+$/.test(value ?? "")));
  const isVaried = ({ column }: Link): boolean =>
    new Set(start.rows(table).flatMap((row) => row[column] ?? [])).size >= TELLING_PARENTS;
  const leadsTo = (link: Link, from: Table, name: string): boolean =>
    name === link.column ||
    links.some((one) => one.child === from && one.column === name && one.parent === link.parent);
  return own
    .filter(isVaried)
    .flatMap((link) =>
      own
        .filter((via) => via.parent !== link.parent)
        .flatMap((via) =>
          via.parent.columns
            .filter(({ name }) => name !== via.parentColumn && leadsTo(link, via.parent, name))
            .map(({ name }) => ({ ...agreesWithParent(link, via, name), isOfPeople: holdsPeople(link.parent) })),
        ),
    );
}

export function limitReadings(ground: Ground, table: Table): Reading[] {
  const columns = ground.amountsOf(table);
  const rows = ground.start.rows(table);
  const hasCeiling = (used: string, limit: string): boolean => {
    const full = rows.filter((row) => amountOf(row, limit) > 1 && amountOf(row, used) === amountOf(row, limit));
    return new Set(full.map((row) => row[limit])).size >= TELLING_LIMITS && full.length < rows.length / 2;
  };
  const isLimit = (used: string, limit: string): boolean =>
    ground.habits.limits.has(`${nameOf(table, used)}<${limit}`) ||
    isNamedAsLimit(limit, used, ground.hints) ||
    hasCeiling(used, limit);
  return columns
    .filter((used) => !columnOf(table, used).isBounded && ground.movesOf(table, used).some((move) => move > 0))
    .flatMap((used) =>
      columns
        .filter((limit) => ground.movesOf(table, limit).length === 0 && isLimit(used, limit))
        .map((limit) => staysWithin(table, used, limit)),
    );
}

/** `multiplied` are the quantities and prices that a learned total rests on. */
export function signReadings(ground: Ground, table: Table, multiplied: Set<string>): Reading[] {
  const isDrawnOn = (column: string): boolean => ground.movesOf(table, column).some((move) => move < 0);
  return ground
    .amountsOf(table)
    .filter((column) => !columnOf(table, column).isBounded)
    .filter((column) => isDrawnOn(column) || multiplied.has(nameOf(table, column)))
    .map((column) => isNeverNegative(table, column));
}

/** The app looked for a row with these values, found none, and inserted one. */
export function uniqueReadings(table: Table, lookups: Lookup[], written: RowChange[], old: Row[]): Reading[] {
  const readings = lookups.flatMap(({ table: name, tests }) => {
    if (name !== table.name || !tests.every(({ column }) => columnOf(table, column))) return [];
    const isSame = (row: Row, { column, value }: Lookup["tests"][number]): boolean =>
      columnOf(table, column).holds === "flag" || row[column]?.toLowerCase() === value?.toLowerCase();
    const row = written.find(
      ({ before, after }) => !before && after && tests.every((test) => isSame(after, test)),
    )?.after;
    if (!row) return [];

    const isFixed = ({ column, isLiteral, isCarried }: Lookup["tests"][number]): boolean => {
      const { holds } = columnOf(table, column);
      return isLiteral || holds === "flag" || (holds === "text" && !isCarried);
    };
    const filters = tests
      .filter(isFixed)
      .map(({ column }): Filter => ({ column, value: row[column] ?? null, negated: false }));
    const [first, ...more] = [...new Set(tests.filter((test) => !isFixed(test)).map(({ column }) => column))].sort();
    if (first === undefined) return [];
    const columns: [string, ...string[]] = [first, ...more];
    const searched = tests.map(({ column }) => column);
    const isEnforced = table.uniques.some(
      (unique) => unique.length > 0 && unique.every((one) => searched.includes(one)),
    );
    const isTyped = columns.some((column) => columnOf(table, column).holds === "text");
    const ways = columns.reduce((product, column) => product * new Set(old.map((one) => one[column])).size, 1);
    const isKeptApart = columns.length > 1 && old.length ** 2 / 2 / ways >= TELLING_COLLISIONS;
    return !isEnforced && (isTyped || isKeptApart) ? [isUnique(table, columns, filters)] : [];
  });
  return uniqueBy(readings, ({ name }) => name);
}

/** One column whose rows a step moved by nothing in all, or two that it moved by opposite amounts. */
export function conservedReadings(ground: Ground): Reading[] {
  const pools = ground.tables.flatMap((table) => ground.amountsOf(table).map((column): Pool => ({ table, column })));
  const netOf = ({ changes }: Span, { table, column }: Pool): number =>
    (changes.get(table) ?? []).reduce(
      (net, row) => net + amountOf(row.after, column) - amountOf(row.before, column),
      0,
    );
  const updated = pools.filter(({ table, column }) => ground.movesOf(table, column).length > 0);
  const nets = new Map(updated.map((pool) => [pool, ground.spans.map((span) => netOf(span, pool))]));
  const areOpposite = (left: Pool, right: Pool): boolean =>
    (nets.get(left) ?? []).some((net, place) => net !== 0 && isClose(net, -(nets.get(right)?.[place] ?? 0)));
  const pairs = updated.flatMap((left, place) =>
    updated.slice(place + 1).flatMap((right) => (areOpposite(left, right) ? [isConserved([left, right])] : [])),
  );
  const singles = pools.map((pool) => isConserved([pool]));
  const isSeen = (reading: Reading): boolean =>
    ground.spans.some((span) => reading.observe(span).some(({ after }) => after.telling !== 0));
  return [...singles, ...pairs].filter(isSeen);
}
