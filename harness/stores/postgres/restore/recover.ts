import type pg from "pg";
import type { Restore } from "../../../model/result.ts";
import { restoreRun } from "./restore.ts";

/**
 * Finishes the clean-up of a run that was killed. Null when there is none. The target's config is not consulted: a
 * run that began on a shared database is undone as one, whatever the config says now.
 */
export function recoverJournal({ pool }: { pool: pg.Pool }): Promise<Restore | null> {
  return restoreRun(pool);
}
