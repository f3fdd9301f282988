/** Records a run in AUDIT.md. A finding is known by its fingerprint, and its id is an alias that is never reused. */
import type { Finding, Result } from "../../model/result.ts";
import { Draft } from "./draft.ts";
import { updateHealthBoard } from "./health-board.ts";
import { readLedgerText, withLedgerLock, writeLedgerText } from "./ledger-file.ts";
import { FORMAT_MARKER, hasKnownFormat } from "./markers.ts";
import { type Outline, outlineOf, SECTION_TITLES } from "./outline.ts";
import { type Block, blocksOf, type LedgerEntry } from "./read-ledger.ts";
import { byFingerprint, recordFindings } from "./record-findings.ts";
import { appendToRunLog, RIG_FAULT_ITEM } from "./run-log.ts";

/** Sets each finding's `id` and `status`. New ids come after every entry's, and after every one of `takenIds`. */
export function numberFindings(
  entries: readonly LedgerEntry[],
  findings: readonly Finding[],
  takenIds: readonly string[] = [],
): Finding[] {
  const known = byFingerprint(entries, (entry) => entry);
  const ids = [...entries.map((entry) => entry.id), ...takenIds];
  const highest = ids.reduce((most, id) => Math.max(most, Number(id.slice("F-".length))), 0);
  const newIds = new Map<string, string>();
  let rigFaults = 0;

  return findings.map((finding) => {
    if (finding.class === "rig") return { ...finding, id: idOf("R", ++rigFaults), status: "new" };
    const entry = known.get(finding.fingerprint);
    if (entry) return { ...finding, id: entry.id, status: entry.state === "open" ? "known" : "regression" };
    const id = newIds.get(finding.fingerprint) ?? idOf("F", highest + newIds.size + 1);
    newIds.set(finding.fingerprint, id);
    return { ...finding, id, status: "new" };
  });
}

/** `keepRepro` stores a numbered finding's repro, and returns its path. */
export function updateLedger(
  root: string,
  result: Result,
  keepRepro: (finding: Finding) => Promise<string | undefined>,
): Promise<Result> {
  return withLedgerLock(root, async () => {
    const outline = withSections(outlineOf(await readLedgerText(root)));
    const blocks = blocksOf(outline);
    const draft = new Draft(outline);
    const entries = blocks.map((block) => block.entry);

    const findings: Finding[] = [];
    for (const finding of numberFindings(entries, result.findings, mentionedIds(outline, blocks))) {
      const repro = finding.class === "rig" ? undefined : await keepRepro(finding);
      findings.push(repro === undefined ? finding : { ...finding, repro });
    }
    const numbered = { ...result, findings };

    updateHealthBoard(draft, numbered);
    const closedIds = recordFindings(draft, blocks, numbered);
    appendToRunLog(draft, numbered, closedIds);
    await writeLedgerText(root, draft.toString());
    return numbered;
  });
}

function idOf(prefix: string, serial: number): string {
  return `${prefix}-${String(serial).padStart(3, "0")}`;
}

/**
 * Ids named anywhere, such as those of deleted findings in the Run log, or of findings in a form that is not read.
 * Lines that quote the app are left out: there, F-900 may be a flight.
 */
function mentionedIds({ lines, code }: Outline, blocks: readonly Block[]): string[] {
  const ownFields = new Set(blocks.flatMap((block) => (block.marker ? Object.values(block.fieldLines) : [])));
  const written = lines.filter(
    (line, index) => !code.has(index) && !ownFields.has(index) && !line.startsWith(RIG_FAULT_ITEM),
  );
  return written.flatMap((line) => line.match(/\bF-\d{3,9}\b/g) ?? []);
}

/** Adds whichever of the title, the four sections and the format marker are missing. */
function withSections(outline: Outline): Outline {
  const missing = SECTION_TITLES.filter((title) => !outline.sections.some((section) => section.title === title));
  const needsFormat = !hasKnownFormat(outline);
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
