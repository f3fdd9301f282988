/** The single values that an effect changed, and how a finding words them. */

import { quoteData } from "../../secrets/quoted-rows.ts";
import { clip } from "../../support/text/words.ts";
import type { Symptom } from "../trial.ts";
import type { EffectComparer } from "./comparer.ts";
import type { Effect } from "./effect.ts";

const MAX_VALUE_CHARS = 40;

/** One value of a row that was there before, changed in place. */
export interface Change {
  table: string;
  column: string;
  /** The same for the same column of the same row, in any attempt. */
  place: string;
  from: string | null;
  to: string | null;
}

export function changesIn(effect: Effect, comparer: EffectComparer): Change[] {
  return comparer.inView(effect).flatMap(({ table, rows }) =>
    rows.flatMap(({ before, after }) => {
      if (!before || !after) return [];
      const row = JSON.stringify(comparer.keyOf(table, before));
      return comparer.columnsBetween(table, before, after).map((column) => {
        return {
          table,
          column,
          place: `${table} ${row} ${column}`,
          from: before[column] ?? null,
          to: after[column] ?? null,
        };
      });
    }),
  );
}

export function describeChange({ table, column, from, to }: Change): string {
  return `${table}.${column} went from ${quoted(from)} to ${quoted(to)}`;
}

export function symptomOf(
  expected: Effect,
  actual: Effect,
  comparer: EffectComparer,
): Pick<Symptom, "tables" | "samples" | "leadsWithHarm"> {
  return {
    tables: comparer.differences(expected, actual),
    samples: comparer.samples(expected, actual),
    leadsWithHarm: true,
  };
}

/** A number is what is in dispute. Text may be somebody's, so it is marked for redaction. */
export function quoted(value: string | null): string {
  return value === null || /^-?[\d.]+$/.test(value)
    ? String(value)
    : quoteData(JSON.stringify(clip(value, MAX_VALUE_CHARS)));
}
