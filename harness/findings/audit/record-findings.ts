/** Opens, refreshes, closes and reopens Gauntlet's own findings. Other people's are never touched. */

import type { Finding, Result } from "../../model/result.ts";
import { uniqueBy } from "../../support/group.ts";
import { markdownText } from "../../support/text/escape.ts";
import { byUrgency } from "../harm.ts";
import { bySureness } from "../one-cause.ts";
import { sayTime } from "../wording.ts";
import type { Draft } from "./draft.ts";
import { newEntry, rewriteEntry, updateFingerprint } from "./entry-text.ts";
import { fingerprintsOf } from "./match-entries.ts";
import type { Block, LedgerEntry } from "./read-ledger.ts";

/** `matches` holds the entries that were met, by the findings' fingerprints. Returns the ids that it closed. */
export function recordFindings(
  draft: Draft,
  blocks: readonly Block[],
  matches: ReadonlyMap<string, LedgerEntry>,
  result: Result,
): string[] {
  const open = draft.section("Open findings");
  const first = blocks.find((block) => block.isHeading && open.start <= block.start && block.start < open.end);
  const met = [...byUrgency(result).filter((finding) => finding.class !== "rig"), ...(result.dismissed ?? [])];
  const added: string[] = [];

  for (const finding of uniqueBy(met, ({ fingerprint }) => fingerprint)) {
    const block = blocks.find(({ entry }) => entry === matches.get(finding.fingerprint));
    if (!block) added.push(draft.text(newEntry(finding, result, open.heading.level + 1)));
    else if (block.entry.state === "closed")
      draft.insertParagraph(first?.start ?? open.end, reopen(draft, block, finding, result));
    else if (bringsNews(finding, block.entry, result)) rewriteEntry(draft, block, finding, result);
    else updateFingerprint(draft, block, finding);
  }
  for (const text of added) draft.insertParagraph(open.end, text);

  const metFingerprints = new Set([...matches.values()].flatMap(fingerprintsOf));
  const fixed = blocks.filter(({ entry }) => !metFingerprints.has(entry.fingerprint ?? "") && hasPassed(entry, result));
  for (const block of fixed) draft.insertParagraph(draft.section("Closed findings").end, close(draft, block, result));
  return fixed.map((block) => block.entry.id);
}

function hasPassed(entry: LedgerEntry, { replays, target }: Result): boolean {
  const outcomes = replays
    .filter(({ fingerprint }) => fingerprintsOf(entry).includes(fingerprint))
    .map(({ outcome }) => outcome);
  return (
    entry.state === "open" && entry.target === target && outcomes.includes("passed") && !outcomes.includes("reproduced")
  );
}

/** A less certain sighting is no news, and neither is an equally certain one on another target or journey. */
function bringsNews(finding: Finding, entry: LedgerEntry, { target, journey }: Result): boolean {
  const order = bySureness(finding, entry);
  const isSamePlace = entry.target === target && (entry.journey ?? journey) === journey;
  return entry.state === "open" && (order < 0 || (order === 0 && isSamePlace));
}

function reopen(draft: Draft, block: Block, finding: Finding, result: Result): string {
  const note = `**Regression** ${sayTime(result.startedAt)}: it came back on ${markdownText(result.target)}.`;
  rewriteEntry(draft, block, finding, result, ["", note]);
  return draft.cut(block);
}

function close(draft: Draft, block: Block, result: Result): string {
  const note = `**Closed** ${sayTime(result.startedAt)}: its repro passed on ${markdownText(result.target)}.`;
  if (block.marker) draft.replace(block.marker.line, [draft.line(block.marker.line), "", note]);
  return draft.cut(block);
}
