/**
 * Ends a run from what the database holds alone, so a run that ends well and one that was killed take the same road.
 * Each step commits whole or not at all, and any of them can be taken again.
 */
import type pg from "pg";
import type { Restore } from "../../../model/result.ts";
import { RigFault } from "../../../support/errors.ts";
import { recogniseAppAfterKill } from "../exclusive/app-writers.ts";
import { OtherWriter } from "../exclusive/other-work.ts";
import { upgradeFormat1 } from "../exclusive/upgrade.ts";
import { type Baseline, JournalEmptied, readRun, type StoredRun, saveOutcome } from "../journal/store.ts";
import { transaction } from "../journal/transaction.ts";
import { Watcher } from "../journal/watcher.ts";
import { removeJournal } from "./remove.ts";
import { restoreAround } from "./restore-around.ts";
import { restoreOwned } from "./restore-owned.ts";
import { restoreWhole } from "./restore-whole.ts";

/** Null when there is no journal. When it throws, the journal stays, so that `gauntlet restore` can try again. */
export async function restoreRun(
  pool: pg.Pool,
  { startedApp = false }: { startedApp?: boolean } = {},
): Promise<Restore | null> {
  let run: StoredRun | null;
  try {
    run = await transaction(pool, { purpose: "read its journal", shared: true }, async (client) => {
      const stored = await readRun(client);
      if (stored?.format === 1 && stored.settings.isolation === "exclusive") await upgradeFormat1(client, startedApp);
      return stored;
    });
  } catch (error) {
    if (!(error instanceof JournalEmptied)) throw error;
    await removeJournal(pool, true);
    return { status: "incomplete", left: [{ table: "the database", key: "", reason: error.explanation.seen }] };
  }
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
  if (watcher.settings.isolation === "exclusive") return undoExclusive(watcher, baseline, path);
  await watcher.catchUp();
  return watcher.shared ? restoreOwned(watcher, baseline) : undoWhole(watcher, baseline, path);
}

async function undoExclusive(watcher: Watcher, baseline: Baseline, path: number[]): Promise<Restore> {
  await recogniseAppAfterKill(watcher.pool);
  try {
    // A table that the journal does not watch as it is may hold anybody's rows.
    if (await watcher.isCaughtUp()) return await undoWhole(watcher, baseline, path);
  } catch (error) {
    if (!(error instanceof OtherWriter)) throw error;
  }
  return restoreAround(watcher, baseline);
}

async function undoWhole(watcher: Watcher, baseline: Baseline, path: number[]): Promise<Restore> {
  const left = await restoreWhole(watcher, baseline, path);
  const restore: Restore = { status: left.length > 0 ? "incomplete" : "exact", left };
  await saveOutcome(watcher.pool, restore);
  return restore;
}
