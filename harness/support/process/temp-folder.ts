import { randomBytes } from "node:crypto";
import { mkdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startWatchdog } from "./watchdog.ts";

/** A dying process may still be writing there, hence the pause and the second try. */
const REMOVE_SCRIPT = 'for _ in 1 2 3 4 5; do sleep 1; rm -rf -- "$1" && break; done';

export interface TempFolder {
  readonly path: string;
  remove(): Promise<void>;
}

/** A private folder that goes away even if Gauntlet is killed. */
export async function makeTempFolder(purpose: string): Promise<TempFolder> {
  const path = join(tmpdir(), `gauntlet-${purpose}-${randomBytes(8).toString("hex")}`);
  const callOffWatchdog = startWatchdog(REMOVE_SCRIPT, [path]);
  await mkdir(path, { mode: 0o700 });
  return {
    path,
    async remove(): Promise<void> {
      await rm(path, { recursive: true, force: true, maxRetries: 5 });
      callOffWatchdog();
    },
  };
}
