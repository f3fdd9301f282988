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
  releasedAt: number;
}

export async function forceOverlap<T>(sends: (() => Promise<T>)[], options: OverlapOptions): Promise<Overlap<T>> {
  const { pool, table, patienceMs, signal } = options;
  const client = await pool.connect();
  const pending: Promise<T>[] = [];
  let answered = 0;
  let waiters = 0;
  let releasedAt: number;
  try {
    await client.query(`begin; set local lock_timeout = '5s'; lock table ${table.sqlName} in share mode`);
    // One at a time, so that the same side always goes first.
    for (const send of sends) {
      pending.push(send().finally(() => answered++));
      const hasArrived = async (): Promise<boolean> => {
        waiters = Math.max(waiters, await countWaiters(client));
        return waiters + answered >= pending.length;
      };
      await poll(hasArrived, { timeoutMs: patienceMs, everyMs: 1, signal });
    }
  } finally {
    releasedAt = now();
    await client.query("rollback").finally(() => client.release());
  }
  return { answers: await Promise.all(pending), waiters, releasedAt };
}

/** Backends that wait for this one, directly or behind each other. */
async function countWaiters(client: pg.PoolClient): Promise<number> {
  const { rows } = await client.query<{ waiters: number }>(`
    with recursive blocked as (select distinct pid, pg_blocking_pids(pid) as blockers from pg_locks where not granted),
    chain as (
      select pg_backend_pid() as pid
      union select blocked.pid from blocked join chain on chain.pid = any (blocked.blockers)
    )
    select count(*)::int - 1 as waiters from chain`);
  return rows[0]?.waiters ?? 0;
}
