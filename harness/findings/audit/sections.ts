/** Brings a ledger into the shape that Gauntlet writes to: its sections are there, and it is in today's format. */
import { Draft } from "./draft.ts";
import { FORMAT_MARKER, FORMAT_PATTERN, formatsOf, LEDGER_FORMAT } from "./markers.ts";
import { type Outline, outlineOf, type SectionTitle } from "./outline.ts";
import { blocksOf, CLASS_TAG } from "./read-ledger.ts";

const USUAL_SECTIONS: SectionTitle[] = ["Health board", "Open findings", "Closed findings", "Run log"];

export function readyToWrite(text: string): Outline {
  return withSections(upgraded(outlineOf(text)));
}

/** The section comes with the first dismissal, and goes above the Run log, which grows without end. */
export function withDismissedSection(outline: Outline): Outline {
  if (hasSection(outline, "Dismissed findings")) return outline;
  const draft = new Draft(outline);
  const { start, level } = draft.section("Run log").heading;
  draft.insertParagraph(start, draft.text([`${"#".repeat(level)} Dismissed findings`]));
  return outlineOf(draft.toString());
}

function hasSection({ sections }: Outline, title: SectionTitle): boolean {
  return sections.some((section) => section.title === title);
}

/** Format 1 wrote "suspected" for an unconfirmed finding. */
function upgraded(outline: Outline): Outline {
  const old = formatsOf(outline).filter(({ format }) => format < LEDGER_FORMAT);
  if (old.length === 0) return outline;
  const draft = new Draft(outline);
  for (const { line } of old) {
    draft.replace(line, [
      draft.line(line).replace(FORMAT_PATTERN, (marker) => marker.replace(/\d+/, `${LEDGER_FORMAT}`)),
    ]);
  }
  for (const { start, entry, marker } of blocksOf(outline)) {
    if (marker && entry.class === "unconfirmed")
      draft.replace(start, [draft.line(start).replace(CLASS_TAG, entry.class)]);
  }
  return outlineOf(draft.toString());
}

/** Adds whichever of the title, the usual sections and the format marker are missing. */
function withSections(outline: Outline): Outline {
  const missing = USUAL_SECTIONS.filter((title) => !hasSection(outline, title));
  const needsFormat = formatsOf(outline).length === 0;
  if (missing.length === 0 && !needsFormat) return outline;

  const draft = new Draft(outline);
  const end = outline.lines.length;
  if (outline.lines.every((line) => line.trim() === "")) draft.insertParagraph(end, draft.text(["# Audit"]));
  const board = outline.sections.find((section) => section.title === "Health board");
  if (board && needsFormat) draft.insertParagraph(board.start, draft.text([FORMAT_MARKER]));
  const hashes = "#".repeat(outline.sections[0]?.heading.level ?? 2);
  for (const title of missing) {
    draft.insertParagraph(end, draft.text([`${hashes} ${title}`]));
    if (title === "Health board" && needsFormat) draft.insertParagraph(end, draft.text([FORMAT_MARKER]));
  }
  return outlineOf(draft.toString());
}
