/**
 * Rules are learned and judged in memory. A state is a bounded part of the database at one moment, and a span is two
 * states with the changes between them. Earlier states come from undoing the journal's changes on the present one.
 */
import type { RowChange, RowImage, TableChange } from "../../../model/tables.ts";
import { groupBy } from "../../../support/group.ts";
import { isNumber, type Link, type Table } from "./catalog.ts";

export type Row = RowImage;

export const MAX_TEXT_LENGTH = 200;

/** For each link, the values for which the parent, or every child, has been fetched. */
export interface Fetched {
  parents: Map<Link, Set<string>>;
  children: Map<Link, Set<string>>;
}

/** One transaction, with the routes of the requests that may have made it. */
export interface Write {
  tables: string[];
  routes: string[];
  /** How long after its request had been answered it came. Null when it came before the answer. */
  lagMs: number | null;
  /** The journey or Gauntlet wrote it, and not the app. */
  direct: boolean;
}

export interface Span {
  /** The step's title. */
  step: string | null;
  before: State;
  after: State;
  changes: Map<Table, RowChange[]>;
  writes: Write[];
}

const indexes = new WeakMap<Row[], Map<string, Map<string | null | undefined, Row[]>>>();
const NO_ROWS: Row[] = [];

export class State {
  readonly #tables: Map<Table, Row[]>;
  readonly #fetched: Fetched;

  constructor(tables: Map<Table, Row[]>, fetched: Fetched) {
    this.#tables = tables;
    this.#fetched = fetched;
  }

  rows(table: Table): Row[] {
    return this.#tables.get(table) ?? NO_ROWS;
  }

  having(table: Table, column: string, value: string): Row[] {
    const rows = this.rows(table);
    const byColumn = indexes.get(rows) ?? new Map();
    indexes.set(rows, byColumn);
    if (!byColumn.has(column))
      byColumn.set(
        column,
        groupBy(rows, (row) => row[column]),
      );
    return byColumn.get(column).get(value) ?? NO_ROWS;
  }

  /** Null when the row points at none or at one that is not there. Undefined when that is not known. */
  parentOf(link: Link, child: Row): Row | null | undefined {
    const value = pointerOf(link, child);
    if (value === null) return null;
    const [parent] = this.having(link.parent, link.parentColumn, value);
    return parent ?? (this.#fetched.parents.get(link)?.has(value) ? null : undefined);
  }

  /** Those that are in memory. `hasAllChildren` says whether there are others. */
  childrenOf(link: Link, value: string): Row[] {
    const rows = this.having(link.child, link.column, value);
    return link.only ? rows.filter((row) => pointerOf(link, row) !== null) : rows;
  }

  hasAllChildren(link: Link, value: string): boolean {
    return this.#fetched.children.get(link)?.has(value) ?? false;
  }

  /** The state in which each change's `after` has taken the place of its `before`. */
  with(changes: Map<Table, RowChange[]>): State {
    const tables = new Map(this.#tables);
    for (const [table, rows] of changes) {
      const byId = groupBy(this.rows(table), (row) => idOf(table, row));
      for (const { before } of rows) if (before) byId.get(idOf(table, before))?.pop();
      // Whatever was fetched under a written key gives way to the journal's own image.
      for (const { after } of rows) if (after && table.key.length > 0) byId.delete(idOf(table, after));
      tables.set(table, [...[...byId.values()].flat(), ...rows.flatMap(({ after }) => (after ? [after] : []))]);
    }
    return new State(tables, this.#fetched);
  }

  undo(changes: Map<Table, RowChange[]>): State {
    const reverse = (rows: RowChange[]): RowChange[] =>
      rows.map(({ before, after }) => ({ before: after, after: before }));
    return this.with(new Map([...changes].map(([table, rows]) => [table, reverse(rows)])));
  }
}

/** Some apps write 0 or an empty text for "none", which only a foreign key rules out. */
export function pointerOf(link: Link, child: Row): string | null {
  const value = child[link.column] ?? null;
  if (link.only && child[link.only.column] !== link.only.value) return null;
  return link.basis !== "foreign-key" && (value === "0" || value === "") ? null : value;
}

export function keyOf(table: Table, row: Row): Row {
  return table.key.length > 0 ? Object.fromEntries(table.key.map((name) => [name, row[name] ?? null])) : row;
}

export function idOf(table: Table, row: Row): string {
  const [only] = table.key;
  return table.key.length === 1 ? (row[only as string] ?? "") : JSON.stringify(Object.values(keyOf(table, row)));
}

/** Null counts as zero, as it does in a sum. */
export function amountOf(row: Row | null | undefined, column: string): number {
  return Number(row?.[column] ?? 0);
}

export function imagesOf(changes: RowChange[] = []): Row[] {
  return changes.flatMap(({ before, after }) => [before, after].filter((row) => row !== null));
}

/** The journal's changes, with their rows cut down to what a fetch reads. */
export function changesByTable(changes: TableChange[], tables: Map<string, Table>): Map<Table, RowChange[]> {
  return new Map(
    changes.flatMap(({ table: name, rows }): [Table, RowChange[]][] => {
      const table = tables.get(name);
      if (!table) return [];
      const cut = (row: Row | null): Row | null => row && cutDown(table, row);
      return [[table, rows.map(({ before, after }) => ({ before: cut(before), after: cut(after) }))]];
    }),
  );
}

export function cutDown({ columns, key }: Table, row: Row): Row {
  const cut: Row = {};
  for (const column of columns) {
    const value = row[column.name] ?? null;
    const isKept = value === null || isNumber(column) || key.includes(column.name);
    cut[column.name] = isKept ? value : column.holds === "other" ? "" : value.slice(0, MAX_TEXT_LENGTH);
  }
  return cut;
}
