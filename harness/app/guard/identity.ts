/**
 * What tells a database from its copies. A dump lands in another cluster or under another oid, and so does a template
 * copy. A physical backup keeps both, and differs only in where it runs. A restart changes none of this.
 */
import type pg from "pg";
import { z } from "zod";
import { parseDatabaseUrl } from "../../stores/postgres/server/database-url.ts";
import { isLoopback } from "../../support/process/ports.ts";

const LOOPBACK = "loopback";

/** Null stands for what this role may not read. */
export const identitySchema = z.object({
  cluster: z.string().nullable(),
  oid: z.string(),
  name: z.string(),
  /** The server's own port and address, whatever tunnel or pooler leads to it. */
  port: z.string(),
  address: z.string(),
  /** The host in the URL. */
  host: z.string(),
  dataFolder: z.string().nullable(),
  /** When the data folder's version file was put on this disk. No copy can keep that. */
  laidDownAt: z.string().nullable(),
});
export type Identity = z.infer<typeof identitySchema>;

export async function readIdentity(pool: pg.Pool, url: string): Promise<Identity> {
  const { rows } = await pool.query<Record<string, string | null>>(`
    select oid::text, datname as name, current_setting('port') as port, host(inet_server_addr()) as address,
           (select setting from pg_settings where name = 'data_directory') as "dataFolder"
    from pg_database where datname = current_database()`);
  const place = (host: string | null | undefined): string =>
    !host || isLoopback(host) ? LOOPBACK : host.toLowerCase();
  return identitySchema.parse({
    ...rows[0],
    address: place(rows[0]?.address),
    host: place(parseDatabaseUrl(url).host),
    cluster: await ifAllowed(pool, "pg_control_system()", "(pg_control_system()).system_identifier"),
    laidDownAt: await ifAllowed(pool, "pg_stat_file(text)", "extract(epoch from (pg_stat_file('PG_VERSION')).change)"),
  });
}

/** Asking first keeps a "permission denied" out of the server's log. */
async function ifAllowed(pool: pg.Pool, signature: string, expression: string): Promise<string | null> {
  const rights = await pool.query("select where has_function_privilege($1, 'execute')", [signature]);
  if (rights.rowCount === 0) return null;
  const { rows } = await pool.query<{ value: string }>(`select (${expression})::text as value`);
  return rows[0]?.value ?? null;
}

export function isSameDatabase(a: Identity, b: Identity): boolean {
  const agree = (key: keyof Identity): boolean => a[key] === null || b[key] === null || a[key] === b[key];
  const keys = ["cluster", "oid", "name", "port", "dataFolder", "laidDownAt"] as const;
  return keys.every(agree) && isSameMachine(a, b);
}

/** A server may keep its name and change its address, or be reached by two names. Loopback names no machine. */
function isSameMachine(a: Identity, b: Identity): boolean {
  if (a.host === b.host && a.host !== LOOPBACK) return true;
  if (a.address !== b.address) return false;
  return a.address !== LOOPBACK || a.host === LOOPBACK || b.host === LOOPBACK;
}
