/**
 * Which entry of the ledger a finding is. It is the one with the finding's fingerprint, now or in the past. Failing
 * that, it is the one that still has a former fingerprint of the finding's, and that entry then takes on the new one.
 * Where one old finding has become several, only one of them inherits the entry, and the others are new.
 */
import type { Finding, Result } from "../../model/result.ts";
import type { LedgerEntry } from "./read-ledger.ts";

export type Sightings = Pick<Result, "findings" | "replays">;

/** When two branches both recorded a defect: a dismissal stands, and an open entry comes before a closed one. */
const PREFERRED_STATES: LedgerEntry["state"][] = ["dismissed", "open", "closed"];

/** Every fingerprint that the entry has gone by, the current one first. */
export function fingerprintsOf({ fingerprint, formerFingerprints }: LedgerEntry): string[] {
  return fingerprint === null ? [] : [fingerprint, ...formerFingerprints];
}

/** The entries, by the fingerprints of the findings that they hold. */
export function matchEntries(
  entries: readonly LedgerEntry[],
  { findings, replays }: Sightings,
): Map<string, LedgerEntry> {
  const known = byFingerprint(entries);
  const sighted = findings.filter((finding) => finding.class !== "rig");
  const matches = new Map<string, LedgerEntry>();
  for (const { fingerprint } of sighted) {
    const entry = known.get(fingerprint);
    if (entry) matches.set(fingerprint, entry);
  }

  for (const entry of new Set(known.values())) {
    const own = entry.fingerprint ?? "";
    // An old repro brings its finding back under the old fingerprint, which does not show that it is still in use.
    const isInUse = matches.has(own) && !replays.some((one) => one.fingerprint === own && one.outcome === "reproduced");
    if (isInUse) continue;
    const heirs = sighted.filter((one) => !matches.has(one.fingerprint) && one.formerFingerprints?.includes(own));
    const heir = heirs.find((one) => isAtSameStep(one, entry)) ?? heirs[0];
    if (heir) matches.set(heir.fingerprint, entry);
  }
  return matches;
}

function isAtSameStep({ step }: Finding, { where }: LedgerEntry): boolean {
  return where.includes(`step "${step}"`);
}

function byFingerprint(entries: readonly LedgerEntry[]): Map<string, LedgerEntry> {
  const rank = ({ state }: LedgerEntry): number => PREFERRED_STATES.indexOf(state);
  const known = new Map<string, LedgerEntry>();
  for (const entry of entries.toSorted((left, right) => rank(left) - rank(right))) {
    for (const fingerprint of fingerprintsOf(entry)) if (!known.has(fingerprint)) known.set(fingerprint, entry);
  }
  return known;
}
