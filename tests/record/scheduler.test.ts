import { Socket } from "node:net";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import pg from "pg";
import postgres from "postgres";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { storedSchedule } from "../../harness/findings/repro/stored-schedule.ts";
import { now } from "../../harness/model/clock.ts";
import { committingStatements, pointBefore, shapeOf } from "../../harness/record/sql/hold-point.ts";
import { chooseScheduler } from "../../harness/trials/schedule/choose-scheduler.ts";
import { jobBeforeCommit, requestDuringJob, untilJobIsQuiet } from "../../harness/trials/schedule/job-schedules.ts";
import { nameWindow } from "../../harness/trials/schedule/window.ts";
import { startTestPostgres, type TestDatabase, type TestPostgres } from "../support/postgres.ts";
import { observed, until } from "./observed.ts";

const READ = "select n from stock where id = $1";
const WRITE = "update stock set n = $1 where id = $2";
const { signal } = new AbortController();
let cluster: TestPostgres;
let database: TestDatabase;

beforeAll(async () => {
  cluster = await startTestPostgres();
  database = await cluster.createDatabase({
    sql: "create table stock (id int primary key, n int); create table names (name text); create table beats (n int)",
  });
});
afterAll(() => cluster.stop());

const rewind = () => database.pool.query("delete from names; delete from stock; insert into stock values (1, 10)");
const stock = async () => (await database.pool.query("select n from stock")).rows[0].n;
const names = async () => (await database.pool.query("select from names")).rowCount;
const outline = ({ interleaving }) =>
  interleaving.map(({ side, event, held }) => `${side} ${event.command}${held ? " held" : ""}`);

async function setUp() {
  const observers = await observed();
  const sql = observers.sql;
  const urlOf = async (process) => (await observers.instrument(process, database.url)).DATABASE_URL;
  const shapes = () => new Map([["stock", { name: "stock", sqlName: "stock" }]]);
  const scheduler = () => chooseScheduler(observers, { pool: database.pool, shapes, signal });

  async function solo(send, written = []) {
    await rewind();
    const at = now();
    await send();
    return { statements: observers.of("sql").filter((event) => event.at >= at), written, at, durationMs: now() - at };
  }

  return {
    observers,
    sql,
    solo,
    scheduler,
    async pool(max = 4, process = "app", options = {}) {
      const pool = new pg.Pool({ connectionString: await urlOf(process), max, ...options }).on("error", () => {});
      pool.on("connect", (client) => client.on("error", () => {}));
      onTestFinished(() => pool.end());
      return pool;
    },
    async postgresJs() {
      const client = postgres(await urlOf("app"), { max: 2, fetch_types: false });
      onTestFinished(() => client.end({ timeout: 0 }));
      return client;
    },
    /** Runs every schedule that holds `first`, as it would come back from a repro. */
    async explore(first, second, isWrong, written = []) {
      const solos = [await solo(first, written), await solo(second, written)];
      const chosen = scheduler();
      const runs = [];
      for (const schedule of storedSchedule.array().parse(JSON.parse(JSON.stringify(chosen.holdPoints(...solos))))) {
        if (schedule.onlyIfQueued && !runs.some(({ holdEnd }) => holdEnd === "queued")) continue;
        await rewind();
        runs.push({ schedule, ...(await chosen.run(schedule, first, second)), failed: await isWrong() });
      }
      return runs;
    },
  };
}

async function inTransaction(pool, work) {
  const client = await pool.connect();
  try {
    await client.query("begin");
    await work(client);
    await client.query("commit");
  } finally {
    client.release();
  }
}

async function take(db, lock = "") {
  const { rows } = await db.query({ name: `read${lock}`, text: READ + lock, values: [1] });
  await db.query({ name: "write", text: WRITE, values: [rows[0].n - 1, 1] });
}

const lostOne = async () => (await stock()) !== 8;
const summary = (runs) => runs.map(({ holdEnd, overlapped, failed }) => [holdEnd, overlapped, failed]);

function keepPolling(poll) {
  let isOn = true;
  const polling = (async () => {
    while (isOn) await poll().then(() => sleep(2));
  })();
  onTestFinished(() => {
    isOn = false;
    return polling;
  });
}

