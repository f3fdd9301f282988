/** The ground is all that rules are mined from: the old rows, and what each step did to them. */

import type { NameHints } from "../../../model/name-hints.ts";
import { isEpoch } from "../../../model/values.ts";
import type { Filter } from "../readings/reading.ts";
import { type Column, isNumber, type Link, type Table } from "../rows/catalog.ts";
import { amountOf, imagesOf, type Row, type Span, type State } from "../rows/state.ts";
import type { Habits } from "./habits.ts";

const MAX_CATEGORIES = 8;
const MAX_AMOUNTS = 12;
const MAX_FILTERS = 40;
const EARLIEST_TIME = 1e9;
const WORD = /^[\p{L}_][\p{L}_.:\\-]{0,39}$/u;
const SMALL_CODE = /^(-1|\d)$/;

export interface GroundParts {
  /** The rows as they were before the journey. */
  start: State;
  /** Empty when no journey was played. */
  spans: Span[];
  /** The tables whose rules are wanted. */
  tables: Table[];
  links: Link[];
  habits: Habits;
  hints: NameHints;
  /** The tables whose numbering has gaps, which shows that rows get deleted. */
  losingRows: Set<Table>;
}

export class Ground {
  readonly start: State;
  readonly spans: Span[];
  readonly tables: Table[];
  readonly links: Link[];
  readonly habits: Habits;
  readonly hints: NameHints;
  readonly losingRows: Set<Table>;
  readonly #categories = new Map<Table, Map<string, string[]>>();

  constructor(parts: GroundParts) {
    this.start = parts.start;
    this.spans = parts.spans;
    this.tables = parts.tables;
    this.links = parts.links;
    this.habits = parts.habits;
    this.hints = parts.hints;
    this.losingRows = parts.losingRows;
  }

  /** The old rows, and every version of a row that the journey wrote. */
  seen(table: Table): Row[] {
    return [...this.start.rows(table), ...this.spans.flatMap(({ changes }) => imagesOf(changes.get(table)))];
  }

  /** With no journey, every table is of interest. With one, only what it wrote can have been exercised. */
  isActive(table: Table): boolean {
    return this.spans.length === 0 || this.spans.some(({ changes }) => changes.has(table));
  }

  isUpdated(table: Table, column: string): boolean {
    return this.spans.some(({ changes }) =>
      changes.get(table)?.some(({ before, after }) => before && after && before[column] !== after[column]),
    );
  }

  /** By how much each update of the journey moved a column. */
  movesOf(table: Table, column: string): number[] {
    const changes = this.spans.flatMap((span) => span.changes.get(table) ?? []);
    return changes
      .map(({ before, after }) => (before && after ? amountOf(after, column) - amountOf(before, column) : 0))
      .filter((move) => move !== 0);
  }

  /** The numbers that are not ids or times, and not always zero. Those that the journey moved come first past the limit. */
  amountsOf(table: Table): string[] {
    const rows = this.seen(table);
    const isPointer = (name: string): boolean =>
      this.links.some(({ child, column, basis }) => child === table && column === name && basis !== "possible");
    const names = table.columns
      .filter((column) => isNumber(column) && !column.isId && !isPointer(column.name))
      .map(({ name }) => name)
      .filter((name) => rows.some((row) => amountOf(row, name) !== 0))
      .filter((name) => !isClock(rows.flatMap((row) => (amountOf(row, name) > 0 ? [row[name] as string] : []))))
      .filter((name) => rows.every((row) => Math.abs(amountOf(row, name)) <= Number.MAX_SAFE_INTEGER));
    const isMoved = (name: string): number => Number(this.movesOf(table, name).length > 0);
    const kept = names.toSorted((left, right) => isMoved(right) - isMoved(left)).slice(0, MAX_AMOUNTS);
    return names.filter((name) => kept.includes(name));
  }

  /** The flags and statuses of a table, each with the values that it was seen to take. */
  categoriesOf(table: Table): Map<string, string[]> {
    const known = this.#categories.get(table) ?? categoriesIn(table, this.seen(table));
    this.#categories.set(table, known);
    return known;
  }

  /** The tests that tell some of a table's rows from others. */
  filtersOf(table: Table, via?: Link): Filter[] {
    const rows = this.seen(table);
    const both = (column: string, value: string | null): Filter[] =>
      [false, true].map((negated) => ({ column, via, value, negated }));
    const byValue = [...this.categoriesOf(table)].flatMap(([column, values]) => {
      const filters = values.length > 1 ? values.flatMap((value) => both(column, value)) : [];
      return values.length === 2 ? filters.filter(({ negated }) => !negated) : filters;
    });
    const byNull = table.columns
      .filter(({ name }) => rows.some((row) => row[name] === null) && rows.some((row) => row[name] !== null))
      .flatMap(({ name }) => both(name, null));
    const isCode = ({ column }: Filter): boolean => table.columns.some((one) => one.name === column && isNumber(one));
    return [...byValue.filter((one) => !isCode(one)), ...byNull, ...byValue.filter(isCode)].slice(0, MAX_FILTERS);
  }
}

/** Two times that were taken in the same second agree, and say nothing. */
function isClock(values: string[]): boolean {
  return values.some(isEpoch) && values.every((value) => Number(value) > EARLIEST_TIME);
}

export function categoriesIn(table: Table, rows: Row[]): Map<string, string[]> {
  const isCategory = ({ holds, name }: Column, values: string[]): boolean => {
    if (holds === "flag") return true;
    if (table.key.length === 1 && table.key[0] === name) return false;
    if (values.length > Math.min(MAX_CATEGORIES, Math.max(3, rows.length / 2))) return false;
    return values.every((value) => (holds === "text" ? WORD.test(value) : SMALL_CODE.test(value)));
  };
  const entries = table.columns
    .filter(({ holds, isId }) => holds === "flag" || holds === "text" || (holds === "integer" && !isId))
    .map((column) => ({ column, values: [...new Set(rows.flatMap((row) => row[column.name] ?? []))].sort() }))
    .filter(({ column, values }) => isCategory(column, values));
  return new Map(entries.map(({ column, values }) => [column.name, values]));
}
