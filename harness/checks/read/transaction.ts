/**
 * Every check runs in a transaction of its own, which sees one snapshot and always rolls back. All settings are
 * local to it, so nothing leaks to other clients of a transaction pooler.
 */
import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { Unverifiable } from "../compare/unverifiable.ts";
import type { CheckEnvironment } from "../outcome.ts";

const TIME_LIMIT_MINUTES = 15;
const CANCEL_WAIT_MS = 1000;

/** With row_security off, Postgres refuses a query that a policy would filter. The rest pins how values are spelt. */
const SETTINGS = `
  set local row_security = off;
  set local lock_timeout = '30s';
  set local datestyle = 'ISO';
  set local intervalstyle = 'postgres';
  set local extra_float_digits = 3;
  set local cursor_tuple_fraction = 1`;

interface Backend {
  pid: number;
  began: string;
}

export async function inTransaction<T>(
  { pool, signal }: Pick<CheckEnvironment, "pool" | "signal">,
  access: "read only" | "read write",
  work: (client: pg.PoolClient) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  const client = await pool.connect();
  const stop = watchForStop(signal);
  let backend: Backend | undefined;
  const begunWork = async (): Promise<T> => {
    signal.throwIfAborted();
    backend = await begin(client, access);
    return work(client);
  };

  client.on("error", ignore);
  try {
    return await Promise.race([begunWork(), stop.rejection]);
  } finally {
    stop.dispose();
    if (stop.happened() && backend) await cancel(pool, backend);
    const isReusable = !stop.happened() && (await rollBack(client));
    if (isReusable) client.off("error", ignore);
    client.release(!isReusable);
  }
}

/** A lost connection also fails the query that is running, and is reported from there. */
function ignore(): void {}

/** The select fixes the snapshot, before any of the user's code runs. */
async function begin(client: pg.PoolClient, access: string): Promise<Backend | undefined> {
  const results = await client.query(`
    begin isolation level repeatable read ${access}; ${SETTINGS};
    select pg_backend_pid() as pid, extract(epoch from now())::text as began`);
  return (results as unknown as pg.QueryResult<Backend>[]).at(-1)?.rows[0];
}

function rollBack(client: pg.PoolClient): Promise<boolean> {
  return client.query("rollback").then(
    () => true,
    () => false,
  );
}

/** A query outlives its closed connection, and its locks would hold up the restore. */
async function cancel(pool: pg.Pool, { pid, began }: Backend): Promise<void> {
  const cancelled = pool.query(
    "select pg_cancel_backend(pid) from pg_stat_activity where pid = $1 and extract(epoch from xact_start)::text = $2",
    [pid, began],
  );
  await Promise.race([cancelled.catch(ignore), sleep(CANCEL_WAIT_MS, undefined, { ref: false })]);
}

function watchForStop(signal: AbortSignal): { rejection: Promise<never>; happened(): boolean; dispose(): void } {
  let happened = false;
  let stop: (reason: unknown) => void = ignore;
  const rejection = new Promise<never>((_resolve, reject) => {
    stop = (reason) => {
      happened = true;
      reject(reason);
    };
  });
  const onAbort = (): void => stop(signal.reason);
  const onTimeout = (): void => stop(new Unverifiable(`It did not finish in ${TIME_LIMIT_MINUTES} minutes.`));
  const timer = setTimeout(onTimeout, TIME_LIMIT_MINUTES * 60_000);
  signal.addEventListener("abort", onAbort);
  return {
    rejection,
    happened: () => happened,
    dispose: () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", onAbort);
    },
  };
}
