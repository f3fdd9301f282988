/**
 * A candidate is a possible finding, wherever it was met: in the journey, a crowd, a trial or a repro. It counts only
 * once `confirm` has seen it come back, and its control then says whether the app is to blame.
 */
import type { Finding } from "../model/result.ts";
import { type Control, triage } from "./finding.ts";
import type { Reproducible } from "./repro/recipe.ts";

export interface Candidate extends Reproducible {
  control: Control;
}

/** One try to meet it again. It may give the finding as it was met this time, which then replaces the first. */
export type Again = () => Promise<boolean | Finding>;

/** Works through `tries` until the candidate has come back `enough` times. */
export async function confirm(candidate: Candidate, tries: Again[], enough = 1): Promise<Candidate> {
  let { finding } = candidate;
  const recurrence = { ...finding.recurrence };
  for (const again of tries) {
    if (candidate.control.verdict === "rig" || recurrence.seen >= enough) break;
    recurrence.tries++;
    const met = await again();
    if (met) recurrence.seen++;
    if (typeof met === "object") finding = met;
  }
  return classed({ ...candidate, finding: { ...finding, recurrence } });
}

/** As its tries so far leave it. Before the first, it is unconfirmed. */
export function classed(candidate: Candidate): Candidate {
  return { ...candidate, finding: triage(candidate.finding, candidate.control, candidate.finding.recurrence) };
}

/** A fault of the test's own making needs no confirming. */
export function ofTheRig(finding: Finding, seed: number): Candidate {
  return { finding, control: { verdict: "rig", explanation: finding.control }, seed, recipe: { how: "journey" } };
}

/** A try that has been made already: by a second look at a shared database, or by the run that wrote a repro. */
export const SEEN_BEFORE: Again = async () => true;
