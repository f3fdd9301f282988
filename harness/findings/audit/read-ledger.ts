/**
 * The findings in AUDIT.md. One of Gauntlet's is a heading with a marker comment under it, and runs to the next
 * finding or section, so that notes typed under it travel with it. Any other is somebody else's, and is only read.
 */
import { readLedgerText } from "./ledger-file.ts";
import { type FindingMarker, formatsOf, isFindingMarker, readMarker } from "./markers.ts";
import { leadingId, type Outline, outlineOf, type SectionTitle, type Span } from "./outline.ts";

export const FIELDS = ["Where", "Claim", "Reality", "Repro", "Blast"] as const;
/** Only a suspected finding has a question. */
export const ALL_FIELDS = [...FIELDS, "Question"] as const;
export type Field = (typeof ALL_FIELDS)[number];

export const CLASS_TAG = /(?<=\[)(?:confirmed|suspected|unconfirmed)/i;

export interface LedgerEntry {
  id: string;
  /** Null for a finding by a person or another tool. So are `target`, `journey` and `reproFile`. */
  fingerprint: string | null;
  formerFingerprints: string[];
  state: "open" | "closed" | "dismissed";
  class: "confirmed" | "suspected" | "unconfirmed";
  /** The latest reason for which it was dismissed. */
  why: string;
  /** Where it was found. */
  target: string | null;
  journey: string | null;
  /** Relative to the config. */
  reproFile: string | null;
  where: string;
  claim: string;
  reality: string;
  repro: string;
  blast: string;
}

/** An entry, and the lines that hold it. */
export interface Block extends Span {
  entry: LedgerEntry;
  isHeading: boolean;
  marker?: FindingMarker & { line: number };
  fieldLines: Partial<Record<Field, number>>;
}

/** Where a finding begins. Other tools also write theirs as list items, table rows or bold lines. */
interface Opening {
  id: string;
  start: number;
  /** Of its heading, or Infinity without one. */
  level: number;
}

const FIELD_LABEL = /^[\s*_+-]{0,8}(where|claim|reality|repro|blast|question)[*_]{0,2}:(?:\*\*|__)?/i;
const DISMISSAL_LABEL = /^\s*(?:\*\*|__)Dismissed(?:\*\*|__)(?: [\d :-]+ UTC)?:?/;
const STATES: Partial<Record<SectionTitle, LedgerEntry["state"]>> = {
  "Closed findings": "closed",
  "Dismissed findings": "dismissed",
};

export async function readLedger(root: string): Promise<LedgerEntry[]> {
  return blocksOf(outlineOf(await readLedgerText(root))).map((block) => block.entry);
}

export function blocksOf(outline: Outline): Block[] {
  formatsOf(outline);
  const openings = openingsOf(outline);
  const headingLevels = new Map(outline.headings.map((heading) => [heading.start, heading.level]));
  const sectionStarts = new Set(outline.sections.map((section) => section.heading.start));
  const isTableRow = (line: number): boolean => outline.lines[line]?.startsWith("|") ?? false;

  return openings.map((opening, index) => {
    const limit = openings[index + 1]?.start ?? outline.lines.length;
    const endsBlock = (line: number): boolean =>
      sectionStarts.has(line) || (headingLevels.get(line) ?? Number.NaN) <= opening.level;
    let end = opening.start + 1;
    while (end < limit && !endsBlock(end)) end++;
    // When the next finding is a table row, the rows above it are the head of its table.
    while (end > opening.start + 1 && isTableRow(end) && isTableRow(end - 1)) end--;
    const section = outline.sections.find((one) => one.start <= opening.start && opening.start < one.end);
    return readBlock(outline, opening, end, (section && STATES[section.title]) ?? "open");
  });
}

function openingsOf({ lines, headings, code }: Outline): Opening[] {
  const openings = new Map<number, Opening>();
  for (const { text, start, level } of headings) {
    const id = leadingId(text);
    if (id) openings.set(start, { id, start, level });
  }
  const headed = new Set([...openings.values()].map((opening) => opening.id));
  for (const [start, line] of lines.entries()) {
    const id = openings.has(start) || code.has(start) ? undefined : leadingId(line.slice(0, 40));
    // "F-003 has the same cause" is a note about a finding, not a second F-003.
    const isFinding = id && (!headed.has(id) || CLASS_TAG.test(line));
    if (isFinding) openings.set(start, { id, start, level: Number.POSITIVE_INFINITY });
  }
  return [...openings.values()].sort((a, b) => a.start - b.start);
}

function readBlock(outline: Outline, opening: Opening, end: number, state: LedgerEntry["state"]): Block {
  const { id, start } = opening;
  const isHeading = Number.isFinite(opening.level);
  const fieldLines: Block["fieldLines"] = {};
  let marker: Block["marker"];
  let why: string | undefined;
  for (let index = start + 1; index < end; index++) {
    const line = outline.code.has(index) ? "" : (outline.lines[index] ?? "");
    if (isHeading && !marker && isFindingMarker(line)) marker = { ...readMarker(line, index), line: index };
    if (DISMISSAL_LABEL.test(line)) why ??= fieldText(line.replace(DISMISSAL_LABEL, ""));
    const label = FIELD_LABEL.exec(line)?.[1]?.toLowerCase();
    const field = ALL_FIELDS.find((name) => name.toLowerCase() === label);
    if (field) fieldLines[field] ??= index;
  }
  const textOf = (field: Field): string => fieldText(outline.lines[fieldLines[field] ?? -1] ?? "");
  const entry: LedgerEntry = {
    id,
    fingerprint: marker?.fingerprint ?? null,
    formerFingerprints: marker?.formerly ?? [],
    state,
    class: classOf(outline.lines[start] ?? "", marker),
    why: why ?? "",
    target: marker?.target ?? null,
    journey: marker?.journey ?? null,
    reproFile: marker?.repro ?? null,
    where: textOf("Where"),
    claim: textOf("Claim"),
    reality: textOf("Reality"),
    repro: textOf("Repro"),
    blast: textOf("Blast"),
  };
  return { start, end, entry, isHeading, marker, fieldLines };
}

function classOf(heading: string, marker: FindingMarker | undefined): LedgerEntry["class"] {
  const tag = CLASS_TAG.exec(heading)?.[0].toLowerCase();
  if (tag === "confirmed") return tag;
  return tag === "suspected" && (!marker || marker.asks) ? tag : "unconfirmed";
}

/** What a field's line says, without its label or Markdown's backslashes. */
export function fieldText(line: string): string {
  return line
    .replace(FIELD_LABEL, "")
    .replace(/\\([!-/:-@[-`{-~])/g, "$1")
    .trim();
}