describe("two requests", () => {
  test("a lost update is found, named, and comes back 20 times of 20 beside pollers", async () => {
    const app = await setUp();
    const [pool, worker] = [await app.pool(), await app.pool(1, "worker")];
    const request = () => inTransaction(pool, take);
    const runs = await app.explore(request, request, lostOne);
    expect(summary(runs)).toEqual([
      ["ended", true, true],
      ["blocked", true, true],
    ]);
    const named = nameWindow(runs);
    expect(named.window).toEqual({ read: READ, write: WRITE, table: "stock", row: "id=1", remedy: "relative-update" });
    expect(named.interleaving.flatMap(({ side, guilty }) => (guilty ? `${side} ${guilty}` : []))).toEqual([
      "first read",
      "first write",
    ]);

    keepPolling(() => inTransaction(pool, (client) => client.query("select from beats")));
    keepPolling(() => worker.query(READ, [1]));
    for (let round = 0; round < 20; round++) {
      for (const earlier of runs) {
        await rewind();
        const run = await app.scheduler().run(earlier.schedule, request, request);
        expect([await stock(), run.holdEnd]).toEqual([9, earlier.holdEnd]);
        expect(outline(run).sort()).toEqual(outline(earlier).sort());
      }
    }
  });

  test("a row lock holds in every schedule", async () => {
    const app = await setUp();
    const pool = await app.pool();
    const request = () => inTransaction(pool, (client) => take(client, " for update"));
    const runs = await app.explore(request, request, lostOne);
    expect(summary(runs)).toEqual([
      ["blocked", true, false],
      ["blocked", true, false],
    ]);
    expect(nameWindow(runs)).toBeUndefined();
  });

  test("requests with no table in common have no schedule", async () => {
    const app = await setUp();
    const pool = await app.pool();
    const other = () => pool.query("insert into names values ('a')");
    expect(await app.explore(() => take(pool), other, lostOne)).toEqual([]);
  });

  test("the window opens at the read that matters, on whichever connection", async () => {
    const app = await setUp();
    const pool = await app.pool();
    const [count, clear] = ["select count(*) from names", "delete from names"];
    let charged = 0;
    const checkOut = () =>
      inTransaction(pool, async (client) => {
        await client.query("select from names limit 1");
        charged = Number((await pool.query(count)).rows[0].count);
        await client.query(clear);
      });
    const add = () => pool.query("insert into names values ($1)", ["a"]);
    const runs = await app.explore(checkOut, add, async () => charged + (await names()) !== 1);
    expect(runs.map(({ failed }) => failed)).toEqual([true, false]);
    expect(nameWindow(runs).window).toEqual({ read: count, write: clear, table: "names", remedy: "row-lock" });
  });

  test("a relative update is blamed on the read that let it go ahead, not on a read of its own table", () => {
    const [find, remove] = ["select from names where name = 'a'", "delete from names where name = 'a'"];
    const lower = "update stock set n = n - 1 where id = 1";
    const turns = [
      ["first", find, 1],
      ["first", "select n from stock where id = 1", 1],
      ["first", "select n from stock where id = 404", 0],
      ["second", remove, 1],
      ["second", lower, 1],
      ["first", remove, 0],
      ["first", lower, 1],
    ];
    const interleaving = turns.map(([side, text, rows], at) => {
      return { side, held: at === 5, event: { kind: "sql", at: at + 1, text, rows, params: [], transaction: at } };
    });
    const run = { schedule: { by: "statement" }, interleaving, failed: true };
    const { window } = nameWindow([run], { wrong: ["stock"], isScratch: () => false });
    expect(window).toEqual({ read: find, write: lower, table: "names", row: "name=a", remedy: "row-lock" });
  });

  test("a statement that commits by itself is held before it does", async () => {
    const app = await setUp();
    const pool = await app.pool();
    const add = () =>
      pool.query("insert into names select $1 where not exists (select from names where name = $1)", ["a"]);
    const runs = await app.explore(add, add, async () => (await names()) > 1);
    expect(runs.map(outline)).toEqual([["first INSERT", "second INSERT", "first COMMIT held"]]);
    expect(nameWindow(runs).window).toMatchObject({ row: "name=a", remedy: "unique-index" });
  });

  test("a pipeline of prepared statements is held in its middle", async () => {
    const app = await setUp();
    const sql = await app.postgresJs();
    const request = () =>
      sql.begin((tx) => [
        tx`select set_config('my.n', n::text, true) from stock where id = ${1}`,
        tx`update stock set n = current_setting('my.n')::int - ${1} where id = 1`,
      ]);
    await rewind();
    await Promise.all([request(), request()]);
    const runs = await app.explore(request, request, lostOne);
    expect(runs.map(({ failed }) => failed)).toEqual([true, true]);
    expect(outline(runs[0]).join()).toBe(
      "first BEGIN,first SELECT,second BEGIN,second SELECT,second UPDATE,second COMMIT,first UPDATE held,first COMMIT",
    );
  });

  test("a simple query of several statements is held in its middle, and answered as one", async () => {
    const app = await setUp();
    const pool = await app.pool();
    const text = `begin; select set_config('my.n', (100 / (100 / n))::text, true) from stock -- é
      ; update stock set n = current_setting('my.n')::int - 1; commit`;
    const request = async () => (await pool.query(text)).map(({ command }) => command).join();
    const runs = await app.explore(request, request, lostOne);
    expect(summary(runs)).toEqual([
      ["ended", true, true],
      ["blocked", true, true],
    ]);
    expect(new Set(runs.flatMap(({ answers }) => answers))).toEqual(new Set(["BEGIN,SELECT,UPDATE,COMMIT"]));

    await database.pool.query("update stock set n = 0");
    const failing = () => request().catch(({ code }) => code);
    expect(await app.scheduler().run(runs[0].schedule, failing, failing)).toMatchObject({
      answers: ["22012", "22012"],
      holdEnd: "not-reached",
      overlapped: false,
    });
  });

  test.each([1, 3, 7])("the hold is found when messages arrive %i bytes at a time", async (size) => {
    class Dripping extends Socket {
      _writev = null;
      async _write(chunk, encoding, done) {
        for (let at = 0; at < chunk.length; at += size) {
          await new Promise((resolve) => super._write(chunk.subarray(at, at + size), encoding, resolve));
          await nextTurn();
        }
        done();
      }
    }
    const app = await setUp();
    const pool = await app.pool(2, "app", { stream: () => new Dripping() });
    const request = () => inTransaction(pool, take);
    expect((await app.explore(request, request, lostOne)).map(({ failed }) => failed)).toEqual([true, true]);
  });

  test("behind a pool of one, the two take turns from the start", async () => {
    const app = await setUp();
    const pool = await app.pool(1);
    const runs = await app.explore(
      () => take(pool),
      () => take(pool),
      lostOne,
    );
    expect(summary(runs)).toEqual([
      ["queued", false, false],
      ["queued", true, true],
    ]);
  });

  test("an app that serves one request at a time does not overlap", async () => {
    const app = await setUp();
    const pool = await app.pool();
    const inTurn = pLimit(1);
    const request = () => inTurn(() => inTransaction(pool, take));
    expect(summary(await app.explore(request, request, lostOne))).toEqual(Array(3).fill(["queued", false, false]));
    await until(() => expect(app.observers.inFlight()).toEqual([]));
  });

  test("a side that throws leaves nothing held", async () => {
    const app = await setUp();
    const pool = await app.pool();
    const request = () => take(pool);
    const [{ schedule }] = await app.explore(request, request, lostOne);
    await rewind();
    await expect(app.scheduler().run(schedule, request, () => Promise.reject(new RangeError()))).rejects.toThrow(
      RangeError,
    );
    expect(await stock()).toBe(9);
  });

  test("where the SQL is not seen, a table lock makes the overlap", async () => {
    const app = await setUp();
    const request = () => take(database.pool);
    const runs = await app.explore(request, request, lostOne, ["stock"]);
    expect(runs).toMatchObject([{ schedule: { by: "lock" }, holdEnd: "blocked", overlapped: true, failed: true }]);
  });
});

