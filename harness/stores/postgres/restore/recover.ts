import type pg from "pg";
import type { Restore } from "../../../model/result.ts";
import type { Target } from "../../../project/target.ts";
import { restoreRun } from "./restore.ts";

/**
 * Finishes the clean-up of a run that was killed. Null when there is none. A
 * run that began on a shared database is undone as one, whatever the config says now.
 */
export function recoverJournal({ pool, target }: { pool: pg.Pool; target: Target }): Promise<Restore | null> {
  return restoreRun(pool, { startedApp: target.app.command !== undefined });
}
