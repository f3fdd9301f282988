/**
 * A setting that only a throwaway accepts. Postgres checks a client's settings as it logs in, so a client that carries
 * this one is turned away by every other server. It names a copy of the server's default text search configuration,
 * kept in pg_catalog, where neither a dump nor a `drop schema` finds it.
 */
import { runSql } from "./db.ts";

const NAME = "gauntlet_sandbox_only";

export const THROWAWAY_ONLY = { name: NAME, setting: `default_text_search_config=pg_catalog.${NAME}` } as const;

const CREATE = `do $$ begin
  execute format('create text search configuration pg_catalog.${NAME} (copy = %s)', get_current_ts_config());
end $$`;

/** Call it on a new cluster. Every database that is made afterwards copies one of the templates. */
export async function acceptThrowawayOnly(clusterUrl: string): Promise<void> {
  await runSql(clusterUrl, `${CREATE}; alter database template0 allow_connections true`);
  await Promise.all(["template0", "template1"].map((name) => runSql(new URL(`/${name}`, clusterUrl).href, CREATE)));
  await runSql(clusterUrl, "alter database template0 allow_connections false");
}