describe("a request and a job", () => {
  async function withJob(app) {
    const [pool, worker] = [await app.pool(), await app.pool(1, "worker")];
    const jobs = { last: Promise.resolve() };
    const enqueue = (work) => {
      jobs.last = sleep(20).then(() => work(worker));
    };
    async function solos(request) {
      const all = await app.solo(() => request().then(() => jobs.last));
      return [all, { ...all, statements: all.statements.filter(({ process }) => process === "worker") }];
    }
    return { pool, jobs, enqueue, solos };
  }

  test.each([true, false])("a job runs before the commit only if it is enqueued before it: %s", async (isEarly) => {
    const app = await setUp();
    const { pool, jobs, enqueue, solos } = await withJob(app);
    const [insert, find] = ["insert into names values ($1)", "select from names where name = $1"];
    const job = (worker) => worker.query(find, ["a"]);
    async function request() {
      await inTransaction(pool, (client) => client.query(insert, ["a"]).then(() => isEarly && enqueue(job)));
      if (!isEarly) enqueue(job);
    }
    const [schedule] = jobBeforeCommit(...(await solos(request)));
    await rewind();
    const run = await app.scheduler().run(schedule, request, untilJobIsQuiet(app.sql, schedule, signal));
    const failed = (await jobs.last).rowCount === 0;
    expect([run.overlapped, failed]).toEqual([isEarly, isEarly]);
    expect(nameWindow([{ ...run, schedule, failed }])?.window).toEqual(
      isEarly
        ? { read: find, write: insert, table: "names", row: "name=a", remedy: "enqueue-after-commit" }
        : undefined,
    );
  });

  test("a request passes while a job is held", async () => {
    const app = await setUp();
    const { pool, jobs, enqueue, solos } = await withJob(app);
    const [start, request] = [async () => enqueue(take), () => take(pool)];
    const [schedule] = requestDuringJob((await solos(start))[1], await app.solo(request));
    await rewind();
    const run = await app.scheduler().run(schedule, start, request);
    await jobs.last;
    expect(outline(run)).toEqual(["first SELECT", "second SELECT", "second UPDATE", "first UPDATE held"]);
    expect(await stock()).toBe(9);
  });
});

