import { describe, expect, test } from "vitest";
import { LOCK_KEY, lockDatabase } from "../../harness/app/guard/lock.ts";
import { claimingLines } from "../../harness/report/claims.ts";
import { openJournal } from "../../harness/stores/postgres/open-journal.ts";
import { MAX_ROWS } from "../../harness/stores/postgres/ownership/capacity.ts";
import { recoverJournal } from "../../harness/stores/postgres/restore/recover.ts";
import { describeLeftovers, mergeRestores } from "../../harness/stores/restores.ts";
import { UsageError } from "../../harness/support/errors.ts";
import { AUTHORSHIP_CASES } from "./authorship-cases.ts";
import { DELETION_CASES } from "./deletion-cases.ts";
import { MENTION_CASES } from "./mention-cases.ts";
import { PROOF_CASES } from "./proof-cases.ts";
import { DESIGN_CASES, OWNERSHIP_CASES, type SharedCase, STOCK, TEAM } from "./shared-cases.ts";
import { ACTOR, buy, CONFIG, createdBy, notesOf, openShared, SCHEMA, SIGN_UP } from "./shared-world.ts";
import { SIDE_EFFECT_CASES } from "./side-effect-cases.ts";
import { tally, targetOf, useDatabases } from "./support.ts";

const createDatabase = useDatabases();

/** The lists and links that the reasons suggest. */
function adviceIn(reasons: string[]) {
  const advice = {};
  for (const [, key, json] of reasons.join("\n").matchAll(/add `(\w+): ([[{].*)`/g)) {
    const value = JSON.parse(json);
    advice[key] = key === "links" ? value : [...new Set([...(advice[key] ?? []), ...value])].sort();
  }
  return advice;
}

async function play(example: SharedCase, plainOwner = true) {
  const { schema, config = CONFIG, writes, left = [], after = {}, advice, afterAdvice } = example;
  const world = await openShared(createDatabase, { schema, config, plainOwner });
  const inTurn = async (transactions: string[]) => {
    for (const text of transactions) await world.app.query(text);
  };
  for (const write of writes) {
    if (typeof write === "string") await world.serve(write);
    else if (write.http) await world.during(() => inTurn([write.post].flat()), ...notesOf(write.http));
    else if (write.post) await world.during(() => inTurn([write.post].flat()), write.sent);
    else if (write.get) await world.during(() => world.app.query(write.get), { writes: false });
    else if (write.meanwhile) await world.during(() => world.outsider.query(write.meanwhile));
    else if (write.stranger) await world.app.query(write.stranger);
    else if (write.run) await world.pool.query(write.run);
    else await world.outsider.query(write.outsider);
  }
  expect(await world.restore()).toEqual(left);
  if (!left.includes("users id=100")) expect(await world.lines("select id from users")).toEqual(["1"]);
  for (const [query, rows] of Object.entries(after)) expect(await world.lines(query), query).toEqual(rows);
  if (!advice) return;
  expect(adviceIn(world.reasons)).toEqual(advice);
  const counters = [...(config.counters ?? []), ...(advice.counters ?? [])];
  await play({ name: "", schema, writes, config: { ...config, ...advice, counters }, after: afterAdvice });
}

describe("as a superuser", () => {
  test.each(DESIGN_CASES)("$name", (example) => play(example, false));
});

describe("as a plain owner", () => {
  test.each([
    ...DESIGN_CASES,
    ...OWNERSHIP_CASES,
    ...SIDE_EFFECT_CASES,
    ...PROOF_CASES,
    ...MENTION_CASES,
    ...AUTHORSHIP_CASES,
    ...DELETION_CASES,
  ])("$name", (example) => play(example));
});

