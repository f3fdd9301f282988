/**
 * A file does not say who wrote it, so a folder that is put back whole may hold somebody's work. Whatever that removes
 * or overwrites is first set aside in the user's cache folder, by day, hash and name, and kept there for a week.
 */
import { link, mkdir, readdir, rm } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { cacheFolder } from "../../support/process/cache-folder.ts";

const KEPT_MS = 7 * 86_400_000;
const HASH_LENGTH = 8;

function dayOf(timeMs: number): string {
  return new Date(timeMs).toISOString().slice(0, "yyyy-mm-dd".length);
}

/** `copy` is Gauntlet's copy of the file at `path`, named by its hash. */
export async function setAside(path: string, copy: string): Promise<void> {
  const hash = basename(copy).slice(0, HASH_LENGTH);
  const kept = cacheFolder("undone", dayOf(Date.now()), hash, basename(path));
  await mkdir(dirname(kept), { recursive: true, mode: 0o700 });
  await link(copy, kept).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "EEXIST") throw error;
  });
}

export async function removeOldUndoneFiles(): Promise<void> {
  const oldest = dayOf(Date.now() - KEPT_MS);
  for (const day of await readdir(cacheFolder("undone")).catch(() => [])) {
    if (day < oldest) await rm(cacheFolder("undone", day), { recursive: true, force: true });
  }
}