describe("faults", () => {
  const insert = "insert into names values ($1)";
  test.each([
    ["a COMMIT", (pool) => inTransaction(pool, (client) => client.query(insert, ["a"]))],
    ["a prepared write", (pool) => pool.query(insert, ["a"])],
    ["a simple write", (pool) => pool.query("insert into names values ('a')")],
    ["a write of postgres.js", (_, sql) => sql`insert into names values (${"a"})`],
  ])("%s succeeds while its answer is lost", async (_, write) => {
    const app = await setUp();
    const [pool, sql] = [await app.pool(), await app.postgresJs()];
    const { statements } = await app.solo(() => write(pool, sql));
    await rewind();
    const fault = app.sql.loseAnswer(pointBefore(committingStatements(statements)[0], statements));
    await expect(write(pool, sql)).rejects.toThrow();
    await fault.remove();
    expect([fault.hasFired(), await names()]).toEqual([true, 1]);
  });

  test("a write that fails keeps its answer", async () => {
    const app = await setUp();
    const pool = await app.pool();
    const write = (id) => pool.query("insert into stock values ($1)", [id]);
    const { statements } = await app.solo(() => write(2));
    const fault = app.sql.loseAnswer(pointBefore(statements[0], statements));
    await expect(write(1)).rejects.toMatchObject({ code: "23505" });
    expect(fault.hasFired()).toBe(false);
  });

  test("a worker is interrupted after its effect, and the next statement never arrives", async () => {
    const app = await setUp();
    const worker = await app.pool(1, "worker");
    const job = () => worker.query(insert, ["a"]).then(() => worker.query(WRITE, [0, 1]));
    const { statements } = await app.solo(job);
    await rewind();
    let namesThen: unknown;
    const fault = app.sql.interruptAt(pointBefore(statements[1], statements), async () => {
      namesThen = await names();
    });
    await expect(job()).rejects.toThrow();
    await fault.remove();
    expect([fault.hasFired(), namesThen, await stock()]).toEqual([true, 1, 10]);
  });
});

test("traffic of any size passes a trap that it does not spring", async () => {
  const app = await setUp();
  const pool = await app.pool(1);
  const hold = app.sql.hold({ process: "app", shape: "none", occurrence: 1, before: "statement" });
  for (const size of [0, 70_000, 3_000_000]) {
    expect((await pool.query("select length($1) as n", ["x".repeat(size)])).rows).toEqual([{ n: size }]);
  }
  hold.release();
});

test("a shape leaves out values, comments and the length of a list", () => {
  const shapes = (...texts) => new Set(texts.map(shapeOf)).size;
  expect(
    shapes("select 1 from a where b in ($1, $2) and c = 'x' /* t */", "select 2 from a where b in (7) and c = -1.5;"),
  ).toBe(1);
  expect(shapes("insert into a values (1, null), (2, null)", "insert into a values ($1, null)")).toBe(1);
  expect(shapes("select from a1", "select from a2")).toBe(2);
});
