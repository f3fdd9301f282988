import type { CheckResult, Strength } from "../../model/result.ts";

const WEAKEST_FIRST: Strength[] = ["none", "property", "learned", "invariant", "breakdown", "shadow"];

export function weakestOf(strengths: Strength[]): Strength {
  return WEAKEST_FIRST.find((strength) => strengths.includes(strength)) ?? "none";
}

/**
 * Only a check that held lends its strength. Properties and learned rules come on top of a station's own checks, so
 * they count as its weakest only when it has no others.
 */
export function strengthOf(checks: CheckResult[]): { strength: Strength; weakest: Strength } {
  const held: Strength[] = checks.filter(({ verdict }) => verdict === "held").map(({ strength }) => strength);
  const own = held.filter((strength) => strength !== "property" && strength !== "learned");
  const strength = WEAKEST_FIRST.findLast((candidate) => held.includes(candidate)) ?? "none";
  return { strength, weakest: own.length > 0 ? weakestOf(own) : strength };
}
