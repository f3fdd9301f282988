/** The ways in which a value can be wrong. Each is written twice over: as SQL for a stored column, and for memory. */
import { epochMs } from "../compare/time.ts";

export type Family = "number" | "text" | "boolean" | "time" | "interval" | "uuid" | "json" | "array" | "enum" | "other";

export interface ValueFault {
  /** It gives every row the same value. In a column that is joined on, that would multiply the rows. */
  flattens?: true;
  /** A NULL also trips `Number(x)` and `coalesce`, so it does not show that a shadow works anything out. */
  isNull?: true;
  /** For a number. A check that catches `negative` and not `off-by-one` only keeps it above a floor. */
  sort?: "off-by-one" | "negative";
  /** An expression, which is then cast to the column's type. */
  sql(column: string, type: string): string;
  /** Only a fault that flattens is asked about NULL. */
  change(value: unknown): unknown;
}

const HOUR_MS = 3_600_000;
const LONG_TEXT_LENGTH = 2000;
const NULL: ValueFault = { isNull: true, sql: () => "null", change: () => null };

function constant(value: string): ValueFault {
  return { flattens: true, sql: () => `'${value}'`, change: () => value };
}

/** The driver gives bigint and numeric as text, and so does this. */
function arithmetic(sql: (number: string) => string, change: (number: number) => number): ValueFault {
  return {
    sql: (column) => sql(`coalesce(${column}::numeric, 0)`),
    change: (value) => (typeof value === "string" ? String(change(Number(value))) : change(Number(value))),
  };
}

/** In memory, a time keeps the form that it had: a Date, a day or a timestamp. */
function moment(sql: ValueFault["sql"], change: (timeMs: number) => number): ValueFault {
  return {
    sql,
    change(value) {
      if (value instanceof Date) return new Date(change(value.getTime()));
      const text = String(value);
      const timeMs = epochMs(text);
      if (timeMs === null) return text.replace(/^\d\d/, (hour) => (hour === "03" ? "23" : "03"));
      const [day = "", clock = ""] = new Date(change(timeMs)).toISOString().split("T");
      return text.replace(/^.{10}/, day).replace(/\d\d:\d\d:\d\d/, clock.slice(0, 8));
    },
  };
}

function fixedMoment(year: number): ValueFault {
  const fault = moment(
    () => `'${year}-01-01 03:00:00'`,
    () => Date.UTC(year, 0, 1, 3),
  );
  return { ...fault, flattens: true };
}

/** Makes every number inside a JSON value or an array negative. */
function negated(value: unknown): unknown {
  if (typeof value === "number") return -Math.abs(value) - 1;
  if (typeof value === "string") return /^\d+(\.\d+)?$/.test(value) ? `-1${value}` : value;
  if (Array.isArray(value)) return value.map(negated);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, negated(part)]));
}

const NEGATED_INSIDE: ValueFault = {
  sql: (column) => String.raw`regexp_replace(${column}::text, '((?:^|":|[,{[])\s*)(\d)', '\1-1\2', 'g')`,
  change: negated,
};

const FAULTS: Record<Family, ValueFault[]> = {
  number: [
    {
      ...arithmetic(
        (number) => `${number} + 1`,
        (number) => number + 1,
      ),
      sort: "off-by-one",
    },
    {
      ...arithmetic(
        (number) => `-abs(${number}) - 1`,
        (number) => -Math.abs(number) - 1,
      ),
      sort: "negative",
    },
    {
      ...arithmetic(
        () => "0",
        () => 0,
      ),
      flattens: true,
    },
  ],
  text: [
    { sql: (column) => `' Zz~' || coalesce(${column}::text, '') || '~zZ '`, change: (value) => ` Zz~${value}~zZ ` },
    constant(""),
    constant("x".repeat(LONG_TEXT_LENGTH)),
  ],
  boolean: [{ sql: (column) => `not coalesce(${column}, false)`, change: (value) => !value }],
  time: [
    moment(
      (column) => `${column} + interval '25 hours'`,
      (timeMs) => timeMs + 25 * HOUR_MS,
    ),
    fixedMoment(1970),
    fixedMoment(2200),
  ],
  interval: [constant("00:00:00"), constant("-1 days"), constant("100 years")],
  uuid: [
    {
      sql: (column) => `md5(coalesce(${column}::text, ''))`,
      change: (value) => String(value).replace(/^./, (digit) => (digit === "0" ? "1" : "0")),
    },
  ],
  json: [NEGATED_INSIDE, { sql: () => "'{}'", change: () => ({}) }],
  array: [
    NEGATED_INSIDE,
    { sql: () => "'{}'", change: () => [] },
    { sql: (column) => `${column} || ${column}`, change: (value) => [value, value].flat() },
  ],
  enum: [
    { sql: (_column, type) => `enum_first(null::${type})`, change: (value) => value },
    { sql: (column) => `coalesce((enum_range(${column}, null))[2], enum_first(${column}))`, change: (value) => value },
  ],
  other: [],
};

/** `huge` is the number that stands for "far too much". */
export function faultsFor(family: Family, huge: number): ValueFault[] {
  const tooMuch: ValueFault = {
    ...arithmetic(
      () => String(huge),
      () => huge,
    ),
    flattens: true,
  };
  return [...FAULTS[family], ...(family === "number" ? [tooMuch] : []), NULL];
}

/** A shadow may loop as often as a value says, and a small error already shows. An invariant's bound may be high. */
export function hugeFor(kind: "shadow" | "breakdown" | "invariant"): number {
  return kind === "invariant" ? 1e15 : 10_000;
}
