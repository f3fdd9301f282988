import { homedir } from "node:os";
import { join } from "node:path";

/** Where Gauntlet keeps what outlives a run but is no part of the project. */
export function cacheFolder(...path: string[]): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "gauntlet", ...path);
}
