/** Senders promise no order, so a delivery that comes late must not undo a newer one. */
import { type Change, changesIn, quoted, symptomOf } from "../effects/changes.ts";
import type { Attempt } from "../replayer.ts";
import type { Defect, Evidence, Judgement, TrialCase } from "../trial.ts";

export const LATE_DELIVERY: Defect = {
  kind: "wrong-time",
  claim: "A delivery that comes late does not undo a newer one.",
  control: "The same deliveries, in their order, left the newer value.",
};

/** Two deliveries about one thing, the older one last. Its one clean run has them in order. */
export interface DisorderCase extends TrialCase {
  /** What the newer one changed in the journey, from the values that the older one had left. */
  advances: Change[];
  isCertain: boolean;
  /** Whether the newer one had its effect before the older one came, in the latest attempt. */
  wasApplied(): boolean;
}

export function judgeDisorder(
  { attempt, serials, comparer, hints }: Evidence,
  { advances, isCertain, wasApplied }: Omit<DisorderCase, keyof TrialCase>,
): Judgement {
  const inOrder = (serials[0] as Attempt).effect;
  const isOf = (advance: Change) => (change: Change) => change.place === advance.place;
  const [due, left] = [changesIn(inOrder, comparer), changesIn(attempt.effect, comparer)];
  const comparable = advances.filter((advance) => due.find(isOf(advance))?.to === advance.to);
  if (comparable.length === 0) return { verdict: "unverified", reason: "nothing-to-compare" };
  const undone = comparable.filter(
    (advance) => (left.find(isOf(advance))?.to ?? due.find(isOf(advance))?.from) === advance.from,
  );
  const status = undone.find(({ column }) => hints.suggests("status", column));
  const shown = status ?? undone[0];
  if (!shown) return { verdict: "held", reason: "newest-kept" };

  const { table, column, from, to } = shown;
  const reality = wasApplied()
    ? `${table}.${column} went back from ${quoted(to)} to ${quoted(from)}.`
    : `${table}.${column} stayed at ${quoted(from)}, and never became ${quoted(to)}.`;
  const question =
    status && isCertain && wasApplied()
      ? undefined
      : `Do the deliveries that set ${table}.${column} always come in order?`;
  return {
    verdict: "broken",
    reason: "moved-back",
    symptom: { ...symptomOf(inOrder, attempt.effect, comparer), tables: [table], reality, question },
  };
}
