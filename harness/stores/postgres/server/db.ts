/** Gauntlet's own connections. Rows arrive as `pg` gives them, except that dates and times stay text. */
import pg from "pg";
import { toClientConfig } from "pg-connection-string";
import { isLoopback } from "../../../support/process/ports.ts";
import { within } from "../../../support/process/within.ts";
import { parseDatabaseUrl } from "./database-url.ts";

/** How Gauntlet's connections show in `pg_stat_activity`. */
export const APPLICATION_NAME = "gauntlet";
const CONNECT_TIMEOUT_MS = 30_000;
const POOL_SIZE = 10;
const POOL_END_MS = 1000;

const { DATE, TIME, TIMETZ, TIMESTAMP, TIMESTAMPTZ, INTERVAL } = pg.types.builtins;
const TIME_OIDS = new Set<number>([DATE, TIME, TIMETZ, TIMESTAMP, TIMESTAMPTZ, INTERVAL]);
const TIME_ARRAY_OIDS = new Set([1182, 1183, 1270, 1115, 1185, 1187]);
const TEXT_ARRAY_OID: number = 1009;

/** A JavaScript Date drops microseconds and depends on the machine's time zone. */
export const rowTypes: pg.CustomTypesConfig = {
  getTypeParser(oid: number, format?: "text" | "binary") {
    if (TIME_OIDS.has(oid)) return (text: string): string => text;
    return pg.types.getTypeParser(TIME_ARRAY_OIDS.has(oid) ? TEXT_ARRAY_OID : oid, format);
  },
};

function settingsFor(url: string): pg.ClientConfig {
  const settings = toClientConfig(parseDatabaseUrl(url));
  return {
    // An inherited PGSSLMODE or PGSSLNEGOTIATION is meant for some remote server, and a throwaway has no TLS.
    ...(isLoopback(settings.host ?? "") && { ssl: false, sslnegotiation: "postgres" }),
    ...settings,
    types: rowTypes,
    application_name: APPLICATION_NAME,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
  };
}

/** A lost connection also fails the query that needs it. Unheard, the event would end the process before the restore. */
function leaveErrorToQuery(): void {}

const poolClients = new WeakMap<pg.Pool, Set<pg.PoolClient>>();

export function openPool(url: string, size: number = POOL_SIZE): pg.Pool {
  const pool = new pg.Pool({ ...settingsFor(url), max: size });
  const clients = new Set<pg.PoolClient>();
  poolClients.set(pool, clients);
  pool.on("error", leaveErrorToQuery);
  pool.on("connect", (client) => clients.add(client.on("error", leaveErrorToQuery)));
  pool.on("remove", (client) => clients.delete(client));
  return pool;
}

/** `pool.end()` alone waits for ever on a client that an interrupted step never gave back. */
export async function closePool(pool: pg.Pool): Promise<void> {
  if (!pool.ending) await within(POOL_END_MS, pool.end());
  for (const client of poolClients.get(pool) ?? []) if (client instanceof pg.Client) client.connection.stream.destroy();
}

export async function connect(url: string): Promise<pg.Client> {
  const client = new pg.Client(settingsFor(url));
  client.on("error", leaveErrorToQuery);
  await client.connect();
  return client;
}

/** Runs SQL on a connection of its own. */
export async function runSql<Row extends pg.QueryResultRow>(url: string, sql: string): Promise<Row[]> {
  const client = await connect(url);
  try {
    return (await client.query<Row>(sql)).rows;
  } finally {
    await client.end();
  }
}
