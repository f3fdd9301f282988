import type { Isolation, Restore, Result, StationResult } from "../model/result.ts";
import { EXIT, type ExitCode } from "../support/errors.ts";

/** `new` leaves out the findings that were already open in the ledger. */
export type FailOn = "any" | "new";

export function exitCodeOf(result: Pick<Result, "restore" | "findings" | "doubts">, failOn: FailOn): ExitCode {
  const findings = result.findings.filter(({ status }) => failOn === "any" || status !== "known");
  if (result.restore.status === "incomplete") return EXIT.restoreIncomplete;
  if (findings.some((finding) => finding.class === "confirmed")) return EXIT.finding;
  return findings.length > 0 || result.doubts.length > 0 ? EXIT.inconclusive : EXIT.clean;
}

const WORST_FIRST: number[] = [EXIT.usage, EXIT.restoreIncomplete, EXIT.refused, EXIT.finding, EXIT.inconclusive];

export function worstExitCode(codes: number[]): number {
  return WORST_FIRST.find((code) => codes.includes(code)) ?? EXIT.clean;
}

export const NOTHING_VERIFIED = "Nothing was verified: no check or property was judged at a station that was reached.";

/** What keeps a run with no finding from being a quiet green. */
export function doubtsAbout(stations: StationResult[]): string[] {
  const reached = stations.filter(({ depth }) => depth !== "unreached");
  const unverified = reached.flatMap(({ name, checks }) =>
    checks
      .filter(({ verdict, isUntried }) => verdict === "unverified" && !isUntried)
      .map((check) => `"${check.name}" at ${name} is unverified. ${check.reason}`),
  );
  const judged = reached.some(({ checks }) =>
    checks.some(({ verdict, isUntried }) => verdict !== "unverified" || isUntried),
  );
  return judged ? unverified : [...unverified, NOTHING_VERIFIED];
}

/** A run that never rewinds learns of another writer only as it restores. */
export function doubtsAboutRestore(isolation: Isolation, { status, left }: Restore): string[] {
  if (isolation !== "exclusive" || status !== "owned" || left.length === 0) return [];
  return ["Somebody else wrote to this exclusive database, so the checks did not judge the run's work alone."];
}
