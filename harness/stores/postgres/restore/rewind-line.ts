/**
 * Most of a small rewind goes on planning its queries, because Postgres forgets every plan when a session changes its
 * replication role. A throwaway has no pooler to leak a session through, so its rewinds get a connection of their own,
 * which stays in the replica role and keeps its statements prepared.
 */
import { createHash } from "node:crypto";
import type pg from "pg";
import type { Queryable } from "../journal/transaction.ts";
import type { Watcher } from "../journal/watcher.ts";
import { openPool } from "../server/db.ts";

/** Nothing where a rewind has to go through the ordinary pool. */
export async function openRewindLine({ pool, settings }: Watcher, url: string): Promise<pg.Pool | undefined> {
  if (settings.isolation !== "throwaway") return undefined;
  const { rows } = await pool.query("show is_superuser");
  if (rows[0].is_superuser !== "on") return undefined;
  const line = new URL(url);
  line.searchParams.set("options", `${process.env.PGOPTIONS ?? ""} -c session_replication_role=replica`);
  return openPool(line.href, 1);
}

/** Prepares each query that takes values. The others are scripts, made for one occasion. */
export function keepingPlans(client: Queryable): Queryable {
  const query = (text: string, values?: unknown[]): Promise<pg.QueryResult> =>
    client.query({ text, values, name: values && createHash("sha256").update(text).digest("base64") });
  return { query } as Queryable;
}
