import { placeIn } from "../project/places.ts";
import type { StepFailure } from "../record/attribution/played-step.ts";
import { messageOf } from "../support/errors.ts";
import { oneLine } from "../support/text/escape.ts";
import { clip } from "../support/text/words.ts";

/** The step ran, and the app did not do what the step waited for. */
export class UnmetExpectation extends Error {}

/** One that happened in another process, and has been described already. */
export class KnownFailure extends Error {
  readonly failure: StepFailure;

  constructor(failure: StepFailure) {
    super(failure.message);
    this.failure = failure;
  }
}

export const SELECTOR_TROUBLE: RegExp = /element\(s\) not found|strict mode violation/;

export function failureOf(error: unknown, root: string): StepFailure {
  if (error instanceof KnownFailure) return error.failure;
  const text = oneLine(messageOf(error));
  const isAssertion = error instanceof Error && ("matcherResult" in error || error.name === "AssertionError");
  const isExpectation = error instanceof UnmetExpectation || (isAssertion && !SELECTOR_TROUBLE.test(text));
  const place = error instanceof Error ? placeIn(root, error.stack ?? "") : undefined;
  return { kind: isExpectation ? "expectation" : "rig", message: `${clip(text, 400)}${place ? ` (${place})` : ""}` };
}
