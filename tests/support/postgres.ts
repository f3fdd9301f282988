import { randomBytes } from "node:crypto";
import { closePool, openPool, runSql } from "../../harness/stores/postgres/server/db.ts";
import { findBinaries } from "../../harness/stores/postgres/server/find-binaries.ts";
import { startLocalCluster } from "../../harness/stores/postgres/server/local-cluster.ts";

export type TestPostgres = Awaited<ReturnType<typeof startTestPostgres>>;
export type TestDatabase = Awaited<ReturnType<TestPostgres["createDatabase"]>>;

/**
 * A throwaway cluster: start it in `beforeAll`, and `stop` it in `afterAll`. GAUNTLET_POSTGRES_BIN chooses the version.
 * It listens on 127.0.0.1 only, and every role needs a password.
 */
export async function startTestPostgres() {
  const binaries = findBinaries();
  if (!binaries) throw new Error("No Postgres is installed. `node scripts/setup.mjs` installs one.");
  const cluster = await startLocalCluster(binaries);
  const pools: ReturnType<typeof openPool>[] = [];

  /**
   * A fresh database, with `sql` run in it. With `plainOwner`, `url` and `pool` connect as a new role that owns the
   * database and has no other rights. `adminUrl` is always the superuser's way in. `stop` ends the pool.
   */
  async function createDatabase(options: { sql?: string; plainOwner?: boolean } = {}) {
    const name = `test_${randomBytes(5).toString("hex")}`;
    const adminUrl = new URL(`/${name}`, cluster.url);
    const url = new URL(adminUrl);
    if (options.plainOwner) {
      url.username = `${name}_owner`;
      url.password = randomBytes(12).toString("hex");
      await runSql(cluster.url, `create role ${url.username} login password '${url.password}'`);
    }
    await runSql(cluster.url, `create database ${name} owner ${url.username}`);
    if (options.sql) await runSql(url.href, options.sql);
    const pool = openPool(url.href);
    pools.push(pool);
    return { name, url: url.href, adminUrl: adminUrl.href, pool };
  }

  return {
    /** The superuser's connection to the `postgres` database. */
    url: cluster.url,
    /** The folder of psql, pg_dump and the rest. */
    bin: binaries.folder,
    createDatabase,
    async stop() {
      await Promise.all(pools.splice(0).map(closePool));
      await cluster.stop();
    },
  };
}
