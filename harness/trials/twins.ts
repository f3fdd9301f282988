/** Many cases of one request show one defect. They share one finding, which tells of the costliest of them. */
import type { Candidate } from "../findings/candidate.ts";
import { isCostlier } from "../findings/harm.ts";
import type { FindingKind } from "../model/result.ts";
import { uniqueBy } from "../support/group.ts";
import { areAlike } from "./defects.ts";
import type { Report, Symptom } from "./trial.ts";

/** The finding that already says all that this symptom would. */
export function twinOf(reports: readonly Report[], kind: FindingKind, symptom: Symptom): Candidate | undefined {
  return alikeIn(reports, kind, symptom).find(({ finding }) => !isCostlier(symptom.samples, finding.samples));
}

/** The symptom's twin, or else a finding of its own. That takes the place of those which showed less harm, if it is as sure. */
export async function withTwin(
  reports: readonly Report[],
  kind: FindingKind,
  symptom: Symptom,
  confirm: () => Promise<Candidate>,
): Promise<Candidate> {
  const twin = twinOf(reports, kind, symptom);
  if (twin) return twin;
  const [milder] = alikeIn(reports, kind, symptom);
  const own = await confirm();
  if (milder && own.finding.class !== milder.finding.class && own.finding.class !== "confirmed") return milder;
  for (const report of reports) if (milder && report.candidate === milder) report.candidate = own;
  return own;
}

/** A finding is compared by its first symptom, or a chain of likenesses would join any two. A question makes way for a surer symptom. */
function alikeIn(reports: readonly Report[], kind: FindingKind, symptom: Symptom): Candidate[] {
  const asSure = symptom.question ? ["confirmed", "suspected"] : ["confirmed"];
  return uniqueBy([...reports], ({ candidate }) => candidate).flatMap(({ candidate, symptom: first }) =>
    candidate?.finding.kind === kind && asSure.includes(candidate.finding.class) && areAlike(first as Symptom, symptom)
      ? [candidate]
      : [],
  );
}
