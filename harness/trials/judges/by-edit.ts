/**
 * An edit stores what the app refuses for a new row. Two rows on the same days have no innocent reading. A name or a
 * number has one: a guard against posting the same words twice, or a correction that only an edit may make.
 */
import { namedRowsIn } from "../../record/attribution/row-links.ts";
import { quoted } from "../effects/changes.ts";
import type { Shapes } from "../offers/own-rows.ts";
import { isDay } from "../requests/another-like.ts";
import type { Evidence, Judgement, TrialCase } from "../trial.ts";

export interface ByEditCase extends TrialCase {
  shapes: Shapes;
  /** The edited row, and the values that were sent for it. */
  table: string;
  row: string;
  values: { column: string; value: string }[];
  /** They are refused because another row has them. */
  isClash?: boolean;
}

export function judgeByEdit(
  { attempt, comparer, request }: Evidence,
  { shapes, table, row, values, isClash, withStep }: Omit<ByEditCase, "what" | "play" | "replayer" | "orders">,
): Judgement {
  const rows = namedRowsIn(attempt.effect, shapes).filter((one) => one.table === table);
  const { before, after } = rows.find(({ name }) => name === row) ?? {};
  const other = rows.find((one) => !one.before)?.after;
  const isStored = ({ column, value }: ByEditCase["values"][number]): boolean =>
    isClash ? after?.[column] === other?.[column] : Number(after?.[column]) === Number(value);
  if (!before || !after || !values.every(isStored)) return { verdict: "held", reason: "value-refused" };

  const said = values.map(({ column }) => `${table}.${column} to ${quoted(after[column] ?? null)}`).join(" and ");
  const why = isClash ? " because another row has that" : "";
  const pick = (image: typeof after): typeof after =>
    Object.fromEntries(values.map(({ column }) => [column, image[column] ?? null]));
  const isSure = isClash && values.every(({ value }) => isDay(value));
  return {
    verdict: "broken",
    reason: "taken-by-edit",
    symptom: {
      reality: `"${request.step.title}" sets ${said}, which "${withStep}" refuses${why}.`,
      samples: [
        { problem: "differs", table, key: comparer.keyOf(table, after), expected: pick(before), actual: pick(after) },
      ],
      tables: [table],
      leadsWithHarm: true,
      question: isSure ? undefined : `May "${request.step.title}" store what "${withStep}" refuses?`,
    },
  };
}
