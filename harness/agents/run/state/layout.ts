/** The runtime's own files in `.gauntlet/`, and the lock that gives them one writer. */
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { UsageError } from "../../../support/errors.ts";
import { PACK_FOLDER } from "../pack/read-pack.ts";
import { excludeLocally, type Repository } from "../workspace/repository.ts";

const FILES = {
  state: "run-state.sqlite",
  lock: "run.lock",
  runs: "runs",
  progress: "progress.html",
  passport: "product-passport.md",
  blockerText: "blocker.md",
  blockerJson: "blocker.json",
} as const;

export type RuntimeFile = keyof typeof FILES;

export function shownPath(file: RuntimeFile): string {
  return `${PACK_FOLDER}/${FILES[file]}`;
}

export function pathOf({ root }: Repository, file: RuntimeFile): string {
  return join(root, shownPath(file));
}

/** The lock is SQLite's, so the operating system frees it when its holder dies. No stale lock can be left. */
export async function whileLocked<Result>(repository: Repository, work: () => Promise<Result>): Promise<Result> {
  // The star also covers SQLite's side files, and the temporary files of atomic writes.
  const patterns = Object.values(FILES).map((name) => `/${PACK_FOLDER}/${name}${name === FILES.runs ? "/" : "*"}`);
  excludeLocally(repository, patterns);
  mkdirSync(pathOf(repository, "runs"), { recursive: true });
  const lock = new Database(pathOf(repository, "lock"));
  try {
    lock.exec("begin immediate");
  } catch (error) {
    if ((error as { code?: string }).code !== "SQLITE_BUSY") throw error;
    throw new UsageError({
      seen: "Another Gauntlet command is already running on this repository.",
      fix: `Wait for it or stop it. \`gauntlet pack status\` and ${shownPath("progress")} show where it is.`,
    });
  }
  try {
    return await work();
  } finally {
    lock.exec("rollback");
    lock.close();
  }
}
