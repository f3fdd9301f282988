/**
 * A comparer compares effects while looking past what differs between any two runs: new ids, times and tokens. It knows
 * times by their type or their look, and learns the rest from runs that ought to be alike. Counters stay in view.
 */

import { parentsOf } from "../../model/references.ts";
import type { Sample } from "../../model/result.ts";
import type { ColumnShape, RowChange, RowImage, TableChange, TableShape } from "../../model/tables.ts";
import { isEpoch, isNumberType, isTimeType, numberColumns } from "../../model/values.ts";
import { pointedAt, rowNames } from "../../record/attribution/row-links.ts";
import { type Effect, rowsOf } from "./effect.ts";

const VOLATILE = "(varies)";
const TIME_IN_TEXT = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?/g;
const MAX_SAMPLES = 5;

export class EffectComparer {
  readonly #shapes: Map<string, TableShape>;
  readonly #tables: Set<string>;
  readonly #volatile = new Map<string, ReadonlyMap<string, { evenIfNull: boolean }>>();
  /** Time columns that hold what the user entered, as `table.column`. */
  readonly #typedTimes = new Set<string>();
  /** The same rows are compared many times over. Learning makes what is kept here stale. */
  #lines = new WeakMap<RowChange, string | undefined>();
  #views = new WeakMap<TableChange, string>();

  /** Only `tables` are compared. */
  constructor(shapes: Map<string, TableShape>, tables: Iterable<string>) {
    this.#shapes = shapes;
    this.#tables = new Set(tables);
  }

