import { expect, test } from "vitest";
import { recoverJournal } from "../../harness/stores/postgres/restore/recover.ts";
import { Refusal, UsageError } from "../../harness/support/errors.ts";
import { type Database, EXACT, targetOf, useDatabases } from "./support.ts";

const createDatabase = useDatabases();
const TABLE = "create table t (id serial primary key, note text)";

function recover({ pool, url }: Database) {
  return recoverJournal({ pool, url, target: targetOf("exclusive") });
}

test("an app whose role has rights on its own tables only can still write, and lastval is still its own", async () => {
  const db = await createDatabase(
    `${TABLE}; create role narrow; grant insert on t to narrow; grant usage on t_id_seq to narrow`,
  );
  const journal = await db.open();
  await db.app.query("set role narrow; insert into t default values");
  expect(await db.lines("select lastval()")).toEqual(["1"]);
  expect(await journal.restore()).toEqual(EXACT);
});

test("a publication of all tables gets none of the journal's, and a journal that a crash emptied is reported", async () => {
  const db = await createDatabase(`${TABLE}; create publication everything for all tables`);
  const journal = await db.open(targetOf("exclusive"));
  expect(await db.lines("select schemaname, tablename from pg_publication_tables")).toEqual(["public t"]);
  await db.app.query("insert into t default values");
  await journal.rewind(await journal.checkpoint());
  expect(await journal.restore()).toEqual(EXACT);

  await db.open(targetOf("exclusive"));
  await db.app.query("truncate gauntlet.run, gauntlet.relations, gauntlet.entries");
  expect([(await recover(db))?.status, await recover(db)]).toEqual(["incomplete", null]);
});

test("default privileges give no other role a way into the journal", async () => {
  const grants = ["schemas", "tables", "sequences"].map(
    (kind) => `alter default privileges grant all on ${kind} to public, "a reader"`,
  );
  const db = await createDatabase(`${TABLE}; create role "a reader"; ${grants.join(";")}`);
  await db.open(targetOf("shared"));
  const open = `select relname from pg_class where relnamespace = 'gauntlet'::regnamespace
    and (has_table_privilege('a reader', oid, 'select, insert, update, delete') or has_schema_privilege('a reader', relnamespace, 'usage'))`;
  expect(await db.lines(open)).toEqual([]);
});

test("a restore that the database refuses keeps the journal, and works once the obstacle has gone", async () => {
  const db = await createDatabase(`${TABLE}; insert into t default values`, true);
  const before = await db.dump({ whole: false });
  const journal = await db.open(targetOf("exclusive"));
  await db.app.query("insert into t default values; revoke delete on t from current_user");
  await expect(journal.restore()).rejects.toMatchObject({ code: "42501" });
  await db.app.query("grant delete on t to current_user");
  expect(await recover(db)).toEqual(EXACT);
  expect(await db.dump({ whole: false })).toEqual(before);
});

test("a key WITHOUT OVERLAPS is restored", async ({ skip }) => {
  const db = await createDatabase("");
  skip(Number(await db.lines("show server_version_num")) < 180_000, "Postgres has these from version 18");
  await db.app.query(`create extension btree_gist;
    create table stays (room int, nights daterange, guest text, primary key (room, nights without overlaps));
    insert into stays values (1, '[2030-01-01,2030-01-05)', 'old')`);
  const journal = await db.open(targetOf("exclusive"));
  await db.app.query("update stays set guest = 'new'; insert into stays values (1, '[2030-02-01,2030-02-05)', 'new')");
  expect(await journal.restore()).toEqual(EXACT);
  expect(await db.lines("select guest from stays")).toEqual(["old"]);
});

test.each(["exclusive", "shared"] as const)(
  "no setting outlives a transaction on %s connections",
  async (isolation) => {
    const db = await createDatabase(TABLE);
    const journal = await db.open(targetOf(isolation));
    const start = await journal.checkpoint();
    await db.pool.query("insert into t default values");
    if (isolation === "exclusive") await journal.rewind(start);
    await journal.restore();
    const clients = await Promise.all(Array.from({ length: db.pool.totalCount }, () => db.pool.connect()));
    for (const client of [...clients, db.app]) {
      expect((await client.query("select name from pg_settings where source = 'session'")).rows).toEqual([]);
    }
    for (const client of clients) client.release();
  },
);

test("an extension's table that the role does not own is listed, and a change to it is named", async () => {
  const db = await createDatabase(TABLE, true);
  const admin = await db.connect(db.adminUrl);
  await admin.query(
    "create table spatial (id int); grant all on spatial to public; alter extension plpgsql add table spatial",
  );
  const journal = await db.open();
  expect(journal.limits).toEqual(["spatial is not watched: it belongs to the extension plpgsql."]);
  await db.app.query("insert into spatial values (1)");
  expect(await journal.restore()).toMatchObject({ status: "incomplete", left: [{ table: "spatial" }] });
});

test("a misspelt column or a counter of text stops the run before anything is installed", async () => {
  const db = await createDatabase(TABLE);
  const opening = db.open(targetOf("shared", { actors: "t.nose" }));
  await expect(opening).rejects.toThrow(UsageError);
  await expect(opening).rejects.toThrow('Did you mean "t.note"?');
  await expect(db.open(targetOf("shared", { counters: ["t.note"] }))).rejects.toThrow("whose type is text");
  expect(await recover(db)).toBeNull();
});

test("somebody else's schema named gauntlet is never dropped", async () => {
  const db = await createDatabase("create schema gauntlet; create table gauntlet.run (id int)");
  await expect(db.open()).rejects.toThrow(Refusal);
  await expect(recover(db)).rejects.toThrow(Refusal);
  expect(await db.lines("select count(*) from gauntlet.run")).toEqual(["0"]);
});

test("an earlier run's journal is not overwritten, and a newer format is refused", async () => {
  const db = await createDatabase(TABLE);
  await db.open();
  await expect(db.open()).rejects.toThrow("gauntlet restore");
  await db.app.query("update gauntlet.run set format = 99");
  await expect(recover(db)).rejects.toThrow("format 99");
});

test.each(["exclusive", "shared"] as const)("a forgotten %s journal stops growing, and says so", async (isolation) => {
  const db = await createDatabase(TABLE);
  await db.open(targetOf(isolation));
  await db.app.query("update gauntlet.run set limit_bytes = 1");
  for (let turn = 0; turn < 3; turn++)
    await db.app.query("insert into t (note) select 'x' from generate_series(1, 100)");
  expect(await db.lines("select count(*) from gauntlet.entries")).toEqual(["100"]);
  expect((await recover(db))?.status).toBe("incomplete");
  expect(await db.lines("select count(*) from t")).toEqual(["300"]);
});

test("while an open transaction holds a table, installing gives way to other writers", async () => {
  const db = await createDatabase(TABLE);
  const holder = await db.connect();
  await holder.query("begin; insert into t default values");
  const opening = db.open(targetOf("shared"));
  await expect
    .poll(() => db.lines("select 1 from pg_locks where not granted"), { timeout: 60_000, interval: 5 })
    .not.toEqual([]);
  // This would wait for ever behind a lock request that did not give up.
  await db.app.query("insert into t default values");
  await holder.query("commit");
  expect(await (await opening).restore()).toEqual({ status: "owned", left: [] });
  expect(await db.lines("select count(*) from t")).toEqual(["2"]);
});

test("a role that owns no table is stopped before the journey", async () => {
  const db = await createDatabase("", true);
  await (await db.connect(db.adminUrl)).query(TABLE);
  await expect(db.open()).rejects.toThrow("owns none");
});