test("the row view shows only what the run owns, and a rewind is refused", async () => {
  const { journal, serve } = await openShared(createDatabase);
  const start = await journal.checkpoint();
  await serve(buy(1, 1, 1), SIGN_UP);
  const signedUp = await journal.position();
  expect(tally(await journal.changes({ from: start, rowLimit: 5 }))).toEqual(["users +1 ~0 -0"]);

  await serve(buy(100, 100, 2), buy(2, 1, 1));
  const changes = await journal.changes({ from: signedUp, rowLimit: 5 });
  expect(tally(changes)).toEqual(["lines +1 ~0 -0", "orders +1 ~0 -0", "products +0 ~1 -0"]);
  expect(changes[2]?.rows).toMatchObject([{ before: { stock: "49" }, after: { stock: "47" } }]);
  expect((await journal.commits(start)).map(({ tables }) => tables)).toEqual([
    ["users"],
    ["orders", "lines", "products"],
  ]);
  await expect(journal.rewind(start)).rejects.toThrow("cannot be rewound");
});

test("what others type during the run is handed over to be hidden, and the run's own words are not", async () => {
  const { journal, serve, during, app } = await openShared(createDatabase);
  const from = await journal.position();
  await serve(SIGN_UP, "insert into teams values (100, 100, 'made by the app')");
  const write = (team: number, body: string) => `insert into notes (team_id, body) values (${team}, '${body}')`;
  await during(() => app.query(`${write(100, "a private word")}; ${write(100, "as typed")}`), { values: ["as typed"] });
  await app.query(`${write(1, "not near the run")}; update teams set name = 'a remark of theirs' where id = 100`);
  await app.query("insert into users (id, name) values (2, 'Newcomer')");
  await journal.changes({ from, rowLimit: 5 });
  const texts = journal.takeOthersTexts().map(({ column, text }) => `${column}: ${text}`);
  expect(texts.sort()).toEqual([
    "body: a private word",
    "body: not near the run",
    "name: Newcomer",
    "name: a remark of theirs",
  ]);
});

test("the row view shows unproven writes that touch the run, and not the words of somebody who came between", async () => {
  const { journal, serve, app } = await openShared(createDatabase);
  await serve(SIGN_UP, "insert into teams values (100, 100)");
  const from = await journal.position();
  await serve("insert into notes (team_id, body) values (100, 'during')");
  await app.query("insert into notes (team_id, body) values (100, 'between')");
  await app.query("insert into notes (team_id, body) values (1, 'elsewhere')");
  const [notes] = await journal.changes({ from, rowLimit: 5 });
  expect(notes.rows.map(({ after }) => after.body)).toEqual(["during", "[redacted]"]);
  expect(await journal.commits(from)).toMatchObject([{ direct: false }, { direct: false }]);
});

test("a journal that release 0.1.0 left behind is undone by proof", async () => {
  const world = await openShared(createDatabase);
  await world.pool.query("insert into products (id) values (3)");
  await world.serve(SIGN_UP, buy(100, 100, 2), "insert into teams values (100, 100)", buy(1, 1, 1));
  await world.serve("insert into notes (team_id, body) values (100, 'whose?')");
  await world.pool.query(`alter table gauntlet.entries drop trace; alter table gauntlet.requests drop carried;
    update gauntlet.run set format = 1, settings = settings - 'parts'`);
  const { status, left } = await recoverJournal({ pool: world.pool, url: world.url, target: targetOf("shared") });
  expect([status, ...left.map(({ table }) => table).sort()]).toEqual(
    "owned lines notes orders products teams users".split(" "),
  );
  expect(await world.lines("select stock, (select count(*) from orders) from products where id = 1")).toEqual(["47 2"]);
  expect(await world.lines("select from products where id = 3")).toEqual([]);
});

test("a minute after a kill the journal stops, and the restore still keeps later work and puts counters right", async () => {
  const db = await createDatabase(SCHEMA, true);
  const [lock, target] = [await lockDatabase(db.url), targetOf("shared", CONFIG)];
  const journal = await openJournal({ ...db, target, lockKey: LOCK_KEY });
  await journal.adopt([ACTOR]);
  for (const text of [SIGN_UP, buy(100, 100, 2), TEAM, "insert into teams values (101, 100)"]) {
    const answered = await journal.noteRequest({ writes: true });
    await db.app.query(text);
    await answered(createdBy(text));
  }
  await lock.release();
  await db.app.query(buy(1, 1, 1));
  await db.app.query("select setval('gauntlet.abandoned', last_value - 61) from gauntlet.abandoned");

  const entries = await db.lines("select count(*) from gauntlet.entries");
  await db.app.query(`${buy(2, 1, 5)}; insert into notes (team_id, body) values (100, 'later');
    update teams set name = 'later' where id = 101`);
  expect(await db.lines("select count(*) from gauntlet.entries")).toEqual(entries);

  const { status, left } = await recoverJournal({ ...db, target });
  expect([status, ...left.map(({ key }) => key).sort()]).toEqual(["owned", "id=100", "id=100", "id=101"]);
  expect(await db.lines(`select (${STOCK}), (select array_agg(id order by id) from orders)::text`)).toEqual([
    "44 {1,2}",
  ]);
  expect(await db.lines("select body, name from notes, teams where teams.id = 101")).toEqual(["later later"]);
});

