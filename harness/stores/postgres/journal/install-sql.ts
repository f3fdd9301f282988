/** Runs the journal's SQL files so that what they make reaches neither another role nor a replica. */
import { sqlFile } from "./sql-file.ts";
import { PINNED_SETTINGS, type Queryable } from "./transaction.ts";

const IS_REPLICATED = `
  select where exists (select from pg_publication where puballtables)
    or exists (select from pg_replication_slots where database = current_database() and plugin <> 'pgoutput')`;

/** ALTER DEFAULT PRIVILEGES may have granted anything on each new object. Without the schema, none can be reached. */
const REVOKES = `
  select format('revoke all on %s gauntlet from %s cascade;', objects, who) as statement
  from (
    select nspowner as owner, nspacl as grants from pg_namespace where nspname = 'gauntlet'
    union select relowner, relacl from pg_class where relnamespace = 'gauntlet'::regnamespace
  ) made, aclexplode(grants), lateral (select case grantee when 0 then 'public' else grantee::regrole::text end as who) _,
    unnest(array['schema', 'all tables in schema', 'all sequences in schema']) objects
  where grantee <> owner group by 1`;

/** `literals` replace the file's `:name` placeholders, and must be quoted already. */
export async function installSql(
  client: Queryable,
  name: string,
  literals: Record<string, string> = {},
): Promise<void> {
  const values = { pinned: PINNED_SETTINGS.map((setting) => `set ${setting}`).join(" "), ...literals };
  let sql = sqlFile(name);
  for (const [key, value] of Object.entries(values)) sql = sql.replaceAll(`:${key}`, () => value);
  // A subscriber halts on a table that it lacks. Logical replication leaves out unlogged tables, and only those.
  if ((await client.query(IS_REPLICATED)).rowCount) sql = sql.replace(/^create table /gm, "create unlogged table ");
  await client.query(sql);
  const { rows } = await client.query(REVOKES);
  await client.query(rows.map((row) => row.statement).join(""));
}
