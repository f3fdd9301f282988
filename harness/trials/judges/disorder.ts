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
  /** The places among them that hold a stage in the life of their row. */
  stages: string[];
  isCertain: boolean;
  /** Whether the newer one had its effect before the older one came, in the latest attempt. */
  wasApplied(): boolean;
}

export function judgeDisorder(
  { attempt, serials, comparer }: Evidence,
  { advances, stages, isCertain, wasApplied }: Omit<DisorderCase, keyof TrialCase>,
): Judgement {
  const inOrder = (serials[0] as Attempt).effect;
  const isOf = (advance: Change) => (change: Change) => change.place === advance.place;
  const [due, left] = [changesIn(inOrder, comparer), changesIn(attempt.effect, comparer)];
  const comparable = advances.filter((advance) => due.find(isOf(advance))?.to === advance.to);
  if (comparable.length === 0) return { verdict: "unverified", reason: "nothing-to-compare" };
  const undone = comparable.filter(
    (advance) => (left.find(isOf(advance))?.to ?? due.find(isOf(advance))?.from) === advance.from,
  );
  const status = undone.find(({ place }) => stages.includes(place));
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

const WORD = /^[\p{L}_][\p{L}_.:-]{0,39}$/u;
const CODE = /^\d$/;

/**
 * A stage is a word or a code that the row had before any delivery came, and that the deliveries move on. The latest
 * reading of a meter is a number that was sent, and the latest event or place is empty until there is one.
 */
export function isStage({ from, to }: Change, first: string | null, delivered: string[]): boolean {
  const values = [first, from, to].map((value) => value ?? "");
  const areCodes = values.every((value) => CODE.test(value)) && !delivered.includes(to ?? "");
  return areCodes || values.every((value) => WORD.test(value));
}
