/** Holds a run's findings against the ledger: each gets its id and its status, and dismissed ones are set apart. */
import type { DismissedFinding, Finding, Result } from "../../model/result.ts";
import { bySureness } from "../one-cause.ts";
import { fingerprintsOf, matchEntries } from "./match-entries.ts";
import type { LedgerEntry } from "./read-ledger.ts";

/** New ids come after every entry's, and after every one of `takenIds`. A result may be numbered more than once. */
export function numberFindings(
  entries: readonly LedgerEntry[],
  result: Result,
  takenIds: readonly string[] = [],
): Result {
  const all = [...result.findings, ...(result.dismissed ?? []).map(({ why: _, ...finding }) => finding)];
  const matches = matchEntries(entries, { findings: all, replays: result.replays });
  const ids = [...entries.map((entry) => entry.id), ...takenIds];
  const highest = ids.reduce((most, id) => Math.max(most, Number(id.slice("F-".length))), 0);
  const newIds = new Map<string, string>();
  const findings: Finding[] = [];
  const dismissed: DismissedFinding[] = [];
  let rigFaults = 0;

  for (const finding of all) {
    const entry = matches.get(finding.fingerprint);
    if (finding.class === "rig") {
      findings.push({ ...finding, id: idOf("R", ++rigFaults), status: "new" });
    } else if (!entry) {
      const id = newIds.get(finding.fingerprint) ?? idOf("F", highest + newIds.size + 1);
      newIds.set(finding.fingerprint, id);
      findings.push({ ...finding, id, status: "new" });
    } else {
      const sightings = all.filter((other) => other.class !== "rig" && matches.get(other.fingerprint) === entry);
      if (finding !== sightings[0]) continue;
      const known = asEntry(entry, sightings);
      if (entry.state === "dismissed") dismissed.push({ ...known, why: entry.why });
      else findings.push(known);
    }
  }
  return { ...result, findings, dismissed: dismissed.length > 0 ? dismissed : undefined };
}

/** The surest sighting of an entry, under the entry's id and its newest fingerprint. */
function asEntry(entry: LedgerEntry, sightings: Finding[]): Finding {
  const [surest] = sightings.toSorted(bySureness) as [Finding];
  const heir = sightings.find(({ fingerprint }) => !fingerprintsOf(entry).includes(fingerprint));
  const fingerprint = heir?.fingerprint ?? entry.fingerprint ?? surest.fingerprint;
  const named = sightings.flatMap((one) => [one.fingerprint, ...(one.formerFingerprints ?? [])]);
  const former = [...new Set(named)].filter((one) => one !== fingerprint);
  return {
    ...surest,
    id: entry.id,
    fingerprint,
    formerFingerprints: former.length > 0 ? former : undefined,
    status: entry.state === "closed" ? "regression" : "known",
  };
}

function idOf(prefix: string, serial: number): string {
  return `${prefix}-${String(serial).padStart(3, "0")}`;
}
