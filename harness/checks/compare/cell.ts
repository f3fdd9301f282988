/**
 * A cell is a value in the one form that its column's kind gives it, so that equal values are `===`.
 * The database's `"1.10"` and a shadow's `1.1` become one cell in a numeric column, and two in a text column.
 */
import { exactNumber, isDecimal, isWithin } from "./decimal.ts";
import { isNumeric, type Kind } from "./kind.ts";
import { dayOf, epochMs, spellClock, spellDate, spellInterval, spellTimestamp } from "./time.ts";

export type Cell = string | number | null;

/** A row's cells, with `undefined` for a column that the row says nothing about. */
export type Cells = (Cell | undefined)[];

const FROM_TEXT: Record<Exclude<Kind, "json">, (text: string) => string | number> = {
  number: exactNumber,
  float: (text) => (isDecimal(text) ? numberCell(Number(text)) : text),
  real: (text) => (isDecimal(text) ? numberCell(shortestReal(Number(text))) : text),
  money: (text) => exactNumber(text.replace(/[\p{Sc},]/gu, "")),
  boolean: (text) => (text === "t" ? "true" : text === "f" ? "false" : text),
  text: (text) => text,
  padded: (text) => text.replace(/ +$/, ""),
  uuid: (text) => text.toLowerCase(),
  date: spellDate,
  time: spellClock,
  timestamp: (text) => spellTimestamp(text, ""),
  instant: (text) => spellTimestamp(text, "+00"),
  interval: spellInterval,
};

export function cellOf(value: unknown, kind: Kind): Cell {
  if (typeof value === "number" && (kind === "number" || kind === "float")) return numberCell(value);
  if (value === null || value === undefined) return null;
  if (kind === "json") return jsonText(value);
  return FROM_TEXT[kind](typeof value === "object" ? objectText(value, kind) : String(value));
}

export function takesTolerance(kind: Kind): boolean {
  return isNumeric(kind) || kind === "timestamp" || kind === "instant";
}

/** `tolerance` is in the column's own unit, and in milliseconds for timestamps. */
export function cellsAgree(left: Cell, right: Cell, kind: Kind, tolerance: number | undefined): boolean {
  if (left === right) return true;
  if (tolerance === undefined || left === null || right === null) return false;
  if (isNumeric(kind)) return isWithin(left, right, tolerance);
  const [leftMs, rightMs] = [epochMs(String(left)), epochMs(String(right))];
  return leftMs !== null && rightMs !== null && isWithin(leftMs, rightMs, tolerance);
}

/** NaN becomes text, so that it equals itself as it does in Postgres. */
function numberCell(value: number): number | string {
  return Number.isFinite(value) ? value + 0 : String(value);
}

function shortestReal(value: number): number {
  const real = Math.fround(value);
  for (const digits of [6, 7, 8]) {
    const short = Number(real.toPrecision(digits));
    if (Math.fround(short) === real) return short;
  }
  return real;
}

function objectText(value: object, kind: Kind): string {
  if (Array.isArray(value)) return `{${value.map((element) => elementText(element, kind)).join(",")}}`;
  if (value instanceof Uint8Array) return `\\x${Buffer.from(value).toString("hex")}`;
  if (value instanceof Date) {
    if (Number.isNaN(value.getTime())) return String(value);
    return kind === "date" ? dayOf(value) : value.toISOString();
  }
  if (kind === "interval") {
    const parts = Object.entries(value).map(([unit, amount]) => `${amount} ${unit}`);
    return parts.join(" ") || "0 seconds";
  }
  // A decimal library's number knows how to print itself.
  const printsItself = typeof value.toString === "function" && value.toString !== Object.prototype.toString;
  return printsItself ? String(value) : jsonText(value);
}

/** Quoted as Postgres does it, because arrays of enums and other custom types arrive as text. */
function elementText(element: unknown, kind: Kind): string {
  if (Array.isArray(element)) return objectText(element, kind);
  const cell = cellOf(element, kind);
  if (cell === null) return "NULL";
  const text = String(cell);
  return /^$|^null$|[{}",\\ \t\n\r\v\f]/i.test(text) ? `"${text.replace(/["\\]/g, "\\$&")}"` : text;
}

/** JSON with its keys in order. */
export function jsonText(value: unknown): string {
  return JSON.stringify(value, (_key, part: unknown) => {
    if (typeof part === "bigint") return Number(part);
    if (typeof part !== "object" || part === null || Array.isArray(part)) return part;
    return Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}