test("the config lines of all leftovers are gathered by key", async () => {
  const world = await openShared(createDatabase, { schema: "create table visits (user_id int)" });
  await world.serve(SIGN_UP, TEAM, "insert into notes (team_id) values (100)", "insert into visits values (100)");
  await world.serve("insert into notifications (user_id) values (100)", "insert into notes (team_id) values (100)");
  expect(claimingLines((await world.journal.restore()).left).sort()).toEqual([
    'links: { "visits.user_id": "users.id" }',
    'parts: ["notes", "notifications"]',
  ]);
});

test("database.parts names only tables and references", async () => {
  const world = await openShared(createDatabase, { config: { parts: ["public.notes", "lines.order_id"] } });
  await world.journal.restore();
  for (const part of ["note", "notes.body"]) {
    await expect(world.open(targetOf("shared", { parts: [part] }))).rejects.toThrow(UsageError);
  }
});

test("a leftover's secret key is hidden, in the reasons too, and after a crash", async () => {
  const [token, pin] = ["8161d198-2628-40cb-9dd8-4f4797b69659", "sesame"];
  const world = await openShared(createDatabase, {
    schema: `create table sessions (token text primary key, user_id int references users);
      create table doors (pin text primary key, user_id int references users);`,
  });
  await world.journal.restore();
  await (await world.open({ ...targetOf("shared", CONFIG), secretColumns: ["doors.pin"] })).adopt([ACTOR]);
  await world.app.query(
    `${SIGN_UP}; insert into sessions values ('${token}', 100); insert into doors values ('${pin}', 100)`,
  );
  await world.outsider.query("update sessions set user_id = 1");
  const restore = await recoverJournal({ pool: world.pool, url: world.url, target: targetOf("shared") });
  const printed = describeLeftovers(mergeRestores([restore]));
  expect(printed).toContain("doors pin=[redacted]: It was written together with sessions token=[redacted]");
  expect(printed).toContain("users id=100");
  expect(printed).not.toMatch(new RegExp(`${token}|${pin}`));
});

test("an actor whom an earlier run left behind stops the run, and a namesake does not", async () => {
  const world = await openShared(createDatabase);
  await world.serve(SIGN_UP);
  await world.journal.adopt([ACTOR]);
  await world.outsider.query(`update users set name = '${ACTOR.name}', email = upper(email) where id = 100`);
  expect(await world.restore()).toEqual(["users id=100"]);

  const journal = await world.open(targetOf("shared", { actors: ["users.name", "users.email"] }));
  await expect(journal.adopt([ACTOR])).rejects.toMatchObject({
    exitCode: 2,
    explanation: { seen: expect.stringContaining("users.email"), fix: expect.stringContaining("another seed") },
  });
  await journal.adopt([{ ...ACTOR, email: "other@example.test", username: "other" }]);
  expect(await journal.restore()).toEqual({ status: "owned", left: [] });
  expect(await world.lines("select id from users order by 1")).toEqual(["1", "100"]);
});

