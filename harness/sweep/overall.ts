/** What several results come to. Every suite has tests that only read, and those must not keep it from passing. */

import { worstExitCode } from "../findings/exit-code.ts";
import type { Result } from "../model/result.ts";
import { EXIT } from "../support/errors.ts";
import { groupBy } from "../support/group.ts";
import { hadNothingToTry } from "./shared-requests.ts";

export function overallExitCode(results: Result[]): number {
  const telling = results.filter((result) => result.exitCode !== EXIT.inconclusive || !hadNothingToTry(result));
  return worstExitCode((telling.length > 0 ? telling : results).map(({ exitCode }) => exitCode));
}

export function overallLine(results: Result[]): string {
  const outcomeOf = (result: Result): string => {
    if (result.exitCode === EXIT.clean) return "passed";
    if (result.exitCode === EXIT.finding) return "with a confirmed finding";
    if (result.exitCode !== EXIT.inconclusive) return "not restored";
    if (result.steps.some(({ error }) => error !== undefined)) return "could not be played to the end";
    return hadNothingToTry(result) ? "with nothing of their own to try" : "inconclusive";
  };
  const counts = [...groupBy(results, outcomeOf)].map(([outcome, some]) => `${some.length} ${outcome}`);
  return `${results.length} journeys: ${counts.join(", ")}. Exit ${overallExitCode(results)}.`;
}
