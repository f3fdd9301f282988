/**
 * A request that comes when it should no longer: its control has left the page, or it is a webhook that was delivered
 * before. Nobody has said that it must add nothing, so it takes harm to make a finding. An amount that moves again is
 * harm, and so is a second thing made for one row. A line in a history or a count of versions is none.
 */
import { amountsIn, isAmount, movesIn, timesMade } from "../effects/amounts.ts";
import { changesIn, describeChange, quoted, symptomOf } from "../effects/changes.ts";
import type { EffectComparer } from "../effects/comparer.ts";
import { describeEffect, type Effect, insertsTo, isProviderTable, valuesIn } from "../effects/effect.ts";
import { retiresRevision, revisedTables } from "../effects/history.ts";
import { paymentsIn } from "../effects/receipts.ts";
import type { Attempt } from "../replayer.ts";
import type { Unmarked } from "../requests/write-request.ts";
import type { Defect, Evidence, Judgement, Symptom, TrialCase } from "../trial.ts";
import { AFTER_CLOSING, type Closed, undoesClosing } from "./undoes-closing.ts";

export const WRONG_TIME: Defect = {
  kind: "wrong-time",
  claim: "A request that the page no longer offers does no harm.",
  control: "The page offered it just before the journey sent it, and no longer does.",
};

/** A smaller number is as likely to be the code of a status or a type. */
const MIN_AMOUNT = 50;

export interface Repeat {
  attempt: Pick<Attempt, "effect" | "events">;
  /** What the request does at its proper time. */
  usual: Effect;
  /** What the attempt would have left without the repeat. */
  base: Effect;
  comparer: EffectComparer;
}

export interface Harm {
  reality: string;
  isSure: boolean;
}

export function harmOfRepeat(repeat: Repeat, unmarked: Unmarked): Harm | undefined {
  const harms = [...movedAgain(repeat), ...actedAgain(repeat), ...madeAgain(repeat, unmarked)];
  const harm = harms.find(({ isSure }) => isSure) ?? harms[0];
  return harm && { ...harm, isSure: harm.isSure && unmarked.isCertain };
}

function movedAgain({ attempt, usual, base, comparer }: Repeat): Harm[] {
  const [moves, due] = [movesIn(attempt.effect, comparer), movesIn(base, comparer)];
  return movesIn(usual, comparer)
    .filter((move) => timesMade(move, moves) - timesMade(move, due) === 1 && (isAmount(move) || !move.comesWithEdit))
    .map((move) => ({
      reality: `${move.table}.${move.column} moved by ${move.by} a second time.`,
      isSure: isAmount(move),
    }));
}

function actedAgain({ attempt, base, comparer }: Repeat): Harm[] {
  const isPayment = paymentsIn(attempt.events, attempt.effect, comparer).length > 0;
  return comparer.tables
    .filter(
      (table) => isProviderTable(table) && insertsTo(table, attempt.effect).length > insertsTo(table, base).length,
    )
    .map((table) => ({ reality: `the ${table} was asked to act a second time.`, isSure: isPayment }));
}

function madeAgain({ attempt, usual, base, comparer }: Repeat, { typed, namesRow, summed }: Unmarked): Harm[] {
  // What also went into the row that was changed is only copied into a note of the change.
  const noted = valuesIn(usual.map((change) => ({ ...change, rows: change.rows.filter(({ before }) => before) })));
  const revised = revisedTables(usual, base, attempt.effect, comparer);
  return comparer.inView(attempt.effect).flatMap(({ table }): Harm[] => {
    const rows = insertsTo(table, attempt.effect);
    const row = rows.at(-1);
    if (!row || isProviderTable(table) || rows.length <= insertsTo(table, base).length) return [];
    if (insertsTo(table, usual).length === 0) return [];
    const [amount] = amountsIn(table, row, comparer).sort((left, right) => right - left);
    const text = typed.find((value) => Object.values(row).includes(value) && !noted.has(value));
    const isThing = comparer.isPointedAt(table);
    // A history holds amounts too, but nobody adds them up.
    const isLedger = summed?.includes(table) === true;
    const hasAmount = amount !== undefined && amount >= MIN_AMOUNT;
    if (revised.has(table) && !(isLedger && hasAmount)) return [];
    if (!isThing && !hasAmount && text === undefined) return [];
    const holding = hasAmount ? `, with its amount of ${amount}` : text === undefined ? "" : `, with ${quoted(text)}`;
    const isSure = (isLedger && hasAmount) || (isThing && text !== undefined && namesRow === true);
    return [{ reality: `${table} got a second row${holding}.`, isSure }];
  });
}

