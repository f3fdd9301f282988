/** What went wrong in a journey, checks aside: the app's own errors, and a step that could not be finished. */

import type { Finding } from "../model/result.ts";
import { isWriteRequest } from "../model/route.ts";
import type { PlayedStep } from "../record/attribution/played-step.ts";
import { uniqueBy } from "../support/group.ts";
import { appErrorsIn } from "./app-errors.ts";
import { draftFinding, rigFinding } from "./finding.ts";
import { adviceOnRefusal, describeRefusal, lastRefusal } from "./refused-request.ts";

export function journeyErrors(steps: PlayedStep[]): Finding[] {
  const errors = steps.flatMap((step, index) => {
    const told = newlyTold(step, steps[index - 1]);
    const messages = step.seen.messages.join(" ") || undefined;
    return appErrorsIn({ ...step, told }).map((finding) => ({ ...finding, step: step.title, told: messages }));
  });
  return uniqueBy(errors, ({ fingerprint }) => fingerprint);
}

/** The step at which the journey stopped, unless the app broke there or just before, or a process had died. */
export function journeyStop(steps: PlayedStep[]): Finding | undefined {
  const last = steps.at(-1);
  if (!last?.failure || journeyErrors(steps.slice(-2)).length > 0) return undefined;
  if (steps.some(({ events }) => events.some(({ kind }) => kind === "exit"))) return undefined;
  const refusal = lastRefusal(steps.slice(-2));
  const details = {
    step: last.title,
    claim: `The step "${last.title}" can be finished.`,
    reality: refusal ? `${describeRefusal(refusal)}. Then: ${last.failure.message}` : last.failure.message,
  };
  if (last.failure.kind === "rig") {
    const control = refusal
      ? `The app refused a request. ${adviceOnRefusal(refusal)}`
      : "The app was healthy: no failed statement, no 5xx and no exit. Correct the step's code or selector.";
    return rigFinding({ ...details, control });
  }
  return draftFinding(["expectation", last.title], {
    ...details,
    kind: "mismatch",
    blast: "The rest of the journey was not played.",
    control: refusal
      ? `The app refused a request. ${adviceOnRefusal(refusal)}`
      : "Either the app or the step's expectation is wrong. A shadow with an example from the spec would settle it.",
  });
}

/** What appeared on the page in this step, and the data that its writes got back. */
function newlyTold(step: PlayedStep, previous: PlayedStep | undefined): string {
  const before = new Set(previous?.seen.text.split("\n"));
  const appeared = step.seen.text.split("\n").filter((line) => !before.has(line));
  const answers = step.calls.filter(
    ({ event, answer }) => isWriteRequest(event) && !answer.trimStart().startsWith("<"),
  );
  // A page that has a place for messages has said there whatever it had to say.
  const onPage = step.seen.messages.length > 0 ? step.seen.messages : appeared;
  return [...onPage, ...answers.map(({ answer }) => answer)].join("\n");
}
