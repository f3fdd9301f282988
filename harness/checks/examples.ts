/** A shadow's examples come from the written spec. A shadow that fails one is wrong itself, whatever the app does. */

import type { Example, Shadow } from "../project/check.ts";
import type { Row } from "../project/journey.ts";
import { messageOf } from "../support/errors.ts";
import { cellOf, cellsAgree } from "./compare/cell.ts";
import { isDecimal } from "./compare/decimal.ts";
import { type Kind, kindOfValues } from "./compare/kind.ts";
import { describeValue } from "./read/source.ts";
import { derivedRows } from "./shadow/derive.ts";

/** Explains the first example that the shadow fails. */
export function failedExample(shadow: Shadow): string | null {
  for (const example of shadow.examples ?? []) {
    const failure = failureOf(shadow, example);
    if (failure) return `The example from "${example.source}" expects ${describeRows(example.expect)}, but ${failure}.`;
  }
  return null;
}

/**
 * Postgres gives a bigint or a numeric as text, and examples are typed with numbers. A `derive` that adds the one as it
 * would the other passes its examples and is wrong on every real row.
 */
export function failedExampleTypedAs(shadow: Shadow, real: Row): string | null {
  const examples = (shadow.examples ?? []).map((example) => ({ ...example, from: typedAs(example.from, real) as Row }));
  const failure = failedExample({ ...shadow, examples });
  return (
    failure &&
    `${failure} That is with its numbers as text, as Postgres gives bigint and numeric. Use Number() in \`derive\`, or ::int in \`from\`.`
  );
}

function typedAs(value: unknown, real: unknown): unknown {
  if (typeof value === "number" && typeof real === "string") return String(value);
  if (Array.isArray(value)) return value.map((item) => typedAs(item, Array.isArray(real) ? real[0] : undefined));
  if (value?.constructor !== Object || typeof real !== "object" || real === null) return value;
  return Object.fromEntries(Object.entries(value).map(([name, part]) => [name, typedAs(part, (real as Row)[name])]));
}

function failureOf(shadow: Shadow, example: Example): string | null {
  try {
    const derived = shadow.derive(example.from);
    const agrees = rowsAgree(derivedRows(example.expect), derivedRows(derived), shadow.tolerance ?? {});
    return agrees ? null : `\`derive\` gives ${describeRows(derived)}`;
  } catch (error) {
    return `\`derive\` failed: ${messageOf(error).replace(/\.$/, "")}`;
  }
}

function describeRows(rows: unknown): string {
  return rows === undefined || rows === null ? "nothing" : describeValue(rows);
}

/** In any order, and in the columns that the example states. */
function rowsAgree(expected: Row[], derived: Row[], tolerance: Record<string, number>): boolean {
  const unused = [...derived];
  for (const wanted of expected) {
    const stated = Object.keys(wanted);
    const index = unused.findIndex((row) => stated.every((name) => agree(wanted[name], row[name], tolerance[name])));
    if (index < 0) return false;
    unused.splice(index, 1);
  }
  return unused.length === 0;
}

function agree(wanted: unknown, given: unknown, tolerance: number | undefined): boolean {
  if (given === undefined) return wanted === undefined;
  const kind = kindOfPair(wanted, given, tolerance !== undefined);
  return cellsAgree(cellOf(wanted, kind), cellOf(given, kind), kind, tolerance);
}

/** An example has no column to take a type from, so the two values decide. */
function kindOfPair(wanted: unknown, given: unknown, hasTolerance: boolean): Kind {
  const values = [wanted, given].flat(Infinity);
  const isFraction = (value: unknown): boolean => /^-?\d+\.\d+$/.test(String(value));
  if ((hasTolerance || values.some(isFraction)) && values.every((value) => isDecimal(String(value)))) return "number";
  const kind = kindOfValues(values);
  const isDay = (value: unknown): boolean => typeof value === "string" && /^\d{4}-\d\d-\d\d$/.test(value);
  return kind === "instant" && values.some(isDay) ? "date" : kind;
}
