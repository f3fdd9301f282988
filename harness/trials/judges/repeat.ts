/** On a `once` step any second effect is wrong. Where a request is `once` without a mark it takes harm, and elsewhere a check. */
import type { Hint, NameHints } from "../../model/name-hints.ts";
import { wasRefused } from "../../record/http/exchange.ts";
import { isAmount, movesIn, timesMade } from "../effects/amounts.ts";
import { symptomOf } from "../effects/changes.ts";
import type { EffectComparer } from "../effects/comparer.ts";
import { describeEffect, type Effect, insertsTo, isProviderTable } from "../effects/effect.ts";
import { plantInEffect } from "../effects/plant.ts";
import type { Attempt } from "../replayer.ts";
import { isOnce } from "../requests/write-request.ts";
import type { Evidence, Judgement, Symptom, TrialCase } from "../trial.ts";
import { symptomOfRepeat } from "./late.ts";
import { undoneTwice } from "./undone-twice.ts";

export const ADDS_NOTHING = "a repeat adds nothing";

/** Its one clean run is the request, sent once. */
export interface RepeatCase extends TrialCase {
  /** A second effect may be meant, and this question settles it. */
  question?: string;
  /** A double click sent it, and the app guards its other forms against that. */
  lacksKey?: boolean;
}

export function judgeRepeat(evidence: Evidence, played: Pick<RepeatCase, "question" | "lacksKey">): Judgement {
  const { question, lacksKey } = played;
  const { attempt, comparer, request, checksHeld } = evidence;
  const once = evidence.serials[0] as Attempt;
  const addsNothing = (effect: Effect): boolean => comparer.areAlike(once.effect, effect);
  if (attempt.commits.length === 0) return { verdict: "unverified", reason: "wrote-nothing" };

  if (addsNothing(attempt.effect)) {
    if (!isOnce(request)) return { verdict: "held", reason: "added-nothing" };
    const measured = plantInEffect(once.effect, addsNothing);
    return measured.some(({ caught }) => caught > 0)
      ? { verdict: "held", reason: "added-nothing", measured }
      : { verdict: "unverified", reason: "nothing-to-compare" };
  }
  const harm = request.unmarked
    ? symptomOfRepeat(evidence, request.unmarked)
    : !isOnce(request) && (undoneTwice(evidence) ?? (lacksKey && recordedTwice(evidence, once)));
  if (harm) return { verdict: "broken", reason: "second-effect", symptom: harm };
  if (request.unmarked) return { verdict: "held", reason: "no-harm" };
  if (!isOnce(request)) {
    return checksHeld
      ? { verdict: "held", reason: "checks-held", detail: "It had a second effect." }
      : { verdict: "unverified", reason: "second-effect" };
  }

  const tables = comparer.differences(once.effect, attempt.effect);
  if (isNoteOfRefusal(evidence, once, tables)) return { verdict: "held", reason: "repeat-refused" };
  const within = (whole: Effect): string => describeEffect(whole.filter(({ table }) => tables.includes(table)));
  const left =
    within(attempt.effect) === within(once.effect)
      ? `other values in ${tables.join(", ")} than one does`
      : `${within(attempt.effect)}, where one leaves ${within(once.effect)}`;
  const samples = comparer.samples(once.effect, attempt.effect);
  return {
    verdict: "broken",
    reason: "second-effect",
    symptom: { reality: `the two left ${left}.`, samples, tables, question },
  };
}

/** The table of a new row with an amount of money. A basket's line has a quantity too, and is there to be changed. */
export function recordedAmountIn(effect: Effect, comparer: EffectComparer, hints: NameHints): string | undefined {
  return comparer.inView(effect).find(({ table, inserted }) => {
    const isNamed = (hint: Hint): boolean => comparer.numbersOf(table).some((name) => hints.suggests(hint, name));
    return inserted > 0 && isNamed("price") && !isNamed("runningAmount");
  })?.table;
}

function recordedTwice({ attempt, comparer, request, hints }: Evidence, once: Attempt): Symptom | undefined {
  const table = recordedAmountIn(once.effect, comparer, hints);
  if (!table || insertsTo(table, attempt.effect).length <= insertsTo(table, once.effect).length) return undefined;
  return {
    ...symptomOf(once.effect, attempt.effect, comparer),
    reality: `${table} got a second row. The app's other forms have a one-time key against that, and this one has none.`,
    question: `Is a double click on "${request.step.title}" meant to count twice?`,
  };
}

/**
 * The app said no, did not do the main part again, moved no amount, and made nothing that other rows could hang from.
 * What it wrote is then a note of the attempt.
 */
function isNoteOfRefusal({ attempt, comparer }: Evidence, once: Attempt, tables: string[]): boolean {
  const repeat = attempt.answers.at(-1);
  if (!repeat || !wasRefused(repeat) || (repeat.event.status ?? 500) >= 500) return false;
  const moves = movesIn(attempt.effect, comparer);
  const movedAgain = movesIn(once.effect, comparer).some((usual) => isAmount(usual) && timesMade(usual, moves) !== 1);
  const didAllAgain = comparer.inView(once.effect).every(({ table }) => tables.includes(table));
  return !movedAgain && !didAllAgain && !tables.some((table) => isProviderTable(table) || comparer.isPointedAt(table));
}
