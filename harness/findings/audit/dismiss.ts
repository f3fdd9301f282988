/**
 * A dismissed finding is behaviour that the team intends. Its entry sits under "Dismissed findings" with the reason,
 * and moving it back to "Open findings" by hand undoes that.
 */
import { UsageError } from "../../support/errors.ts";
import { markdownText, oneLine } from "../../support/text/escape.ts";
import { suggest } from "../../support/text/words.ts";
import { sayTime } from "../wording.ts";
import { Draft } from "./draft.ts";
import { LEDGER_FILE, readLedgerText, withLedgerLock, writeLedgerText } from "./ledger-file.ts";
import { fingerprintsOf } from "./match-entries.ts";
import { entryNamed } from "./named-entry.ts";
import { blocksOf, type LedgerEntry, readLedger } from "./read-ledger.ts";
import { readyToWrite, withDismissedSection } from "./sections.ts";

export async function dismissedFingerprints(root: string): Promise<ReadonlySet<string>> {
  const entries = await readLedger(root);
  return new Set(entries.filter(({ state }) => state === "dismissed").flatMap(fingerprintsOf));
}

/** `name` is an id or a fingerprint. Gives the entry as it was. Dismissing it again adds the new reason. */
export async function dismissFinding(root: string, name: string, why: string): Promise<LedgerEntry> {
  if (oneLine(why) === "") {
    throw new UsageError({
      seen: "The reason is empty.",
      why: "It is all that tells the next reader why this finding no longer counts.",
      fix: 'Say why the behaviour is intended: --why "Anyone may edit a wiki page".',
    });
  }
  return withLedgerLock(root, async () => {
    const outline = withDismissedSection(readyToWrite(await readLedgerText(root)));
    const blocks = blocksOf(outline);
    const entries = blocks.map((block) => block.entry);
    const entry = entryNamed(entries, name);
    if (!entry) throw notDismissible(entries, name);

    const draft = new Draft(outline);
    const note = `**Dismissed** ${sayTime(new Date().toISOString())}: ${markdownText(why)}`;
    // Two branches may both have recorded it.
    for (const block of blocks.filter((one) => one.entry.fingerprint === entry.fingerprint)) {
      if (block.marker) draft.replace(block.marker.line, [draft.line(block.marker.line), "", note]);
      if (block.entry.state !== "dismissed")
        draft.insertParagraph(draft.section("Dismissed findings").end, draft.cut(block));
    }
    await writeLedgerText(root, draft.toString());
    return entry;
  });
}

function notDismissible(entries: readonly LedgerEntry[], name: string): UsageError {
  const id = name.trim().toUpperCase();
  if (/^R-\d+$/.test(id)) {
    return new UsageError({
      seen: `${id} is a test fault: a mistake in the test's own files, and not behaviour of the app.`,
      fix: "Correct it as the run's report says.",
    });
  }
  if (entries.some((entry) => entry.id === id)) {
    return new UsageError({
      seen: `${id} in ${LEDGER_FILE} has no "gauntlet finding" comment, so no run can meet it or fail on it.`,
      fix: "Edit it by hand.",
    });
  }
  const open = entries.filter(({ state, fingerprint }) => state === "open" && fingerprint).map((entry) => entry.id);
  return new UsageError({
    seen: `${LEDGER_FILE} has no finding ${name}.`,
    why: "Only `gauntlet sweep` and `gauntlet merge` record findings there, and not with --no-audit.",
    fix: open.length > 0 ? suggest(id, open) : "Run `gauntlet sweep`, and dismiss it by the id that it then has.",
  });
}
