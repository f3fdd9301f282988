import { expect, onTestFinished, test } from "vitest";
import { appEnvironment } from "../../harness/app/environment.ts";
import { requireMarkedApp } from "../../harness/app/guard/mark.ts";
import { chooseExtensions } from "../../harness/stores/postgres/copy/extensions.ts";
import { readSource } from "../../harness/stores/postgres/copy/read-source.ts";
import { openJournal } from "../../harness/stores/postgres/open-journal.ts";
import { closePool, openPool, runSql } from "../../harness/stores/postgres/server/db.ts";
import { findBinariesFor } from "../../harness/stores/postgres/server/find-binaries.ts";
import { Refusal } from "../../harness/support/errors.ts";
import { copyOf, markedSource, postgres, targetFor } from "./source.ts";

const NOTES = `
  create schema "my app";
  create table "my app".notes (id serial primary key, tenant text, body text);
  insert into "my app".notes (tenant, body) values ('a', 'ours'), ('b', 'theirs');
  alter table "my app".notes enable row level security;
  create policy own on "my app".notes using (tenant = current_setting('app.tenant'));`;

function as(role: string, url: string) {
  return Object.assign(new URL(url), { username: encodeURIComponent(role), password: "secret-of-source" }).href;
}

test("a copy keeps roles, policies and settings, and has no journal, mark or way out", async () => {
  const source = await markedSource(NOTES);
  await runSql(
    source.adminUrl,
    `
    create extension citext; create extension dblink; create extension postgres_fdw;
    create server back foreign data wrapper postgres_fdw options (host '127.0.0.1', port '1');
    create user mapping for public server back options (password 'secret-of-source');
    create role writers; create role "the ""app""" login password 'secret-of-source' in role writers;
    create role reader login bypassrls password 'secret-of-source' in role pg_read_all_data;
    grant usage on schema "my app" to writers; grant select, insert on "my app".notes to writers;
    alter role "the ""app""" set search_path = "my app", public;
    alter role "the ""app""" set default_transaction_isolation = 'repeatable read';
    alter database ${source.name} set app.tenant = 'a';`,
  );
  const journal = await openJournal({ ...source, target: { ...targetFor(""), isolation: "shared", database: {} } });
  onTestFinished(() => journal.restore());

  const setup = `node -e 'new (require(${JSON.stringify(require.resolve("pg"))}).Pool)({ allowExitOnIdle: true }).query(process.argv[1])' 'create table "my app".added ()'`;
  const target = targetFor(as("reader", source.url), { role: 'the "app"', setup });
  const copy = await copyOf(target);

  const [seen] = await runSql(
    copy.logins.app,
    `
    select current_user as role, current_setting('transaction_isolation') as isolation, array(select body from notes) as bodies`,
  );
  expect(seen).toEqual({ role: 'the "app"', isolation: "repeatable read", bodies: ["ours"] });
  const { rows } = await copy.pool.query(`select
    (select count(*)::int from "my app".notes) as notes,
    array(select distinct tableowner::text from pg_tables where schemaname = 'my app') as owners,
    array(select extname::text from pg_extension order by 1) as extensions,
    (select count(*)::int from pg_tables where tablename = 'added') as added,
    (select count(*)::int from pg_user_mapping) + (select count(*)::int from pg_trigger where not tgisinternal)
      + (select count(*)::int from pg_namespace where nspname like 'gauntlet%')
      + (select count(*)::int from pg_shdescription where description like 'gauntlet%') as "leftOver"`);
  const extensions = ["citext", "plpgsql", "postgres_fdw"];
  expect(rows).toEqual([{ notes: 2, owners: [`${source.name}_owner`], extensions, added: 1, leftOver: 0 }]);

  const env = await appEnvironment({ ...target, app: { command: "true", env: { LIVE: source.url } } }, copy.logins.app);
  expect(env.LIVE).toBe(copy.logins.app);
});

test("a database that is not marked is not read, and a mark for copying lets no app write", async () => {
  const unmarked = await postgres.createDatabase();
  await expect(copyOf(targetFor(unmarked.url))).rejects.toThrow(Refusal);
  await expect(requireMarkedApp(await markedSource(""), { name: "live", app: {}, database: {} })).rejects.toThrow(
    Refusal,
  );
});

test("a role from which a policy hides rows is refused, and so is a role that the source lacks", async () => {
  const source = await markedSource(`${NOTES} alter table "my app".notes force row level security`);
  await expect(copyOf(targetFor(source.url))).rejects.toThrow(/"my app".notes.*BYPASSRLS/s);
  await expect(copyOf(targetFor(source.adminUrl, { role: "postgress" }))).rejects.toThrow(/"postgres"/);
});

test("an extension that is missing here is left out, unless an object needs it", async () => {
  const source = await markedSource("");
  await runSql(
    source.adminUrl,
    "create extension citext; create extension pg_stat_statements; create table t (a citext)",
  );
  const pool = openPool(source.adminUrl);
  const facts = await readSource({ pool, url: source.adminUrl }).finally(() => closePool(pool));
  const lacking = (missing: string) => {
    const extensions = facts.extensions.map((one) => (one.name === missing ? { ...one, name: "not_here" } : one));
    return chooseExtensions(postgres.url, { ...facts, extensions });
  };
  expect(await lacking("pg_stat_statements")).toEqual({ kept: ["citext", "plpgsql"], leftOut: ["not_here"] });
  await expect(lacking("citext")).rejects.toThrow(/column a of table t.*not_here/);
});

test("no installation is chosen that is older than the source", () => {
  expect([findBinariesFor(14, "postgres") !== undefined, findBinariesFor(99, "postgres")]).toEqual([true, undefined]);
});