/** The request, twice in a row. Nothing when the second did no harm. */
export function symptomOfRepeat(evidence: Evidence, unmarked: Unmarked): Symptom | undefined {
  const { attempt, serials, comparer, request } = evidence;
  const { effect } = serials[0] as Attempt;
  const harm = harmOfRepeat({ attempt, usual: effect, base: effect, comparer }, unmarked);
  if (!harm) return undefined;
  const { when, why, defect } = {
    webhook: { when: "when it is delivered twice", why: "", defect: undefined },
    "idempotency-key": {
      when: "under the same idempotency key",
      why: "Both had one idempotency key.",
      defect: undefined,
    },
    "control-left": {
      when: "once the page no longer offers it",
      why: `The page no longer offers "${request.step.title}" there.`,
      defect: WRONG_TIME,
    },
  }[unmarked.because];
  return {
    ...symptomOf(effect, attempt.effect, comparer),
    defect,
    reality: `${harm.reality} ${why}`.trim(),
    question: harm.isSure ? undefined : `May "${request.step.title}" take effect again ${when}?`,
  };
}

/** An earlier request, sent again after `closedBy`. Its one clean run is no request at all. */
export interface LateCase extends TrialCase {
  usual: Effect;
  unmarked: Unmarked;
  closedBy: string;
  /** The part of an effect that changes the rows which the later step closed. */
  onClosedRows(effect: Effect): Effect;
  /** Set when the page may still offer the request. */
  offered?: Closed;
}

export function judgeLate(
  evidence: Evidence,
  { usual, unmarked, closedBy, onClosedRows, offered }: Omit<LateCase, keyof TrialCase>,
): Judgement {
  const { attempt, comparer, request, checksHeld } = evidence;
  const question = `May "${request.step.title}" still be done after "${closedBy}"?`;
  if (offered) {
    const reality = undoesClosing(evidence, offered);
    if (!reality) return { verdict: "held", reason: "still-offered" };
    const symptom = { ...symptomOf([], attempt.effect, comparer), reality, question, defect: AFTER_CLOSING };
    return { verdict: "broken", reason: "taken-too-late", symptom };
  }
  if (comparer.areAlike([], attempt.effect)) return { verdict: "held", reason: "added-nothing" };
  const edits = changesIn(onClosedRows(attempt.effect), comparer).filter(
    (change) => !retiresRevision(change, usual, attempt.effect, comparer),
  );
  const harms = [
    harmOfRepeat({ attempt, usual, base: [], comparer }, unmarked) ?? [],
    edits.map((change): Harm => {
      const isNumber = comparer.numbersOf(change.table).includes(change.column);
      const isSure = isNumber && Math.abs(Number(change.to) - Number(change.from)) >= MIN_AMOUNT;
      return { reality: `${describeChange(change)}.`, isSure };
    }),
  ].flat();
  const harm = harms.find(({ isSure }) => isSure) ?? harms[0];
  if (!harm) {
    const detail = `It left ${describeEffect(comparer.inView(attempt.effect))}.`;
    return {
      verdict: checksHeld ? "held" : "unverified",
      reason: checksHeld ? "checks-held" : "second-effect",
      detail,
    };
  }
  return {
    verdict: "broken",
    reason: "taken-too-late",
    symptom: {
      ...symptomOf([], attempt.effect, comparer),
      reality: `${harm.reality} The page no longer offers "${request.step.title}" there.`,
      question: harm.isSure ? undefined : question,
    },
  };
}
