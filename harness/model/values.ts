/** What a value is, by its column's type and by its look. No name is asked. */
import { targetOf } from "./references.ts";
import type { ColumnShape, TableShape } from "./tables.ts";

const YEAR_S = 365 * 24 * 3600;

export function isWholeNumberType(type: string): boolean {
  return /^(smallint|integer|bigint)$/.test(type);
}

export function isNumberType(type: string): boolean {
  return isWholeNumberType(type) || /^(numeric|real|double precision|money)$/.test(type);
}

export function isTimeType(type: string): boolean {
  return /^(timestamp|time|date|interval)/.test(type);
}

/** A number of seconds, milliseconds, microseconds or nanoseconds since 1970 that lies within a year of today. */
export function isEpoch(value: string): boolean {
  if (!/^(\d{10}|\d{13}|\d{16}|\d{19})(\.\d+)?$/.test(value)) return false;
  return Math.abs(Number(value.slice(0, 10)) - Date.now() / 1000) < YEAR_S;
}

/** The columns that may hold a quantity: numbers that are neither a key nor a link. */
export function numberColumns(table: TableShape, tables: Map<string, TableShape>): ColumnShape[] {
  return table.columns.filter(
    ({ name, type, serial }) =>
      isNumberType(type) && !serial && !table.key.includes(name) && !targetOf(table, name, tables),
  );
}
