/** What the trials that edit a request share: how to judge one that the app did not take. */
import { isServerError } from "../../model/route.ts";
import { wasRefused } from "../../record/http/exchange.ts";
import { describeEffect } from "../effects/effect.ts";
import type { Evidence, Judgement } from "../trial.ts";
import { lostToFailedSave } from "./emptied.ts";

const NOT_SIGNED_IN = 401;

/** Nothing when the app took it. */
export function judgeRefusal(evidence: Evidence): Judgement | undefined {
  const { attempt, comparer } = evidence;
  const loss = lostToFailedSave(evidence);
  if (loss) return { verdict: "broken", reason: "half-done", symptom: loss };
  const [answer] = attempt.answers;
  const leftNothing = comparer.areAlike([], attempt.effect);
  if (!answer || answer.event.status === null || answer.event.status === NOT_SIGNED_IN)
    return { verdict: "unverified", reason: "value-not-read" };
  if (isServerError(answer.event) && leftNothing) return { verdict: "held", reason: "value-gave-error" };
  if (isServerError(answer.event)) {
    const left = describeEffect(comparer.inView(attempt.effect));
    return { verdict: "unverified", reason: "half-done", detail: `It left ${left}.`, smell: `it left ${left}` };
  }
  if (leftNothing) return { verdict: "held", reason: wasRefused(answer) ? "value-refused" : "nothing-left" };
  return undefined;
}
