/** Some trials lead the app to rows that the journey never made. Only counts and totals are sure to hold for those too. */
import { findingKindOf, type StationCheck } from "../../checks/stations/station-check.ts";
import type { Replayer } from "../replayer.ts";
import type { Evidence, Judgement } from "../trial.ts";
import { judgeRefusal } from "./edited.ts";

export function totalsOf({ checks }: Replayer): StationCheck[] {
  return checks.filter(({ check }) => findingKindOf(check) === "mismatch");
}

export function judgeByTotals(evidence: Evidence): Judgement {
  return (
    judgeRefusal(evidence) ??
    (evidence.checksHeld ? { verdict: "held", reason: "checks-held" } : { verdict: "unverified", reason: "unchecked" })
  );
}
