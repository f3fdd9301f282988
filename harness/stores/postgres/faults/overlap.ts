/**
 * Forces two requests to overlap. A SHARE lock lets both read a table and stops both at their write to it, so each
 * acts on what it read before the other wrote. Left to chance, that happens in about a third of all pairs.
 */
import type pg from "pg";
import { now } from "../../../model/clock.ts";
import type { TableShape } from "../../../model/tables.ts";
import { poll } from "../../../support/process/poll.ts";

export interface OverlapOptions {
  pool: pg.Pool;
  table: TableShape;
  /** How long a request may take to reach the lock. */
  patienceMs: number;
  signal: AbortSignal;
}

export interface Overlap<T> {
  answers: T[];
  /** How many were held at a lock together. One means that the app made the other wait in a way of its own. */
  waiters: number;
  /** For each request: it came to wait at a lock, it was answered without, or it did neither in time. */
  arrivals: Arrival[];
  releasedAt: number;
}

type Arrival = "waiting" | "answered" | "absent";

export async function forceOverlap<T>(sends: (() => Promise<T>)[], options: OverlapOptions): Promise<Overlap<T>> {
  const { pool, table, patienceMs, signal } = options;
  const client = await pool.connect();
  const pending: Promise<T>[] = [];
  const arrivals: Arrival[] = [];
  let waiters = 0;
  let releasedAt: number;
  try {
    await client.query(`begin; set local lock_timeout = '5s'; lock table ${table.sqlName} in share mode`);
    const { rows } = await client.query<{ pid: number }>("select pg_backend_pid() as pid");
    const holder = rows.map(({ pid }) => pid);
    // One at a time, so that the same side always goes first.
    for (const send of sends) {
      const waitersBefore = waiters;
      let isAnswered = false;
      const answer = send().finally(() => (isAnswered = true));
      // A failure is thrown below, once the lock is let go.
      answer.catch(() => {});
      pending.push(answer);
      const arrival = async (): Promise<Arrival | undefined> => {
        waiters = Math.max(waiters, (await waitersBehind(client, holder)).length);
        return waiters > waitersBefore ? "waiting" : isAnswered ? "answered" : undefined;
      };
      arrivals.push((await poll(arrival, { timeoutMs: patienceMs, everyMs: 1, signal })) ?? "absent");
    }
  } finally {
    releasedAt = now();
    await client.query("rollback").finally(() => client.release());
  }
  return { answers: await Promise.all(pending), waiters, arrivals, releasedAt };
}

/** The backends that wait for one of `holders`, directly or behind each other. */
export async function waitersBehind(client: pg.Pool | pg.PoolClient, holders: number[]): Promise<number[]> {
  const { rows } = await client.query<{ pid: number }>(
    `with recursive blocked as (select distinct pid, pg_blocking_pids(pid) as blockers from pg_locks where not granted),
    chain as (
      select pid from blocked where blockers && $1::int[]
      union select blocked.pid from blocked join chain on chain.pid = any (blocked.blockers)
    )
    select pid from chain`,
    [holders],
  );
  return rows.map(({ pid }) => pid);
}
