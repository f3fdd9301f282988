/**
 * Ends a run from what the database holds alone, so a run that ends well and one that was killed take the same road.
 * Each step commits whole or not at all, and any of them can be taken again.
 */
import type pg from "pg";
import type { Restore } from "../../../model/result.ts";
import { RigFault } from "../../../support/errors.ts";
import { readRun, type StoredRun, saveOutcome } from "../journal/store.ts";
import { transaction } from "../journal/transaction.ts";
import { Watcher } from "../journal/watcher.ts";
import { removeJournal } from "./remove.ts";
import { restoreOwned } from "./restore-owned.ts";
import { restoreWhole } from "./restore-whole.ts";

/** Null when there is no journal. When it throws, the journal stays, so that `gauntlet restore` can try again. */
export async function restoreRun(pool: pg.Pool): Promise<Restore | null> {
  const run = await transaction(pool, { purpose: "read its journal", shared: true }, readRun);
  if (!run) return null;
  const watcher = new Watcher(pool, run.settings);
  const restore = run.outcome ?? (await undo(watcher, run));
  try {
    await removeJournal(pool, watcher.shared);
    return restore;
  } catch (error) {
    if (!(error instanceof RigFault)) throw error;
    const reason = `${error.explanation.seen} It has stopped recording, and \`gauntlet restore\` removes it.`;
    return { status: "incomplete", left: [...restore.left, { table: "schema gauntlet", key: "", reason }] };
  }
}

async function undo(watcher: Watcher, { baseline, path }: StoredRun): Promise<Restore> {
  if (!baseline) return { status: watcher.shared ? "owned" : "exact", left: [] };
  await watcher.catchUp();
  if (watcher.shared) return restoreOwned(watcher, baseline);
  const left = await restoreWhole(watcher, baseline, path);
  const restore: Restore = { status: left.length > 0 ? "incomplete" : "exact", left };
  await saveOutcome(watcher.pool, restore);
  return restore;
}
