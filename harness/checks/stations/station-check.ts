import { draftFinding } from "../../findings/finding.ts";
import type { CheckResult, Finding, FindingKind } from "../../model/result.ts";
import type { Check } from "../../project/check.ts";
import { count } from "../../support/text/words.ts";
import type { LearnedRule } from "../learned/rule.ts";
import type { CheckOutcome } from "../outcome.ts";
import type { Registered } from "./registry.ts";

/** A check, with the station that it belongs to. */
export interface StationCheck {
  station: Registered;
  check: Check | LearnedRule;
}

const KIND_OF: Record<StationCheck["check"]["kind"], FindingKind> = {
  shadow: "mismatch",
  breakdown: "mismatch",
  invariant: "invariant",
  learned: "invariant",
  corpus: "corpus",
};

/** A learned count or sum is a breakdown that nobody wrote: it works a stored number out from its rows. */
export function findingKindOf(check: StationCheck["check"]): FindingKind {
  const isTotal = check.kind === "learned" && ["count", "sum"].includes(check.cases[0].reading.kind);
  return isTotal ? "mismatch" : KIND_OF[check.kind];
}

/** A corpus bounds a rate, and says nothing of any one answer. */
export function strengthOfCheck({ kind }: StationCheck["check"]): CheckResult["strength"] {
  return kind === "corpus" ? "invariant" : kind;
}

export function checksOf(stations: Registered[]): StationCheck[] {
  return stations.flatMap((station) => (station.definition?.checks ?? []).map((check) => ({ station, check })));
}

export function identityOf({ station, check }: StationCheck): string[] {
  return ["check", station.name, check.name];
}

/** However many rows are wrong, and wherever it was met, one broken check is one finding. */
export function brokenCheckFinding({ station, check }: StationCheck, outcome: CheckOutcome): Finding {
  const claims: Record<StationCheck["check"]["kind"], string> = {
    shadow: `"${check.name}" agrees with a shadow, row for row.`,
    breakdown: `"${check.name}" adds up from its own breakdown, row for row.`,
    invariant: `"${check.name}" holds for every row.`,
    learned: outcome.notes?.[0] ?? `"${check.name}" holds for every row.`,
    corpus: `"${check.name}" passes its gates.`,
  };
  return draftFinding(identityOf({ station, check }), {
    kind: findingKindOf(check),
    station: station.name,
    check: check.name,
    claim: claims[check.kind],
    reality: outcome.summary,
    blast: `${outcome.wrong.toLocaleString("en-US")} of ${count(outcome.rows, "row")} at ${station.name}.`,
    samples: outcome.samples,
  });
}
