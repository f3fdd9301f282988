/**
 * pg_dump reads one snapshot, under locks that no reader or writer waits for. A migration or a TRUNCATE does wait for
 * them, and every writer then queues behind it. So as soon as anybody waits for the dump, it lets go, and starts again.
 */
import { randomBytes } from "node:crypto";
import { rm } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { RigFault } from "../../../support/errors.ts";
import { runToEnd } from "../../../support/process/run-to-end.ts";
import { clientVariables, describeDatabase } from "../server/database-url.ts";
import { OWN_SCHEMAS, type Source, type SourceFacts } from "./read-source.ts";

/** More would gain little, and each is a connection to a server that other people use. */
export const JOBS: number = Math.min(4, Math.max(2, availableParallelism()));
export const COPY_TIMEOUT_MS: number = 6 * 60 * 60_000;
const ATTEMPTS = 3;
const LOOK_EVERY_MS = 100;
const PAUSE_MS = 2_000;
const LOCK_WAIT = "30s";

/** pg_dump may notice first. */
const LOST_TO_A_LOCK = /could not obtain lock|query was: LOCK TABLE/i;

const SESSIONS = "select pid from pg_stat_activity where application_name = $1";
const IS_IN_THE_WAY = `select from pg_locks where not granted and pid not in (${SESSIONS})
  and pg_blocking_pids(pid) && array(${SESSIONS}) limit 1`;

export interface DumpOptions {
  source: Source;
  facts: SourceFacts;
  /** The folder of pg_dump and pg_restore. */
  programs: string;
  extensions: string[];
  progress(message: string): void;
  signal: AbortSignal | undefined;
}

/** `folder` must not exist yet. */
export async function dumpSource(folder: string, options: DumpOptions): Promise<void> {
  const { source, progress, signal } = options;
  for (let attempt = 1; !(await dumpUnlessInTheWay(folder, options)); attempt++) {
    if (attempt === ATTEMPTS) {
      throw new RigFault({
        seen: `The copy of ${describeDatabase(source.url)} gave way ${ATTEMPTS} times to statements that need a whole table.`,
        why: "A migration or a TRUNCATE that waits for the copy would hold up everybody else.",
        fix: "Sweep at a time when none of those runs.",
      });
    }
    progress("Giving way to a statement that needs a whole table, and then copying again");
    await rm(folder, { recursive: true, force: true });
    await sleep(attempt * PAUSE_MS, undefined, { signal });
  }
}

async function dumpUnlessInTheWay(folder: string, options: DumpOptions): Promise<boolean> {
  const { pool } = options.source;
  const name = `gauntlet copy ${randomBytes(4).toString("hex")}`;
  const stop = new AbortController();
  const signal = AbortSignal.any([stop.signal, ...(options.signal ? [options.signal] : [])]);
  const dumping = runDump(folder, name, { ...options, signal });
  const ended = dumping.then(
    () => true,
    () => true,
  );
  try {
    while (!(await Promise.race([ended, sleep(LOOK_EVERY_MS, false)]))) {
      if ((await pool.query(IS_IN_THE_WAY, [name])).rowCount) return false;
    }
    await dumping;
    return true;
  } catch (error) {
    if (error instanceof RigFault && LOST_TO_A_LOCK.test(error.message)) return false;
    throw error;
  } finally {
    stop.abort();
    // A session that waits for one lock does not notice that its client has gone, and keeps the others.
    await pool.query(`select pg_terminate_backend(pid) from (${SESSIONS}) own`, [name]).catch(() => {});
    await ended;
  }
}

function runDump(folder: string, name: string, options: DumpOptions): Promise<void> {
  const { source, facts, programs, extensions, progress, signal } = options;
  const reading = `Reading ${describeDatabase(source.url)} (${facts.size})`;
  let begun = 0;
  progress(reading);
  return runToEnd({
    name: `pg_dump of ${describeDatabase(source.url)}`,
    command: [
      join(programs, "pg_dump"),
      ...["--format=directory", "--compress=0", "--no-sync", `--jobs=${JOBS}`, `--file=${folder}`],
      ...["--no-password", "--verbose", `--lock-wait-timeout=${LOCK_WAIT}`],
      ...["--no-publications", "--no-subscriptions", "--no-security-labels"],
      ...OWN_SCHEMAS.map((schema) => `--exclude-schema=${schema}`),
      ...["plpgsql", ...extensions].map((extension) => `--extension=${pg.escapeIdentifier(extension)}`),
    ],
    cwd: process.cwd(),
    env: { ...clientVariables(source.url), PGAPPNAME: name, LC_ALL: "C" },
    onLine(line) {
      if (!line.includes("dumping contents of table")) return;
      progress(`${reading}: table ${Math.min(++begun, facts.tables)} of ${facts.tables}`);
    },
    timeoutMs: COPY_TIMEOUT_MS,
    fix: "Give database.copyOf the server's own address, not a pooler's. The temporary folder needs room for the rows twice.",
    signal,
  });
}
