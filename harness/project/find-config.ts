import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { UsageError } from "../support/errors.ts";

const NAMES = ["ts", "mts", "cts", "js", "mjs", "cjs"].map((extension) => `gauntlet.config.${extension}`);

/** The given config file, or the nearest one at or above the working folder. Its folder is the project's root. */
export function findConfig(configPath?: string): string {
  if (configPath !== undefined) {
    const path = resolve(configPath);
    const found = configIn(path) ?? (existsSync(path) && /\.[cm]?[jt]s$/.test(path) ? path : undefined);
    if (found) return found;
    throw new UsageError({
      seen: `There is no config at ${path}.`,
      fix: "Give --config the path of gauntlet.config.ts.",
    });
  }
  for (let folder = process.cwd(); ; folder = dirname(folder)) {
    const found = configIn(folder);
    if (found) return found;
    if (folder === dirname(folder)) break;
  }
  throw new UsageError({
    seen: `There is no gauntlet.config.ts in ${process.cwd()} or above it.`,
    fix: "Run `gauntlet init` in your app's folder to write one.",
  });
}

export function configIn(folder: string): string | undefined {
  return NAMES.map((name) => join(folder, name)).find((path) => existsSync(path));
}
