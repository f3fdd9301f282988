/**
 * Another change has landed on a row, and a form that was loaded before it is saved. That the last write wins is no
 * fault in itself. It is one when an amount that the user never touched goes back, or when the form said which version
 * it had seen and the app went ahead.
 */
import type { RowImage } from "../../model/tables.ts";
import { placeOf } from "../../record/requests/cells.ts";
import type { Effect } from "../effects/effect.ts";
import type { Evidence, Judgement, TrialCase } from "../trial.ts";

/** One value that somebody else changed while the form was open. */
export interface Change {
  table: string;
  column: string;
  key: RowImage;
  loaded: string;
  newer: string;
}

export interface StaleCase extends TrialCase {
  change: Change;
  /** The field in which the form says which version of the row it shows. */
  version?: string;
  /** For an amount. Its second clean run sends another number in that field, to show that the field sets the column. */
  amount?: {
    field: string;
    /** A request of the journey that moved it without being told the result. */
    movedBy?: string;
  };
}

export function judgeStale(evidence: Evidence, { change, version, amount }: StaleCase): Judgement {
  const { attempt, serials, hints, comparer } = evidence;
  const { table, column, key, loaded, newer } = change;
  const valueIn = (effect: Effect): string | null => {
    const rows = effect.find((one) => one.table === table)?.rows ?? [];
    const row = rows.find(
      ({ before }) => before && JSON.stringify(comparer.keyOf(table, before)) === JSON.stringify(key),
    );
    return row?.after ? (row.after[column] ?? null) : newer;
  };
  const now = valueIn(attempt.effect);
  const isLost = amount ? Number(now) === Number(loaded) : now !== newer;
  if (attempt.answers[0]?.event.status === 401) return { verdict: "unverified", reason: "value-not-read" };
  if (!isLost) return { verdict: "held", reason: "newer-kept" };

  const place = placeOf(change);
  const samples = [
    { problem: "differs", table, key, expected: { [column]: newer }, actual: { [column]: now } } as const,
  ];
  const broken = (reason: Judgement["reason"], reality: string, question?: string): Judgement => {
    return { verdict: "broken", reason, symptom: { reality, samples, tables: [table], question, leadsWithHarm: true } };
  };
  // An amount that the app works out again comes back too, whatever the form says.
  if (amount && valueIn(serials[1]?.effect ?? []) === now) return { verdict: "held", reason: "worked-out-again" };
  if (version)
    return broken("version-ignored", `A newer change to ${place} was lost, although the form sent the old ${version}.`);
  const undone = `${place} went back from ${newer} to ${now}, although the user did not touch ${amount?.field}`;
  if (amount?.movedBy) return broken("amount-undone", `${undone}. ${amount.movedBy} moves it.`);
  // Nothing shows whether it is a setting or a stock. A name that says so is worth a question.
  if (!hints.suggests("runningAmount", column)) return { verdict: "unverified", reason: "last-write-wins" };
  return broken("amount-undone", `${undone}.`, `Is this form the only thing that ever changes ${place}?`);
}
