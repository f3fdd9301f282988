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

/** The installation that is nearest to a server of this version without being older. With `pg_dump`, clients will do. */
export function findBinariesFor(major: number, program: "postgres" | "pg_dump"): Binaries | undefined {
  const chosen = process.env.GAUNTLET_POSTGRES_BIN;
  const found = [...new Set(chosen ? [chosen] : candidateFolders())].flatMap(
    (folder) => inspect(folder, program) ?? [],
  );
  const usable = found.filter((binaries) => majorOf(binaries) >= major && existsSync(join(binaries.folder, "pg_dump")));
  return usable.sort((left, right) => majorOf(left) - majorOf(right))[0];
}

function majorOf({ version }: Binaries): number {
  return Number(/\d+/.exec(version)?.[0]);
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

function inspect(candidate: string, program: "postgres" | "pg_dump" = "postgres"): Binaries | undefined {
  if (!existsSync(join(candidate, program))) return undefined;
  // A link on the PATH often leads to the folder that has the other programs too.
  const folder = dirname(realpathSync(join(candidate, program)));
  if (!existsSync(join(folder, program === "postgres" ? "initdb" : "pg_restore"))) return undefined;
  const binaries = { folder, version: firstOutput(join(folder, program), "--version") };
  return majorOf(binaries) >= OLDEST_MAJOR ? binaries : undefined;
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
