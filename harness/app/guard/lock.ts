/**
 * One sweep at a time holds a database, by an advisory lock inside a transaction that stays open. A transaction pooler
 * keeps that on one backend, and all of it ends with the connection. It holds no snapshot, so it stalls no vacuum.
 */
import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { describeDatabase } from "../../stores/postgres/server/database-url.ts";
import { connect } from "../../stores/postgres/server/db.ts";
import { Refusal } from "../../support/errors.ts";
import { within } from "../../support/process/within.ts";

/** "gauntlet" in ASCII. */
export const LOCK_KEY: bigint = 0x6761756e746c6574n;
/** The server takes a moment to notice that a killed holder has gone. */
const PATIENCE_MS = 1500;
const RETRY_MS = 100;
const HEARTBEAT_MS = 5000;
const ANSWER_MS = 10_000;

/** The server drops a holder that has been silent for two minutes, as when its machine lost the network. */
const BEGIN = `
  begin isolation level read committed;
  set local idle_in_transaction_session_timeout = '2min';
  select set_config(name, '0', true) from pg_settings where name = 'transaction_timeout'`;

export interface DatabaseLock {
  /** Takes the lock again if its connection was lost. A Refusal if another sweep has it by now. */
  confirm(): Promise<void>;
  release(): Promise<void>;
}

export async function lockDatabase(url: string): Promise<DatabaseLock> {
  let holder = await acquire(url);
  const isHeld = async (): Promise<boolean> => Boolean(await within(ANSWER_MS, holder.query("select")).catch(() => {}));
  let confirming: Promise<void> | undefined;
  const retake = async (): Promise<void> => {
    if (await isHeld()) return;
    await within(ANSWER_MS, holder.end());
    holder = await acquire(url);
  };
  const confirm = (): Promise<void> => {
    confirming ??= retake().finally(() => {
      confirming = undefined;
    });
    return confirming;
  };
  // What fails here fails again at the next `confirm`, where somebody is listening.
  const heartbeat = setInterval(() => confirm().catch(() => {}), HEARTBEAT_MS).unref();

  return {
    confirm,
    async release(): Promise<void> {
      clearInterval(heartbeat);
      await confirming?.catch(() => {});
      await letGo(holder);
    },
  };
}

async function acquire(url: string): Promise<pg.Client> {
  const client = await connect(url);
  try {
    await client.query(BEGIN);
    for (let waitedMs = 0; waitedMs <= PATIENCE_MS; waitedMs += RETRY_MS) {
      if ((await client.query(`select where pg_try_advisory_xact_lock(${LOCK_KEY})`)).rowCount) return client;
      await sleep(RETRY_MS);
    }
    throw new Refusal({
      seen: `Another sweep holds the database ${describeDatabase(url)}.`,
      why: "Each would undo the other's work.",
      fix: "Wait for it to end. The lock of a killed sweep is freed at once, and that of a lost machine within two minutes.",
    });
  } catch (error) {
    await letGo(client);
    throw error;
  }
}

/** The rollback hands a pooler its backend back clean. If it fails, the lock has gone with the connection. */
async function letGo(client: pg.Client): Promise<void> {
  await within(ANSWER_MS, client.query("rollback")).catch(() => {});
  await within(ANSWER_MS, client.end());
}
