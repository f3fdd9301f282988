import { readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { readIdentity } from "../../harness/app/guard/identity.ts";
import { LOCK_KEY, lockDatabase } from "../../harness/app/guard/lock.ts";
import { readMarking } from "../../harness/app/guard/mark.ts";
import { doubtsAboutRestore } from "../../harness/findings/exit-code.ts";
import { OtherWriter } from "../../harness/stores/postgres/exclusive/other-work.ts";
import { Witness } from "../../harness/stores/postgres/exclusive/witness.ts";
import { openJournal } from "../../harness/stores/postgres/open-journal.ts";
import { MAX_ROWS } from "../../harness/stores/postgres/ownership/capacity.ts";
import { recoverJournal } from "../../harness/stores/postgres/restore/recover.ts";
import { notesOf } from "./shared-world.ts";
import { type Database, EXACT, tally, targetOf, useDatabases } from "./support.ts";

const createDatabase = useDatabases();
const SCHEMA = `
  create table users (id serial primary key, email text unique);
  create table posts (id serial primary key, author int references users on delete cascade, body text);
  create table tags (name text, shown boolean);
  create table goods (id int primary key, name text, stock int, sold int default 0);
  insert into goods values (1, 'cup', 40);
  insert into users (email) values ('old@example.com');
  insert into posts (author, body) values (1, 'first'), (1, 'second'), (1, 'third')`;
const ACTOR = { name: "Ada Lane", email: "ada.lane@example.com", username: "ada", password: "" };
const SIGN_UP = `insert into users (email) values ('${ACTOR.email}')`;

/** An exclusive run whose app passes the SQL proxy, or with `proxied` off is a running app named `web`. */
async function startRun({ proxied = true, writers = [] as string[] } = {}) {
  const db = await createDatabase(SCHEMA, true);
  const [lock, witness] = [await lockDatabase(db.url), await Witness.open(db.url)];
  onTestFinished(lock.release);
  const target = targetOf("exclusive", { writers });
  const journal = await openJournal({ ...db, target, witness, lockKey: LOCK_KEY });
  const connect = (parameters) => db.connect(`${db.url}?${new URLSearchParams(parameters)}`);
  const web = await connect(proxied ? { options: witness.connecting("app") } : { application_name: "web" });
  const psql = await connect({ application_name: "psql" });
  return {
    db,
    journal,
    connect,
    start: await journal.checkpoint(),
    app: (sql: string) =>
      web.query(sql).then((done) => proxied && witness.ran(sql, { command: done.command, rows: done.rowCount })),
    team: (sql: string) => psql.query(sql),
    kill: lock.release,
    recover: () => recoverJournal({ pool: db.pool, target }),
  };
}

const named = (restore) => restore.left.map(({ table, key }) => `${table} ${key}`.trim()).sort();
const posts = (db: Database) => db.lines("select body from posts order by id");

describe("after a kill", () => {
  test("the run's rows go back, later work stays, and the journal has stopped growing", async () => {
    const { db, journal, start, app, team, kill, recover } = await startRun();
    await app(`${SIGN_UP}; update posts set body = 'run' where id = 1; insert into tags values ('run', true)`);
    const signedUp = await journal.checkpoint();
    await journal.rewind(start);
    await journal.rewind(signedUp);
    await app("delete from posts where id = 2");
    await kill();

    const entries = await db.lines("select count(*) from gauntlet.entries");
    await team(`insert into posts (body) values ('team'); update posts set body = 'edited' where id = 3;
      insert into tags values ('run', true); alter table posts add pinned boolean not null default false;
      create table invoices as select 7 as cents`);
    expect(await db.lines("select count(*) from gauntlet.entries")).toEqual(entries);

    const restore = await recover();
    expect([restore.status, named(restore)]).toEqual(["owned", ["invoices", "posts"]]);
    expect(await posts(db)).toEqual(["first", "second", "edited", "team"]);
    expect(await db.lines("select count(*), (select count(*) from tags), (table invoices) from users")).toEqual([
      "1 1 7",
    ]);
    expect(await db.lines("insert into posts default values returning id")).toEqual(["5"]);
    expect(await recover()).toBeNull();
  });

  test.each([
    ["a row that points at one", "insert into posts (author) values (2)", ["users id=2"]],
    ["an edit", "update posts set body = 'ours now' where id = 4", ["posts id=4", "users id=2"]],
    [
      "a new column's value",
      "alter table users add vip int; update users set vip = 1 where id = 2",
      ["users", "users id=2"],
    ],
    [
      "a new table that cascades",
      "create table likes (p int references posts on delete cascade); insert into likes values (4)",
      ["likes", "posts id=4", "users id=2"],
    ],
    ["a reference with no foreign key", "create table visits as select 2 as user_id", ["users id=2", "visits"]],
    ["a unique value that the run had freed", "insert into users (email) values ('old@example.com')", ["users id=1"]],
  ])("later work that builds on the run's rows keeps them, and they are listed: %s", async (_, work, kept) => {
    const { db, app, team, kill, recover } = await startRun();
    await app(`${SIGN_UP}; insert into posts (author, body) values (2, 'run'); insert into tags values ('run');
      update users set email = 'renamed@example.com' where id = 1`);
    await kill();
    await team(work);
    const rows = () => db.lines("select 'users id=' || id from users union all select 'posts id=' || id from posts");
    const gone = ["users id=2", "posts id=4"].filter((row) => !kept.includes(row));
    const expected = (await rows()).filter((row) => !gone.includes(row)).sort();
    expect(named(await recover())).toEqual(kept);
    expect([(await rows()).sort(), await db.lines("table tags")]).toEqual([expected, []]);
  });

  test.each([
    ["another column", "update goods set name = 'mug'", "mug 40 0", undefined],
    ["the same number", "update goods set stock = stock + 10", "cup 47 0", "The run moved stock by -3"],
  ])("stock that the run took from a row in which others then changed %s", async (_, work, row, reason) => {
    const { db, app, team, kill, recover } = await startRun();
    await app("update goods set stock = stock - 1, sold = sold + 1");
    await app("update goods set stock = stock - 2");
    await kill();
    await team(work);
    const { left } = await recover();
    expect(await db.lines("select name, stock, sold from goods")).toEqual([row]);
    expect(left.map(({ reason }) => reason.split(",")[0])).toEqual(reason ? [reason] : []);
  });

  test.each([
    ["nothing", "select", []],
    ["other rows", "insert into tags values ('team')", []],
    ["rows in the run's table", "insert into drafts values (9)", ["drafts", "drafts", "posts"]],
    ["values in the run's column", "update posts set draft = 9", ["drafts", "drafts", "posts"]],
  ])("the run's changes to the schema go unless they hold later work: %s", async (_, work, kept) => {
    const { db, journal, app, team, kill, recover } = await startRun();
    await app(
      "create table drafts (id serial primary key); insert into drafts default values; alter table posts add draft int",
    );
    await journal.checkpoint();
    await kill();
    await team(work);
    const restore = await recover();
    expect(restore.left.map(({ table }) => table.replace("_id_seq", "")).sort()).toEqual(kept);
    expect(await db.lines("select count(*) from pg_attribute where attname = 'draft'")).toEqual([
      kept.length ? "1" : "0",
    ]);
    if (kept.length > 0)
      expect(await db.lines("select id from drafts union select draft from posts where draft > 0")).toEqual(["9"]);
  });

  test("a running app's sign-up goes back, though the run died before its answer came", async () => {
    const { journal, app, kill, recover } = await startRun({ proxied: false });
    await journal.adopt([ACTOR]);
    await app(SIGN_UP);
    await kill();
    expect(await recover()).toEqual(EXACT);
  });

  test("what a running app writes after the last heartbeat stays, though the lost machine still holds the lock", async () => {
    const { db, journal, app, recover } = await startRun({ proxied: false });
    await journal.adopt([ACTOR]);
    await app(`${SIGN_UP}; insert into posts (body) values ('later')`);
    await journal.commits(await journal.position());
    await db.app.query("update gauntlet.entries set at = at + interval '1 min' where after ~ 'later'");
    await recover();
    expect([await posts(db), await db.lines("select count(*) from users")]).toEqual([
      ["first", "second", "third", "later"],
      ["1"],
    ]);
  });
});

describe("another writer", () => {
  test("stops the rewinds, is named, is not credited to the run, and keeps its rows", async () => {
    const { db, journal, start, app, team } = await startRun();
    await app(`${SIGN_UP}; update posts set body = 'run' where id = 1`);
    await team("insert into posts (body) values ('team'); delete from posts where id = 2");
    expect(tally(await journal.changes({ from: start, rowLimit: 5 }))).toEqual(["posts +0 ~1 -0", "users +1 ~0 -0"]);
    expect(await journal.commits(start)).toHaveLength(1);

    const fault = await journal.rewind(start).catch((error) => error);
    expect(fault).toBeInstanceOf(OtherWriter);
    expect(fault.work.writes).toEqual([
      { table: "posts", writer: { role: `${db.name}_owner`, address: "127.0.0.1", program: "psql" } },
    ]);
    expect(await journal.restore()).toMatchObject({
      status: "owned",
      left: [{ table: "posts", reason: expect.stringContaining("psql") }],
    });
    expect([await posts(db), await db.lines("select count(*) from users")]).toEqual([
      ["first", "third", "team"],
      ["1"],
    ]);
  });

  test("keeps its table and its column, while the app's own table goes", async () => {
    const { db, journal, start, app, team } = await startRun();
    await app("create table if not exists posts (); create table drafts (id serial primary key)");
    await journal.rewind(start);
    await app("create table drafts (id serial primary key)");
    await team("create table invoices as select 7 as cents; alter table posts add tag text default 'keep'");
    await expect(journal.rewind(start)).rejects.toThrow(OtherWriter);
    expect(named(await journal.restore())).toEqual(["invoices", "posts"]);
    expect(await db.lines("select distinct cents, tag, to_regclass('drafts') is null from invoices, posts")).toEqual([
      "7 keep true",
    ]);
  });

  test.each([
    ["nothing", "select", null],
    ["a row", "insert into drafts values (9)", ["1", "2", "3", "9"]],
    ["an edit", "update drafts set id = 9 where id = 1", ["2", "3", "9"]],
  ])("keeps what it wrote to the app's new table before that was watched: %s", async (_, work, kept) => {
    const { db, journal, app, team } = await startRun();
    await app("create table drafts (id int primary key)");
    await app("insert into drafts values (1), (2)");
    await app("insert into public.drafts values (3)");
    await team(work);
    await journal.checkpoint();
    const restore = await journal.restore();
    expect([restore.status, doubtsAboutRestore("exclusive", restore).length]).toEqual(
      kept ? ["owned", 1] : ["exact", 0],
    );
    expect(await db.lines("select id from drafts order by 1").catch(() => null)).toEqual(kept);
  });

  test("is told from a running app by the actor's email, even when it writes first and in the same request", async () => {
    const { db, journal, app, team } = await startRun({ proxied: false });
    await journal.adopt([ACTOR]);
    const answered = await journal.noteRequest({ writes: true });
    await team("insert into posts (body) values ('team')");
    await app(SIGN_UP);
    await answered();
    await team(`insert into tags values ('${ACTOR.email}')`);
    expect(named(await journal.restore())).toEqual(["posts", "tags"]);
    expect(
      await db.lines("select count(*), (select count(*) from posts), (select count(*) from tags) from users"),
    ).toEqual(["1 4 1"]);
  });

  const TOKEN = "k3J9xQ2mV7pL4wZ8nB5t";
  test.each([
    ["the time of its writes", "team", { path: "/posts" }, false],
    ["the words of a search", "blue teapot", { path: "/search", body: { q: "blue teapot" } }, false],
    ["the id of a row in another table", "team", { path: "/jobs", status: 201, json: { id: 4 } }, false],
    ["a refused request", "well done", { path: "/posts", body: { body: "well done" }, status: 422 }, false],
    ["the run's wording", "well done", { path: "/write", body: { body: "well done" } }, true],
    ["the answer's cookie", TOKEN, { path: "/login", cookie: `sid=${TOKEN}` }, true],
  ])("who alone writes during the run's requests, with %s for evidence", async (_, body, http, isApp) => {
    const { db, journal, team } = await startRun({ proxied: false });
    const [note, answer] = notesOf(http);
    for (const _request of [1, 2]) {
      const answered = await journal.noteRequest(note);
      await team(`insert into posts (body) values ('${body}')`);
      await answered(answer);
    }
    const { left } = await journal.restore();
    expect((await posts(db)).slice(3)).toEqual(isApp ? [] : [body, body]);
    expect(left.map(({ reason }) => /`(.*)`/.exec(reason)?.[1])).toEqual(isApp ? [] : ['writers: ["psql"]']);
  });

  test("keeps everything when the run's rows are too many to hold", async () => {
    const { db, journal, app, team } = await startRun();
    await app(`insert into tags select 'run', true from generate_series(0, ${2 * MAX_ROWS})`);
    await team("insert into posts (body) values ('team')");
    const restore = await journal.restore();
    expect([restore.status, named(restore)]).toEqual(["incomplete", ["posts", "tags"]]);
    expect(await posts(db)).toContain("team");
  });

  test("is not a running app that only answers requests, a table made with its rows, or a listed worker", async () => {
    const { journal, start, app, connect } = await startRun({ proxied: false, writers: ["sidekiq *"] });
    const [note, answer] = notesOf({ path: "/posts", json: { id: 4 } });
    const answered = await journal.noteRequest(note);
    await app("insert into posts (body) values ('run'); create table drafts (id serial primary key)");
    await answered(answer);
    await (await connect({ application_name: "sidekiq 7 [1 of 5 busy]" })).query("delete from posts");
    await journal.rewind(start);
    expect(await journal.restore()).toEqual(EXACT);
  });
});

test("the mark and the killed run's journal that release 0.1.0 stored still work, and later work stays", async () => {
  const stored = (name: string) => readFileSync(new URL(`./stored/0.1.0/${name}`, import.meta.url), "utf8");
  const db = await createDatabase(stored("killed-exclusive-run.sql"));
  // A loaded dump has new oids and transaction ids, and its server has other connections and another clock.
  await db.app.query(`update gauntlet.relations set record = record || jsonb_build_object('oid', target::oid::text,
      'seal', (select string_agg(xmin::text, ',' order by tgname) from pg_trigger where tgrelid = target))
    from (select id as own, (record ->> 'sqlName')::regclass as target from gauntlet.relations) _ where own = id`);
  await db.app.query(`update gauntlet.entries set connection = -connection,
    at = now() - interval '1 hour' + (at - (select max(at) from gauntlet.entries))`);
  const identity = await readIdentity(db.pool, db.url);
  const mark = stored("mark.txt").replace(/"database":\{.*?\}/, (old) => {
    const fields = Object.keys(JSON.parse(`{${old}}`).database).map((key) => [key, identity[key]]);
    return `"database":${JSON.stringify(Object.fromEntries(fields))}`;
  });
  await db.app.query(`comment on database ${db.name} is $$${mark.trim()}$$`);
  expect(await readMarking(db)).toEqual({ state: "marked", apps: ["this machine"] });

  await db.app.query(`insert into notes (body) values ('team'); update notes set body = 'edited' where id = 1;
    alter table notes add tag text; create table invoices as select 7 as cents`);
  const target = { ...targetOf("exclusive"), app: { command: "node server.mjs" } };
  expect((await recoverJournal({ pool: db.pool, target }))?.status).toBe("owned");
  expect(await db.lines("select body, cents, tag from notes, invoices order by id")).toEqual(["edited 7 ", "team 7 "]);
  expect(await db.lines("select count(*), to_regnamespace('gauntlet') is null from users")).toEqual(["0 true"]);
});
