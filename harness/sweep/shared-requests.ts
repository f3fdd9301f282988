/** Most specs sign in, or fill a cart, on their way. Such a request is tried in the first test that sends it. */
import { NOTHING_VERIFIED } from "../findings/exit-code.ts";
import type { Gap, Result } from "../model/result.ts";
import { isSpec, NAME_SEPARATOR, type Playable } from "../project/spec-test.ts";
import { kindOf, type WriteRequest } from "../trials/requests/write-request.ts";
import { whyUnjudged } from "../trials/results.ts";
import type { Tried } from "../trials/runner.ts";
import type { Plan } from "./options.ts";

const TRIED_IN = "The same request was tried in";

export function withoutShared(
  requests: WriteRequest[],
  journey: Playable,
  { series }: Plan,
): { own: WriteRequest[]; gaps: Gap[] } {
  const triedIn = (request: WriteRequest): string | undefined =>
    isSpec(journey) ? series?.tried.get(kindOf(request)) : undefined;
  return {
    own: requests.filter((request) => triedIn(request) === undefined),
    gaps: requests.filter(triedIn).map((request) => ({
      what: `Trials of "${request.step.title}"`,
      why: `${TRIED_IN} "${triedIn(request)}".`,
    })),
  };
}

/** Trials that the budget cut short, or that judged nothing, are left for the next test to run. */
export function noteTried(tried: Tried[], journey: Playable, { series, hasTime }: Plan): void {
  if (!isSpec(journey) || !hasTime()) return;
  for (const one of tried) {
    if (!one.isCutShort && !one.isBystander && !whyUnjudged(one)) series?.tried.set(kindOf(one.request), journey.name);
  }
}

/** A test that passed, and only read or wrote what another test has tried. */
export function hadNothingToTry({ journey, findings, doubts, steps, coverage }: Result): boolean {
  const wasTried = (title: string): boolean =>
    coverage.notWalked.some(({ what, why }) => what === `Trials of "${title}"` && why.startsWith(TRIED_IN));
  return (
    journey?.includes(NAME_SEPARATOR) === true &&
    findings.length === 0 &&
    doubts.join() === NOTHING_VERIFIED &&
    steps.every(({ title, by, stations }) => stations.length === 0 || by === "world" || wasTried(title))
  );
}
