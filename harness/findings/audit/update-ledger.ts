/** Records a run in AUDIT.md. A finding is known by its fingerprint, and its id is an alias that is never reused. */
import type { Finding, Result } from "../../model/result.ts";
import { Draft } from "./draft.ts";
import { updateHealthBoard } from "./health-board.ts";
import { readLedgerText, withLedgerLock, writeLedgerText } from "./ledger-file.ts";
import { matchEntries } from "./match-entries.ts";
import { numberFindings } from "./number-findings.ts";
import type { Outline } from "./outline.ts";
import { type Block, blocksOf, type LedgerEntry } from "./read-ledger.ts";
import { recordFindings } from "./record-findings.ts";
import { appendToRunLog, IS_FAULT_ITEM } from "./run-log.ts";
import { readyToWrite } from "./sections.ts";

/** `keepRepro` stores a numbered finding's repro, and returns its path. `entry` is what the ledger had on it. */
export function updateLedger(
  root: string,
  result: Result,
  keepRepro: (finding: Finding, entry: LedgerEntry | undefined) => Promise<string | undefined>,
): Promise<Result> {
  return withLedgerLock(root, async () => {
    const outline = readyToWrite(await readLedgerText(root));
    const blocks = blocksOf(outline);
    const draft = new Draft(outline);
    const entries = blocks.map((block) => block.entry);
    const numbered = numberFindings(entries, result, mentionedIds(outline, blocks));
    const matches = matchEntries(entries, {
      ...numbered,
      findings: [...numbered.findings, ...(numbered.dismissed ?? [])],
    });

    const findings: Finding[] = [];
    for (const finding of numbered.findings) {
      const repro = finding.class === "rig" ? undefined : await keepRepro(finding, matches.get(finding.fingerprint));
      findings.push(repro === undefined ? finding : { ...finding, repro });
    }
    const recorded = { ...numbered, findings };

    updateHealthBoard(draft, recorded);
    const closedIds = recordFindings(draft, blocks, matches, recorded);
    appendToRunLog(draft, recorded, closedIds);
    await writeLedgerText(root, draft.toString());
    return recorded;
  });
}

/**
 * Ids named anywhere, such as those of deleted findings in the Run log, or of findings in a form that is not read.
 * Lines that quote the app are left out: there, F-900 may be a flight.
 */
function mentionedIds({ lines, code }: Outline, blocks: readonly Block[]): string[] {
  const ownFields = new Set(
    blocks.flatMap((block) => (block.marker ? [block.start, ...Object.values(block.fieldLines)] : [])),
  );
  const written = lines.filter((line, index) => !code.has(index) && !ownFields.has(index) && !IS_FAULT_ITEM.test(line));
  return written.flatMap((line) => line.match(/\bF-\d{3,9}\b/g) ?? []);
}
