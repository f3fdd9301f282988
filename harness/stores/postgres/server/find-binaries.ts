/** Finds an installed Postgres server. This file needs no package, because the set-up script uses it too. */
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { UsageError } from "../../../support/errors.ts";

export const OLDEST_MAJOR = 14;

/** Folders that hold one subfolder for each version: Debian's, Red Hat's, Homebrew's and Postgres.app's. */
const VERSIONED_PLACES: [parent: string, name: RegExp][] = [
  ["/usr/lib/postgresql", /^\d+$/],
  ["/usr", /^pgsql-\d+$/],
  ["/opt/homebrew/opt", /^postgresql(@\d+)?$/],
  ["/usr/local/opt", /^postgresql(@\d+)?$/],
  ["/home/linuxbrew/.linuxbrew/opt", /^postgresql(@\d+)?$/],
  ["/Applications/Postgres.app/Contents/Versions", /^\d+$/],
];

export interface Binaries {
  folder: string;
  /** All that `postgres --version` prints. */
  version: string;
}

export function findBinaries(): Binaries | undefined {
  const chosen = process.env.GAUNTLET_POSTGRES_BIN;
  if (chosen) return inspect(chosen) ?? refuseChoice(chosen);
  for (const folder of candidateFolders()) {
    const binaries = inspect(folder);
    if (binaries) return binaries;
  }
  return undefined;
}

function* candidateFolders(): Generator<string> {
  yield* (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  const configured = firstOutput("pg_config", "--bindir");
  if (configured) yield configured;
  for (const [parent, name] of VERSIONED_PLACES) {
    const versions = existsSync(parent) ? readdirSync(parent).filter((entry) => name.test(entry)) : [];
    const newestFirst = versions.sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
    yield* newestFirst.map((version) => join(parent, version, "bin"));
  }
}

function inspect(candidate: string): Binaries | undefined {
  if (!existsSync(join(candidate, "postgres"))) return undefined;
  // A link on the PATH often leads to the folder that has the other programs too.
  const folder = dirname(realpathSync(join(candidate, "postgres")));
  if (!existsSync(join(folder, "initdb"))) return undefined;
  const version = firstOutput(join(folder, "postgres"), "--version");
  return Number(/\d+/.exec(version)?.[0]) >= OLDEST_MAJOR ? { folder, version } : undefined;
}

function firstOutput(program: string, argument: string): string {
  return spawnSync(program, [argument], { encoding: "utf8", timeout: 30_000 }).stdout?.trim() ?? "";
}

function refuseChoice(folder: string): never {
  throw new UsageError({
    seen: `GAUNTLET_POSTGRES_BIN is ${folder}, which has no postgres and initdb of version ${OLDEST_MAJOR} or later.`,
    fix: "Point it at the bin folder of a Postgres server, or unset it.",
  });
}
