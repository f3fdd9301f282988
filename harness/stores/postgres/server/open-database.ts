/** A target's database: a throwaway that is empty, loaded or copied, or an existing one, to which this never writes. */
import { resolve } from "node:path";
import type pg from "pg";
import type { Target } from "../../../project/target.ts";
import { messageOf, RigFault } from "../../../support/errors.ts";
import { openOrUndo, type Teardown } from "../../../support/process/teardown.ts";
import { type CopyOptions, makeCopy } from "../copy/make-copy.ts";
import type { Source } from "../copy/read-source.ts";
import type { Logins } from "../copy/roles.ts";
import type { Cluster } from "./cluster.ts";
import { startContainerCluster } from "./container-cluster.ts";
import { describeDatabase, existingDatabaseUrl } from "./database-url.ts";
import { closePool, openPool, runSql } from "./db.ts";
import { findBinaries, OLDEST_MAJOR } from "./find-binaries.ts";
import { createDatabase } from "./load-dump.ts";
import { startLocalCluster } from "./local-cluster.ts";
import { acceptThrowawayOnly } from "./throwaway-only.ts";

export interface Database {
  readonly url: string;
  readonly pool: pg.Pool;
  /** Only on a copy. Elsewhere the app and `database.setup` use `url`. */
  readonly logins?: Logins;
  close(): Promise<void>;
}

export type OpenOptions = CopyOptions;

/** With `source`, the throwaway is a copy of it. */
export function reachDatabase(target: Target, options: OpenOptions = {}, source?: Source): Promise<Database> {
  return openOrUndo(async (teardown) => {
    const reach = target.isolation === "throwaway" ? makeThrowaway : reachExisting;
    const copy = source && (await makeCopy(target, source, options, teardown));
    const url = copy?.url ?? (await reach(target, options, teardown));
    const pool = openPool(url);
    teardown.add(() => closePool(pool));
    await requireSupportedServer(pool, url);
    options.signal?.throwIfAborted();
    return { url, pool, logins: copy?.logins, close: () => teardown.close() };
  });
}

async function makeThrowaway(target: Target, { progress, signal }: OpenOptions, teardown: Teardown): Promise<string> {
  const { dump, image } = target.database;
  progress?.("Starting a throwaway Postgres");
  const cluster = await startCluster(image, signal);
  teardown.add(cluster.stop);
  await acceptThrowawayOnly(cluster.url);

  if (dump) progress?.(`Loading ${dump}`);
  const name = await createDatabase(cluster, dump && resolve(target.root, dump));
  return new URL(`/${name}`, cluster.url).href;
}

/** psql goes on without TLS where the URL only prefers it. `pg` gives up, so that is settled here, once. */
async function reachExisting(target: Target, { progress }: OpenOptions): Promise<string> {
  const url = existingDatabaseUrl(target);
  progress?.(`Connecting to ${describeDatabase(url)}`);
  const withoutTls = url.replace(/([?&]sslmode=)(prefer|allow)\b/, "$1disable");
  if (withoutTls === url) return url;
  const withTls = url.replace(/([?&]sslmode=)allow\b/, "$1prefer");
  return runSql(withTls, "select").then(
    () => withTls,
    (error: unknown) => (messageOf(error).includes("does not support SSL") ? withoutTls : withTls),
  );
}

function startCluster(image: string | undefined, signal?: AbortSignal): Promise<Cluster> {
  const binaries = image ? undefined : findBinaries();
  return binaries ? startLocalCluster(binaries, signal) : startContainerCluster(image);
}

async function requireSupportedServer(pool: pg.Pool, url: string): Promise<void> {
  const { rows } = await pool
    .query<{ major: number }>("select current_setting('server_version_num')::int / 10000 as major")
    .catch((cause: unknown) => {
      const seen = `Could not connect to ${describeDatabase(url)}: ${messageOf(cause)}.`;
      const fix = "Check that the server is up, and that its URL has the right user, password and sslmode.";
      throw new RigFault({ seen, fix }, { cause });
    });
  const major = rows[0]?.major ?? 0;
  if (major >= OLDEST_MAJOR) return;
  throw new RigFault({
    seen: `${describeDatabase(url)} runs Postgres ${major}.`,
    fix: `Use Postgres ${OLDEST_MAJOR} or later, or sweep a throwaway that starts from a dump of it.`,
  });
}