  get tables(): string[] {
    return [...this.#tables];
  }

  include(tables: string[]): void {
    for (const table of tables) this.#tables.add(table);
  }

  columnsOf(table: string): ColumnShape[] {
    return this.#shapes.get(table)?.columns ?? [];
  }

  /** The columns in view that may hold a quantity. */
  numbersOf(table: string): string[] {
    const shape = this.#shapes.get(table);
    const names = shape ? numberColumns(shape, this.#shapes).map(({ name }) => name) : [];
    return names.filter((name) => !this.#volatile.get(table)?.has(name));
  }

  keyOf(table: string, row: RowImage): RowImage {
    return pick(row, this.#shapes.get(table)?.key ?? []);
  }

  isPointedAt(table: string): boolean {
    return [...this.#shapes.keys()].some((other) => parentsOf(other, this.#shapes).includes(table));
  }

  /** Whether some row of `change` points at one of `parent`'s. */
  hangsFrom(change: TableChange, parent: TableChange): boolean {
    const names = new Set(rowNames(parent, this.#shapes));
    return pointedAt(change, this.#shapes).some((name) => names.has(name));
  }

  /** One that knows what this one has learned so far, and goes on by itself. */
  copy(): EffectComparer {
    const copy = new EffectComparer(this.#shapes, this.#tables);
    for (const [table, columns] of this.#volatile) copy.#volatile.set(table, columns);
    for (const place of this.#typedTimes) copy.#typedTimes.add(place);
    return copy;
  }

  /** Call it before anything is compared. */
  keepTime(table: string, column: string): void {
    this.#typedTimes.add(`${table}.${column}`);
  }

  ignore(table: string, column: string, how = { evenIfNull: false }): void {
    this.#volatile.set(table, new Map(this.#volatile.get(table)).set(column, how));
    this.#lines = new WeakMap();
    this.#views = new WeakMap();
  }

  /** From two runs of the same thing. A table whose row counts differ between them is dropped from view. */
  learn(one: Effect, other: Effect): void {
    for (const table of this.differences(one, other)) {
      if (rowsOf(one, table).length !== rowsOf(other, table).length) continue;
      for (const column of this.differingColumns(table, one, other)) this.ignore(table, column);
    }
    for (const table of this.differences(one, other)) this.#tables.delete(table);
  }

  /** The tables in which two effects differ. */
  differences(one: Effect, other: Effect): string[] {
    return this.tables.filter((table) => this.#view(one, table) !== this.#view(other, table));
  }

  areAlike(one: Effect, other: Effect): boolean {
    return this.differences(one, other).length === 0;
  }

  /** The part of an effect that is compared. */
  inView(effect: Effect): Effect {
    return effect.filter(({ table }) => this.#tables.has(table));
  }

  /** The columns whose written values differ, rows' order aside. */
  differingColumns(table: string, one: Effect, other: Effect): string[] {
    const [left = [], right = []] = [one, other].map((effect) =>
      rowsOf(effect, table).flatMap(({ after }) => (after ? [this.#mask(table, after)] : [])),
    );
    const valuesOf = (rows: RowImage[], column: string): string =>
      JSON.stringify(rows.map((row) => row[column]).sort());
    return Object.keys(left[0] ?? {}).filter((column) => valuesOf(left, column) !== valuesOf(right, column));
  }

  /** The rows that `actual` has and `expected` lacks, and the other way round. */
  samples(expected: Effect, actual: Effect): Sample[] {
    const byTable = this.differences(expected, actual).map((table) =>
      this.#samplesIn(table, rowsOf(expected, table), rowsOf(actual, table)),
    );
    // One table's many rows must not crowd out another's only one.
    const firsts = byTable.flatMap((samples) => samples.slice(0, 1));
    const kept = [...new Set([...firsts, ...byTable.flat()])].slice(0, MAX_SAMPLES);
    return byTable.flat().flatMap((sample) => (kept.includes(sample) ? this.#withTexts(sample) : []));
  }

  #withTexts(sample: Sample): Sample {
    const row = { ...sample.expected, ...sample.actual };
    const texts = this.columnsOf(sample.table ?? "")
      .filter(({ name, type }) => !isNumberType(type) && /^\d+$/.test(row[name] ?? ""))
      .map(({ name }) => name);
    return texts.length > 0 ? { ...sample, texts } : sample;
  }

  #samplesIn(table: string, expected: RowChange[], actual: RowChange[]): Sample[] {
    const keyOf = (row: RowChange): RowImage => this.keyOf(table, row.after ?? row.before ?? {});
    const missing = new Set(expected.filter((row) => this.#line(table, row) !== undefined));
    const take = (matches: (row: RowChange) => boolean): RowChange | undefined => {
      const found = [...missing].find(matches);
      if (found) missing.delete(found);
      return found;
    };
    const extra = actual.filter((row) => {
      const line = this.#line(table, row);
      return line !== undefined && !take((other) => this.#line(table, other) === line);
    });

    const samples = extra.slice(0, MAX_SAMPLES).map((row): Sample => {
      const key = keyOf(row);
      // A new row's key depends on who came first, so its twin is the new row that is most like it.
      const likest = row.before ? undefined : this.#likestInsert(table, row, [...missing]);
      const hasSameKey = (other: RowChange): boolean =>
        Object.keys(key).length > 0 && JSON.stringify(keyOf(other)) === JSON.stringify(key);
      const twin = take((other) => (likest ? other === likest : hasSameKey(other)));
      const wanted = twin ? twin.after : row.before;
      if (!wanted) return { problem: "extra", table, key, expected: null, actual: row.after };
      if (!row.after) return { problem: "missing", table, key, expected: wanted, actual: null };
      const columns = this.columnsBetween(table, wanted, row.after);
      return { problem: "differs", table, key, expected: pick(wanted, columns), actual: pick(row.after, columns) };
    });
    const lacking = [...missing].map(
      (row): Sample => ({
        problem: row.before ? "differs" : "missing",
        table,
        key: keyOf(row),
        expected: row.after,
        actual: row.before,
      }),
    );
    return [...samples, ...lacking];
  }

  #likestInsert(table: string, { after }: RowChange, candidates: RowChange[]): RowChange | undefined {
    const distance = (other: RowChange): number => this.columnsBetween(table, other.after ?? {}, after ?? {}).length;
    return candidates.filter(({ before }) => !before).sort((left, right) => distance(left) - distance(right))[0];
  }

  /** The columns in view in which two rows differ. */
  columnsBetween(table: string, one: RowImage, other: RowImage): string[] {
    const [left, right] = [this.#mask(table, one), this.#mask(table, other)];
    return Object.keys(left).filter((column) => left[column] !== right[column]);
  }

  /** The columns in view, other than numbers, that an update changed. */
  statesChangedIn(table: string, { before, after }: RowChange): string[] {
    const changed = before && after ? this.columnsBetween(table, before, after) : [];
    return changed.filter((column) => !this.numbersOf(table).includes(column));
  }

  #view(effect: Effect, table: string): string {
    const change = effect.find((candidate) => candidate.table === table);
    if (!change) return "";
    if (isSample(change)) return `${change.inserted} ${change.updated} ${change.deleted}`;
    const view =
      this.#views.get(change) ??
      change.rows
        .flatMap((row) => this.#line(table, row) ?? [])
        .sort()
        .join("\n");
    this.#views.set(change, view);
    return view;
  }

  /** Nothing for an update that moved only volatile columns. */
  #line(table: string, change: RowChange): string | undefined {
    if (!this.#lines.has(change)) {
      const [old, fresh] = [change.before, change.after].map((row) => JSON.stringify(row && this.#mask(table, row)));
      this.#lines.set(change, old === fresh ? undefined : `${old} ${fresh}`);
    }
    return this.#lines.get(change);
  }

  /** Whether a value is there at all stays in view, since that is what `deleted_at` means. */
  #mask(table: string, row: RowImage): RowImage {
    const masked: RowImage = { ...row };
    for (const { name, type, serial } of this.columnsOf(table)) {
      const value = row[name];
      if (this.#volatile.get(table)?.get(name)?.evenIfNull) masked[name] = VOLATILE;
      if (value === null || value === undefined) continue;
      const isLearned = this.#volatile.get(table)?.has(name);
      if (this.#typedTimes.has(`${table}.${name}`) && !isLearned) continue;
      const varies = serial || isTimeType(type) || isEpoch(value) || isLearned;
      masked[name] = varies ? VOLATILE : value.replace(TIME_IN_TEXT, VOLATILE);
    }
    return masked;
  }
}

function isSample({ inserted, updated, deleted, rows }: TableChange): boolean {
  return rows.length < inserted + updated + deleted;
}

function pick(row: RowImage, columns: string[]): RowImage {
  return Object.fromEntries(columns.map((column) => [column, row[column] ?? null]));
}
