import type { TrialReason } from "../model/trial-codes.ts";

/** What each reason says to a reader. A broken trial gives its symptom instead. */
const SENTENCES: Partial<Record<TrialReason, string>> = {
  "added-nothing": "It added nothing.",
  "repeat-refused": "The repeat was refused, and only a note of it was kept.",
  "checks-held": "The checks held.",
  "serial-outcome": "The result was the same as with no overlap.",
  "job-waited": "The job did not start until the request had committed.",
  "nothing-left": "Nothing was left.",
  "made-up-for": "The app recovered.",
  "value-refused": "The app did not take it.",
  "value-harmless": "The app took it, and no harm shows.",
  "value-unchecked": "It was stored, although the form does not allow it.",
  "value-gave-error": "The app answered with a server error, and stored nothing.",
  "value-not-read": "The app gave no answer or wanted a sign-in, so it never looked at the value.",
  "field-gone": "The request has none.",
  "text-kept": "The text was kept.",
  "text-changed": "The text came back changed, so it was sent again as it came back.",
  "text-stable": "The second save changed nothing.",
  "newer-kept": "The newer value was kept.",
  "last-write-wins": "The form put the old value back, and nothing shows that anything else changes it.",
  "worked-out-again": "The app works that value out again, whatever the form says.",
  "same-day": "The day did not move.",
  "no-second-request": "The page sent no second request.",
  "rows-untouched": "It left the actor's rows as they were.",
  "offered-to-them": "The app offers them that.",
  "shared-link": "It works through a link that cannot be guessed.",
  "still-offered": "The page still offers it.",
  "no-harm": "The repeat moved no amount, and made no second thing.",
  "newest-kept": "The newer delivery stood.",
  "offer-unknown": "The app took it, and its pages do not show whether it is offered.",
  "second-effect": "It had a second effect. Mark the step `once` if that is wrong.",
  "half-done": "No check says whether it matters.",
  "wrote-nothing": "Not even the first request wrote this time.",
  "nothing-to-compare": "All that it writes varies from run to run, so nothing could be compared.",
  "rate-limited": "The app answered 429, so nothing was tested. Raise its rate limit on this target.",
  "no-overlap": "The two requests could not be made to overlap.",
  "fault-never-fired": "The fault never fired.",
  "job-never-ran": "The step's job did not run when the request was sent again.",
  "job-wrote-nothing": "The job writes no row after the answer, so there was nothing to compare.",
  "no-second-actor": "No second actor could send this request.",
  "not-set-up": "It could not be set up.",
};

export function sayReason(reason: TrialReason, detail?: string): string {
  return [SENTENCES[reason], detail].filter(Boolean).join(" ");
}
