/** Opens, refreshes, closes and reopens Gauntlet's own findings. Other people's are never touched. */
import { createHash } from "node:crypto";
import type { Finding, Result } from "../../model/result.ts";
import { markdownText } from "../../support/text/escape.ts";
import { clip } from "../../support/text/words.ts";
import { sayClass, sayRecurrence, sayTime, sayWhere } from "../wording.ts";
import type { Draft } from "./draft.ts";
import { writeMarker } from "./markers.ts";
import { type Block, FIELDS, type Field, fieldText, type LedgerEntry } from "./read-ledger.ts";

const MAX_FIELD_LENGTH = 2000;

/** Each fingerprint's entry. When two branches both recorded a defect, that is the first one still open. */
export function byFingerprint<T>(items: readonly T[], entryOf: (item: T) => LedgerEntry): Map<string, T> {
  const chosen = new Map<string, T>();
  for (const item of items) {
    const { fingerprint, state } = entryOf(item);
    if (fingerprint === null) continue;
    const earlier = chosen.get(fingerprint);
    if (!earlier || (entryOf(earlier).state === "closed" && state === "open")) chosen.set(fingerprint, item);
  }
  return chosen;
}

/** Returns the ids that it closed. */
export function recordFindings(draft: Draft, blocks: readonly Block[], result: Result): string[] {
  const known = byFingerprint(blocks, (block) => block.entry);
  const open = draft.section("Open findings");
  const first = blocks.find((block) => block.isHeading && open.start <= block.start && block.start < open.end);
  const recorded = new Set<string>();
  const added: string[] = [];

  for (const finding of result.findings) {
    if (finding.class === "rig" || recorded.has(finding.fingerprint)) continue;
    recorded.add(finding.fingerprint);
    const block = known.get(finding.fingerprint);
    if (!block) added.push(draft.text(newBlock(finding, result, open.heading.level + 1)));
    else if (block.entry.state === "open") refresh(draft, block, finding, result);
    else draft.insertParagraph(first?.start ?? open.end, reopen(draft, block, finding, result));
  }
  for (const text of added) draft.insertParagraph(open.end, text);

  const fixed = fixedBlocks(blocks, result);
  for (const block of fixed) draft.insertParagraph(draft.section("Closed findings").end, close(draft, block, result));
  return fixed.map((block) => block.entry.id);
}

function fixedBlocks(blocks: readonly Block[], { replays, findings, target }: Result): Block[] {
  const passed = new Set<string | null>();
  for (const replay of replays) if (replay.outcome === "passed") passed.add(replay.fingerprint);
  for (const replay of replays) if (replay.outcome === "reproduced") passed.delete(replay.fingerprint);
  for (const finding of findings) passed.delete(finding.fingerprint);
  return blocks.filter(
    ({ entry }) => entry.state === "open" && entry.target === target && passed.has(entry.fingerprint),
  );
}

function newBlock(finding: Finding, result: Result, level: number): string[] {
  const heading = `${"#".repeat(Math.min(level, 6))} ${finding.id} [${sayClass(finding)}] [${finding.severity}]`;
  const fields = fieldsOf(finding, result);
  return [heading, "", markerOf(finding, result, fields), "", ...FIELDS.map((field) => fields[field])];
}

/** A sighting on another target or journey, or a less certain one, leaves the entry as it is. */
function refresh(draft: Draft, block: Block, finding: Finding, result: Result): void {
  const { entry } = block;
  if (entry.class === "confirmed" && finding.class !== "confirmed") return;
  const isSamePlace = entry.target === result.target && (entry.journey ?? result.journey) === result.journey;
  const isFirstProof = entry.class !== "confirmed" && finding.class === "confirmed";
  if (isSamePlace || isFirstProof) rewrite(draft, block, finding, result, []);
}

function reopen(draft: Draft, block: Block, finding: Finding, result: Result): string {
  const note = `**Regression** ${sayTime(result.startedAt)}: it came back on ${markdownText(result.target)}.`;
  rewrite(draft, block, finding, result, ["", note]);
  return draft.cut(block);
}

function close(draft: Draft, block: Block, result: Result): string {
  const note = `**Closed** ${sayTime(result.startedAt)}: its repro passed on ${markdownText(result.target)}.`;
  if (block.marker) draft.replace(block.marker.line, [draft.line(block.marker.line), "", note]);
  return draft.cut(block);
}

/** Brings the class, the marker and the unedited fields up to date. The severity is left to whoever triages it. */
function rewrite(draft: Draft, block: Block, sighting: Finding, result: Result, history: string[]): void {
  if (!block.marker) return;
  const finding = { ...sighting, repro: sighting.repro ?? block.marker.repro };
  const fields = fieldsOf(finding, result);
  const checksums = block.marker.wrote.split(".");
  for (const [index, field] of FIELDS.entries()) {
    const line = block.fieldLines[field];
    if (line !== undefined && checksumOf(draft.line(line)) === checksums[index]) draft.replace(line, [fields[field]]);
  }
  const heading = draft.line(block.start).replace(/(?<=\[)(?:confirmed|suspected)/i, sayClass(finding));
  draft.replace(block.start, [heading]);
  const markerLine = draft.line(block.marker.line);
  const typedAfter = markerLine.slice(markerLine.indexOf("-->") + "-->".length);
  draft.replace(block.marker.line, [markerOf(finding, result, fields) + typedAfter, ...history]);
}

function fieldsOf(finding: Finding, result: Result): Record<Field, string> {
  const line = (field: Field, text: string, lead = ""): string =>
    `- **${field}:** ${lead}${markdownText(clip(text, MAX_FIELD_LENGTH))}`.trimEnd();
  const played = result.journey === null ? "gauntlet check" : `journey ${result.journey}`;
  const evidence = `${sayRecurrence(finding)} ${finding.control}`;
  return {
    Where: line("Where", `${played} on ${result.target}, ${sayWhere(finding)}`),
    Claim: line("Claim", finding.claim),
    Reality: line("Reality", finding.reality),
    Repro: finding.repro
      ? line("Repro", `runs ${finding.repro}. ${evidence}`, `\`gauntlet replay ${finding.id}\` `)
      : line("Repro", `None was kept. ${evidence}`),
    Blast: line("Blast", finding.blast),
  };
}

function markerOf({ fingerprint, repro }: Finding, { target, journey }: Result, fields: Record<Field, string>): string {
  const wrote = FIELDS.map((field) => checksumOf(fields[field])).join(".");
  return writeMarker({ fingerprint, target, journey, repro, wrote });
}

/** Of the words alone, so that a formatter's change of bullet or escape is not taken for an edit. */
function checksumOf(line: string): string {
  return createHash("sha256").update(fieldText(line)).digest("hex").slice(0, 6);
}
