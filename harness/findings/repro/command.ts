/** The command that brings a finding back. Every finding has one. */
import type { Finding, Result } from "../../model/result.ts";
import { shellWord } from "../../support/text/escape.ts";

/** A repro that only a run's folder holds goes by its fingerprint, since the next run may give its id to another. */
export function reproCommandOf(finding: Finding, { journey, target, seed }: Result): string {
  if (finding.repro) return `gauntlet replay ${finding.repro.startsWith("repros/") ? finding.id : finding.fingerprint}`;
  const where = `--target ${shellWord(target)}`;
  return journey === null
    ? `gauntlet check ${where}`
    : `gauntlet sweep --journey ${shellWord(journey)} ${where} --seed ${seed}`;
}
