/** Which of a server's databases somebody other than Gauntlet used between two moments, from its statistics views. */
import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { APPLICATION_NAME } from "../../stores/postgres/server/db.ts";

/** Before version 15, counters pass through a collector, and are read from a file that may be half a second old. */
const COLLECTOR_LAG_MS = 700;

interface Server {
  isPooled: boolean;
  lagMs: number;
}

interface Usage {
  name: string;
  isOurs: boolean;
  /** Sessions ever begun, which counts those too that have already ended. */
  sessions: number;
  connections: number;
  /** In seconds, among the connections whose work this role may see. */
  lastActiveAt: number;
  /** Work may go unseen: another role's shows only in `commits`, and a pooler lends the app's backend to Gauntlet. */
  hasHidden: boolean;
  commits: number;
}

export interface ActivitySample {
  ours: Usage | undefined;
  others: Usage[];
  /** How long after some work the counters may still lack it. */
  lagMs: number;
}

export interface Activity {
  ours: boolean;
  others: string[];
}

export function activitySampler(pool: pg.Pool): () => Promise<ActivitySample> {
  let ownSessions = 0;
  let connectedAt = performance.now();
  pool.on("connect", () => {
    ownSessions++;
    connectedAt = performance.now();
  });
  let server: Server | undefined;
  return async () => {
    server ??= await readServer(pool);
    const { isPooled, lagMs } = server;
    // A session of Gauntlet's own that was counted late would pass for the app's.
    const waitMs = connectedAt + lagMs - performance.now();
    if (waitMs > 0) await sleep(waitMs);
    const { rows } = await pool.query<Usage>(
      `select d.datname as name, d.datname = current_database() as "isOurs", d.sessions::float8,
              d.xact_commit::float8 as commits, count(a.pid)::int as connections,
              count(a.pid) > count(a.backend_start) as "hasHidden",
              coalesce(extract(epoch from max(a.state_change)), 0)::float8 as "lastActiveAt"
       from pg_stat_database d
       left join pg_stat_activity a on a.datid = d.datid and a.application_name <> $1 and a.usesysid is not null
       where d.datname is not null
       group by d.datname, d.sessions, d.xact_commit`,
      [APPLICATION_NAME],
    );
    const ours = rows.find(({ isOurs }) => isOurs);
    return {
      ours: ours && { ...ours, sessions: ours.sessions - ownSessions, hasHidden: ours.hasHidden || isPooled },
      others: rows.filter(({ isOurs }) => !isOurs),
      lagMs,
    };
  };
}

async function readServer(pool: pg.Pool): Promise<Server> {
  const client = await pool.connect();
  try {
    const { rows } = await client.query(
      "select pg_backend_pid() as pid, current_setting('server_version_num')::int < 150000 as has_collector",
    );
    return {
      // A pooler greets each client with a process id of its own making.
      isPooled: "processID" in client && client.processID !== rows[0].pid,
      lagMs: rows[0].has_collector ? COLLECTOR_LAG_MS : 0,
    };
  } finally {
    client.release();
  }
}

export function activityBetween(before: ActivitySample, after: ActivitySample): Activity {
  const earlier = new Map(before.others.map((usage) => [usage.name, usage]));
  return {
    ours: wasUsed(before.ours, after.ours),
    others: after.others.filter((usage) => wasUsed(earlier.get(usage.name), usage)).map(({ name }) => name),
  };
}

function wasUsed(before: Usage | undefined, after: Usage | undefined): boolean {
  if (!before || !after) return false;
  // Our own database's commits include Gauntlet's, and so say nothing.
  if (after.hasHidden && !after.isOurs && after.commits > before.commits) return true;
  return after.sessions > before.sessions || after.lastActiveAt > before.lastActiveAt;
}