test("a table that Gauntlet may not read keeps what it could be pointing at", async () => {
  const world = await openShared(createDatabase, {
    schema: "create table hidden (team_id int references teams on delete cascade)",
  });
  await world.journal.restore();
  const admin = await world.connect(world.adminUrl);
  await admin.query("alter table hidden owner to current_user");
  const journal = await world.open(targetOf("shared", {}));
  expect(journal.limits).toEqual(["hidden is not watched: it belongs to another role."]);

  await world.pool.query("insert into teams values (100)");
  await admin.query("insert into hidden values (100)");
  expect((await journal.restore()).left).toMatchObject([{ table: "teams", key: "id=100" }]);
  expect((await admin.query("select * from hidden")).rowCount).toBe(1);
});

test("a note that commits while the restore waits for its team survives", async () => {
  const world = await openShared(createDatabase);
  await world.serve(SIGN_UP, "insert into teams values (100, 100)");
  await world.outsider.query("begin; insert into notes (team_id, author_id) values (100, 1)");
  const restoring = world.restore();
  await expect
    .poll(() => world.lines("select 1 from pg_locks where not granted"), { timeout: 60_000, interval: 5 })
    .not.toEqual([]);
  await world.outsider.query("commit");
  expect(await restoring).toEqual(["notes id=1", "teams id=100", "users id=100"]);
  expect(await world.lines("select author_id from notes")).toEqual(["1"]);
});

test("other people's traffic sees no error and loses no write, through install, kill and recovery", async () => {
  const world = await openShared(createDatabase, {
    schema: "alter table products drop constraint products_stock_check",
  });
  await world.journal.restore();
  let [running, orders] = [true, 1000];
  const traffic = [world.outsider, await world.connect()].map(async (client) => {
    while (running) await client.query(buy(++orders, 1, 1));
  });
  try {
    for (let run = 0; run < 2; run++) {
      const journal = await world.open(targetOf("shared", { actors: "users.email", counters: ["products.stock"] }));
      await journal.adopt([{ name: "Ada", username: "ada", email: "ada.quill@example.test", password: "" }]);
      await world.serve(SIGN_UP, buy(100, 100, 7), buy(101, 100, 2));
      // The config now says exclusive, and the run is still undone as the shared one that it was.
      const restore = await recoverJournal({ pool: world.pool, url: world.url, target: targetOf("exclusive") });
      expect(restore).toEqual({ status: "owned", left: [] });
    }
  } finally {
    running = false;
  }
  await Promise.all(traffic);
  const bought = orders - 1000;
  expect(await world.lines("select count(*), min(user_id), max(user_id) from orders")).toEqual([`${bought} 1 1`]);
  expect(await world.lines("select stock from products where id = 1")).toEqual([`${50 - bought}`]);
});

describe("a transaction that is too large to judge", () => {
  const flood = `insert into notes (team_id) select 100 from generate_series(0, ${MAX_ROWS})`;

  test("stops the run if it came during a request, and stays with what it points at", async () => {
    const { journal, serve, lines } = await openShared(createDatabase);
    const from = await journal.position();
    await serve(SIGN_UP, buy(100, 100, 2), TEAM, flood);
    await expect(journal.changes({ from, rowLimit: 1 })).rejects.toMatchObject({ exitCode: 2 });
    const { status, left } = await journal.restore();
    expect([status, ...left.map(({ table }) => table).sort()]).toEqual(["incomplete", "notes", "teams", "users"]);
    expect(await lines(`select count(*), (${STOCK}) from notes`)).toEqual([`${MAX_ROWS + 1} 50`]);
  });

  test("loses none of its edits, though later writes hide them", async () => {
    const world = await openShared(createDatabase, { schema: "create table logs (line text)" });
    const from = await world.journal.position();
    await world.serve(SIGN_UP, buy(100, 100, 2), TEAM);
    await world.outsider.query(`insert into logs select repeat('x', 2000000) from generate_series(0, ${MAX_ROWS / 1000});
      update teams set name = 'theirs'; update products set stock = stock + 10`);
    await world.outsider.query("update products set sold = 1");
    await world.serve("insert into orders values (101, 100); update teams set name = 'theirs!' where id = 100");
    expect(await world.journal.changes({ from, rowLimit: 1 })).not.toEqual([]);
    expect(await world.restore()).toEqual(expect.arrayContaining(["logs", "teams id=100"]));
    expect(await world.lines(STOCK)).toEqual(["60"]);
  });
});
