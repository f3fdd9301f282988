/**
 * The journal's transactions. Every setting is local, so none leaks through a pooler, and no lock is waited on for
 * long: a transaction that meets one gives way and starts again.
 */
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { messageOf, RigFault } from "../../../support/errors.ts";

export type Queryable = Pick<pg.PoolClient, "query">;

/** Whatever changes how a value is written as text. With these fixed, equal rows have equal images. */
export const PINNED_SETTINGS: string[] = [
  "search_path = pg_catalog, pg_temp",
  "datestyle = 'ISO, MDY'",
  "intervalstyle = postgres",
  "timezone = 'UTC'",
  "extra_float_digits = 3",
  "bytea_output = hex",
  "lc_monetary = 'C'",
];

const LOCAL_SETTINGS = [
  ...PINNED_SETTINGS,
  // With this off, a read that a policy would filter fails instead.
  "row_security = off",
  // Tells the journal that these writes are Gauntlet's, even where a pooler hides the name of its connections.
  "gauntlet.stamp = own",
  "xmloption = content",
  "array_nulls = on",
  "jit = off",
  "statement_timeout = 0",
  // If Gauntlet's machine vanishes in a transaction, the server lets its locks go.
  "idle_in_transaction_session_timeout = '60s'",
]
  .map((setting) => `set local ${setting};`)
  .join(" ");

const CONTENTION = new Set(["55P03", "40P01", "40001"]);
const PATIENCE_MS = 20_000;
const FIRST_LOCK_WAIT_MS = 50;
/** Other people queue behind a lock that is being waited for. */
const LONGEST_SHARED_LOCK_WAIT_MS = 150;
/** Past deadlock_timeout, which is when autovacuum gives way. */
const LONGEST_LOCK_WAIT_MS = 1_600;

export interface TransactionOptions {
  /** Completes "Gauntlet could not …". */
  purpose: string;
  shared: boolean;
  repeatableRead?: boolean;
}

export function sqlState(error: unknown): string {
  return error instanceof pg.DatabaseError ? (error.code ?? "") : "";
}

export function isContention(error: unknown): boolean {
  return CONTENTION.has(sqlState(error));
}

export async function transaction<T>(
  pool: pg.Pool,
  options: TransactionOptions,
  work: (client: Queryable, attempt: number) => Promise<T>,
): Promise<T> {
  const deadline = Date.now() + PATIENCE_MS;
  const longestWaitMs = options.shared ? LONGEST_SHARED_LOCK_WAIT_MS : LONGEST_LOCK_WAIT_MS;
  const level = options.repeatableRead ? "repeatable read" : "read committed";
  for (let attempt = 0; ; attempt++) {
    const waitMs = Math.min(FIRST_LOCK_WAIT_MS * 2 ** attempt, longestWaitMs);
    const begin = `begin isolation level ${level}; ${LOCAL_SETTINGS} set local lock_timeout = ${waitMs}`;
    try {
      return await attemptOnce(pool, begin, (client) => work(client, attempt));
    } catch (error) {
      if (!isContention(error)) throw error;
      if (Date.now() > deadline) throw lockedOut(options.purpose, error);
      if (options.shared) await sleep(waitMs * (1 + Math.random()));
    }
  }
}

async function attemptOnce<T>(pool: pg.Pool, begin: string, work: (client: Queryable) => Promise<T>): Promise<T> {
  const client = await pool.connect();
  let broken = false;
  // A connection that is lost while checked out also fails its query, which is where it is reported.
  const noteBroken = (): void => {
    broken = true;
  };
  client.on("error", noteBroken);
  try {
    await client.query(begin);
    const result = await work(client);
    await client.query("commit");
    return result;
  } catch (error) {
    await client.query("rollback").catch(noteBroken);
    throw error;
  } finally {
    client.release(broken);
    client.off("error", noteBroken);
  }
}

function lockedOut(purpose: string, cause: unknown): RigFault {
  return new RigFault(
    {
      seen: `Gauntlet could not ${purpose} within ${PATIENCE_MS / 1000} s: ${messageOf(cause)}.`,
      why: "Another connection holds a lock, most likely in a transaction that was left open.",
      fix: "Find it in pg_stat_activity and end it.",
    },
    { cause },
  );
}

/** Runs `work`, and takes it back if the database rejects it. Returns that error, or null. */
export async function tentatively(client: Queryable, work: () => Promise<unknown>): Promise<Error | null> {
  await client.query("savepoint tentative");
  try {
    await work();
    await client.query("release savepoint tentative");
    return null;
  } catch (error) {
    if (isContention(error) || !(error instanceof pg.DatabaseError || error instanceof RigFault)) throw error;
    await client.query("rollback to savepoint tentative; release savepoint tentative");
    return error;
  }
}
