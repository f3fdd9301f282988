/**
 * `initdb` takes ten times as long as a copy of its result, so its result is cached for each build of Postgres.
 * A cached folder is published by one rename and never changed, which makes it safe for concurrent runs.
 */
import { execFile } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { cacheFolder } from "../../../support/process/cache-folder.ts";
import { runToEnd } from "../../../support/process/run-to-end.ts";
import type { Binaries } from "./find-binaries.ts";

export const SUPERUSER = "postgres";
const INITDB_TIMEOUT_MS = 120_000;
/** With the plain C locale, `lower()` and `ilike` would know only ASCII. */
const UNICODE_LOCALE = process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8";
const INITDB_OPTIONS = [
  `--username=${SUPERUSER}`,
  "--auth=reject",
  "--encoding=UTF8",
  "--locale=C",
  `--lc-ctype=${UNICODE_LOCALE}`,
  "--wal-segsize=1",
  "--no-sync",
];

/** Every command imports this file, and execa would add a tenth to its start. */
const run = promisify(execFile);

export interface Installation extends Binaries {
  /** Who the server runs as, when that is not the current user. */
  user: { uid: number; gid: number } | undefined;
}

/** Postgres will not run as root, so root hands it to `postgres` or else to `nobody`. */
export async function serverUser(): Promise<Installation["user"]> {
  if (process.getuid?.() !== 0) return undefined;
  return idsOf("postgres").catch(() => idsOf("nobody"));
}

async function idsOf(name: string): Promise<Installation["user"]> {
  const idOf = async (flag: string): Promise<number> => Number((await run("id", [flag, name])).stdout);
  return { uid: await idOf("-u"), gid: await idOf("-g") };
}

/** Makes a new cluster's files in `parent`, which then belongs to the server's user, and gives their folder. */
export async function makeDataFolder(parent: string, postgres: Installation, signal?: AbortSignal): Promise<string> {
  const data = join(parent, "data");
  const key = JSON.stringify([postgres.folder, postgres.version, INITDB_OPTIONS]);
  const cached = cacheFolder("initdb", createHash("sha256").update(key).digest("hex").slice(0, 16));
  const isCached = existsSync(cached);
  if (isCached) await copyFolder(cached, data);
  if (postgres.user) await run("chown", ["-R", `${postgres.user.uid}:${postgres.user.gid}`, parent]);
  if (isCached) return data;

  await runToEnd({
    name: "initdb",
    command: [join(postgres.folder, "initdb"), ...INITDB_OPTIONS, data],
    cwd: "/",
    user: postgres.user,
    timeoutMs: INITDB_TIMEOUT_MS,
    signal,
    fix: `Check that ${postgres.folder} and ${dirname(parent)} can be used by a user other than root.`,
  });
  await publish(data, cached);
  return data;
}

async function publish(data: string, cached: string): Promise<void> {
  const draft = `${cached}.${randomUUID()}`;
  try {
    await mkdir(dirname(cached), { recursive: true, mode: 0o700 });
    await copyFolder(data, draft);
    await rename(draft, cached);
  } catch {
    // Another run was first, or the cache cannot be written. Neither matters to this run.
    await rm(draft, { recursive: true, force: true }).catch(() => {});
  }
}

/** `cp` copies a cluster's thousand small files several times faster than `fs.cp`. */
async function copyFolder(from: string, to: string): Promise<void> {
  await run("cp", ["-R", from, to]);
}
