import fc from "fast-check";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { runCheck } from "../../harness/checks/run-check.ts";
import { invariant, shadow } from "../../harness/project/check.ts";
import { useDatabases } from "./environment.ts";

const createDatabase = useDatabases();
let database: Awaited<ReturnType<typeof createDatabase>>;
beforeAll(async () => {
  database = await createDatabase(`
    create type mood as enum ('ok', 'so so');
    create table orders (id serial primary key, total int);
    insert into orders (total) values (10), (20), (30);`);
});

const run = (check) => runCheck(check, database.environment);
const totals = (options) =>
  shadow("totals", {
    actual: "select id, total from orders",
    key: ["id"],
    from: "select generate_series(1, 3) as id",
    derive: ({ id }) => ({ id, total: id * 10 }),
    ...options,
  });
const compare = (sql, value, tolerance?) =>
  run(
    totals({ actual: `select 1 as id, ${sql} as v`, from: "select", derive: () => ({ id: 1, v: value }), tolerance }),
  );

describe("values are compared by the column's type", () => {
  test.each([
    ["1.10::numeric", 1.1],
    ["1.10::numeric", "1.100"],
    ["0.0000001::numeric", 1e-7],
    ["1e21::numeric", 1e21],
    ["0::numeric", -0],
    ["'NaN'::numeric", Number.NaN],
    ["9007199254740993::bigint", 9007199254740993n],
    ["(-12)::bigint", -12],
    ["(-2147483648)::int", "-2147483648"],
    ["0.1::real", 0.1],
    ["0.1::float8 + 0.2::float8", 0.1 + 0.2],
    ["1234.5::money", 1234.5],
    ["'7'::text", 7],
    ["'ab'::char(5)", "ab"],
    ["true", true],
    ["null::int", null],
    ["'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'::uuid", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"],
    ["'2026-01-05 10:00:00.5+02'::timestamptz", new Date("2026-01-05T08:00:00.500Z")],
    ["'2026-01-05 10:00:00.000001Z'::timestamptz", "2026-01-05T15:30:00.000001+05:30"],
    ["'2026-01-05 10:00'::timestamp", "2026-01-05T10:00"],
    ["'infinity'::timestamp", "infinity"],
    ["'09:30'::time", "09:30"],
    ["'90 minutes'::interval", "1 hour 30 mins"],
    [`'{"b": [1.0], "a": null}'::json`, { a: null, b: [1] }],
    [
      "array[[1, null], [3, 4]]::bigint[]",
      [
        [1, null],
        [3n, "4"],
      ],
    ],
    ["array['ok', 'so so']::mood[]", ["ok", "so so"]],
    ["'\\x00ff'::bytea", Buffer.from([0, 255])],
    ["repeat('é😀', 60000)", "é😀".repeat(60_000)],
  ])("%s holds", async (sql, value) => {
    expect(await compare(sql, value)).toMatchObject({ verdict: "held", rows: 1 });
  });

  test.each([
    ["0.30::numeric", 0.1 + 0.2],
    ["9007199254740993::bigint", 9007199254740992],
    ["5", Number.NaN],
    ["'NaN'::float8", 5],
    ["0", ""],
    ["0", null],
    ["'007'::text", 7],
    ["null::text", ""],
    ["null::text", "null"],
    ["array['NULL']", [null]],
    ["array['a,b']", ["a", "b"]],
    [`'{"a": "1"}'::jsonb`, { a: 1 }],
    ["'2026-01-05 10:00:00.000001Z'::timestamptz", "2026-01-05 10:00:00.000002+00"],
    ["'2026-01-05 10:00:00.000001Z'::timestamptz", new Date("2026-01-05T10:00:00Z")],
  ])("%s differs from %s", async (sql, value) => {
    expect(await compare(sql, value)).toMatchObject({ verdict: "broken", wrong: 1 });
  });

  test.each([
    ["0.30::numeric", 0.1 + 0.2, 0.001, "held"],
    ["0.31::numeric", 0.3, 0.01, "held"],
    ["0.3101::numeric", 0.3, 0.01, "broken"],
    ["9007199254740993::bigint", "9007199254740991", 1, "broken"],
    ["5", Number.NaN, 100, "broken"],
    ["0", null, 100, "broken"],
    ["'2026-01-05 10:00:01Z'::timestamptz", "2026-01-05 10:00:00.5+00", 500, "held"],
    ["'2026-01-05 10:00:01Z'::timestamptz", "2026-01-05 10:00:00.4+00", 500, "broken"],
  ])("%s against %s within %s is %s", async (sql, value, amount, verdict) => {
    expect((await compare(sql, value, { v: amount })).verdict).toBe(verdict);
  });

  test.each(["Pacific/Auckland", "America/Los_Angeles", "UTC"])("a date is the same day in %s", async (zone) => {
    vi.stubEnv("TZ", zone);
    try {
      for (const day of ["2026-01-05", new Date("2026-01-05"), new Date(2026, 0, 5)]) {
        expect((await compare("'2026-01-05'::date", day)).verdict).toBe("held");
        expect((await compare("'2026-01-04'::date", day)).verdict).toBe("broken");
      }
    } finally {
      vi.unstubAllEnvs();
    }
  });

  test("a function's rows keep the types of the query that it made", async () => {
    const actual = async ({ db }) => (await db.query("select id::bigint, total::numeric(6, 2) from orders")).rows;
    expect(await run(totals({ actual }))).toMatchObject({ verdict: "held", rows: 3 });
  });
});

describe("rows are matched by key", () => {
  test("differing, missing and doubled rows are counted, shown and traced to their inputs", async () => {
    const outcome = await run(totals({ actual: "select * from (values (1, 10), (1, 10), (2, 21)) t (id, total)" }));
    expect(outcome).toMatchObject({
      verdict: "broken",
      rows: 4,
      wrong: 3,
      disputed: [{ id: 1 }, { id: 2 }, { id: 3 }],
    });
    expect(outcome.summary).toBe("1 of 4 rows differs in total; 1 is missing; 1 is extra");
    expect(outcome.samples).toEqual([
      { problem: "differs", key: { id: "2" }, expected: { total: "20" }, actual: { total: "21" } },
      { problem: "extra", key: { id: "1" }, expected: null, actual: { total: "10" } },
      { problem: "missing", key: { id: "3" }, expected: { total: "30" }, actual: null },
    ]);
  });

  test("composite keys stay apart", async () => {
    const actual = "select 'a|b' as x, 'c' as y";
    const outcome = await run(
      totals({ actual, key: ["x", "y"], from: "select", derive: () => ({ x: "a", y: "b|c" }) }),
    );
    expect(outcome.summary).toBe("1 of 2 rows is missing; 1 is extra");
  });

  test("the order and collation of text keys do not matter", async () => {
    const keys = "select id, 1 as total from unnest(array['a', 'B', 'a-c', 'ab', '😀', '～']) id order by id";
    const check = totals({ actual: `${keys} collate "und-x-icu"`, from: `${keys} desc`, derive: (row) => row });
    expect(await run(check)).toMatchObject({ verdict: "held", rows: 6 });
  });

  test("the counts are those of a plain multiset comparison", async () => {
    const rows = fc.array(fc.record({ id: fc.constantFrom(null, "", "a", "é", "1"), total: fc.nat(2) }), {
      minLength: 1,
    });
    const property = fc.asyncProperty(rows, rows, async (actual, expected) => {
      const size = (side, fits) => side.filter(fits).length;
      let [right, all] = [0, 0];
      for (const id of [null, "", "a", "é", "1"]) {
        all += Math.max(...[actual, expected].map((side) => size(side, (row) => row.id === id)));
        for (const total of [0, 1, 2]) {
          right += Math.min(...[actual, expected].map((side) => size(side, (r) => r.id === id && r.total === total)));
        }
      }
      const outcome = await run(totals({ actual: () => actual, from: () => expected, derive: (row) => row }));
      expect([outcome.rows, outcome.wrong, outcome.wrongRows.size]).toEqual([all, all - right, all - right]);
    });
    await fc.assert(property, { seed: 1, numRuns: 100 });
  });

  test("more rows than memory holds, in opposite orders, with one of each fault", async () => {
    const text = "repeat('x', 200) || id";
    const outcome = await run(
      totals({
        actual: `select id, ${text} || case id when 7 then '!' else '' end as v from generate_series(40000, 2, -1) id
                 union all select id, ${text} from generate_series(39000, 39000) id`,
        from: "select generate_series(1, 40000) as id",
        derive: ({ id }) => ({ id, v: "x".repeat(200) + id }),
      }),
    );
    expect(outcome.summary).toBe("1 of 40,001 rows differs in v; 1 is missing; 1 is extra");
    expect(outcome.disputed).toEqual([{ id: 1 }, { id: 7 }, { id: 39_000 }]);
  });

  test("every row differing is counted in full, and kept in part", async () => {
    const series = "select id, id as total from generate_series(1, 12000) id";
    const outcome = await run(totals({ actual: series, from: series }));
    expect([outcome.wrong, outcome.wrongRows.size, outcome.disputed.length]).toEqual([12_000, 10_000, 100]);
  });

  test("a column that derive leaves out is named, and one that it spreads along is ignored", async () => {
    const outcome = await run(
      totals({
        actual: "select *, now() as seen_at from orders",
        from: "select id, 10 as price from orders",
        derive: (row) => ({ ...row, total: row.id * row.price }),
      }),
    );
    expect(outcome).toMatchObject({ verdict: "held", notes: [expect.stringContaining("seen_at")] });
  });

  test("a function that returns no rows has them all missing", async () => {
    expect((await run(totals({ actual: () => [] }))).summary).toBe("3 of 3 rows are missing");
  });
});

test("an invariant reports the rows that break it", async () => {
  const outcome = await run(
    invariant("small", { over: "select total, id from orders", holds: (row) => row.total < 30 }),
  );
  expect(outcome).toMatchObject({ verdict: "broken", summary: "1 of 3 rows breaks the rule" });
  expect(outcome.samples).toEqual([
    { problem: "violates", key: { id: "3" }, expected: null, actual: { id: "3", total: "30" }, disputed: ["total"] },
  ]);
});

test.each([";", " -- why", "; -- why\n", " order by total desc; /* ; */"])("a query may end in %j", async (ending) => {
  const outcome = await run(
    totals({ from: `select id from orders${ending}`, derive: ({ id }) => ({ id, total: 10 }) }),
  );
  expect(outcome).toMatchObject({ verdict: "broken", wrong: 2, disputed: { length: 2 } });
});

describe("a check that can give no verdict is unverified, and says why", () => {
  const over = "select * from orders";
  const swallow = async ({ db }) => (await db.query("select nope").catch(() => ({ rows: [{}] }))).rows;
  const commitAndWrite = ({ db }) => Promise.all([db.query("commit"), db.query("delete from orders")]);
  test.each([
    [/no rows on either side/, totals({ actual: `${over} where false`, derive: () => null })],
    [/`key` names "idd".*Did you mean "id"/, totals({ key: ["idd"] })],
    [/`tolerance` names "totl"/, totals({ tolerance: { totl: 1 } })],
    [/no number or timestamp/, totals({ actual: "select 1 as id, '' as total", tolerance: { total: 1 } })],
    [/compares no column/, totals({ derive: ({ id }) => ({ id }) })],
    [/gives "totl".*Did you mean "total"/, totals({ derive: ({ id }) => ({ id, totl: 1 }) })],
    [/undefined for "total"/, totals({ derive: (row) => ({ id: row.id, total: row.nope }) })],
    [/without its key column "id"/, totals({ derive: () => ({ total: 1 }) })],
    [/`derive` returned a promise/, totals({ derive: () => Promise.reject(new Error("late")) })],
    [/two columns named "id"/, totals({ actual: "select id, * from orders" })],
    [/share one key/, totals({ from: "select generate_series(1, 2000)", derive: () => ({ id: 1, total: 0 }) })],
    [/must return an array/, totals({ actual: ({ db }) => db.query(over) })],
    [/no browser/, totals({ actual: ({ page }) => page })],
    [/not a query/, totals({ from: "-- nothing" })],
    [/`holds` returned a promise/, invariant("", { over, holds: (async () => false) as never })],
    [/`holds` returned undefined/, invariant("", { over, holds: (row) => row.nope })],
    [/It threw: .*length/, invariant("", { over, holds: (row) => row.nope.length > 0 })],
    [/no rows/, invariant("", { over: `${over} where false`, holds: () => true })],
    [/division by zero/, invariant("", { over: "select 1 / (3 - id) from orders", holds: () => true })],
    [/may only read/, invariant("", { over: "delete from orders returning *", holds: () => true })],
    [/multiple commands/, invariant("", { over: "commit; delete from orders", holds: () => true })],
    [/ran COMMIT/, invariant("", { over: commitAndWrite, holds: () => true })],
    [/"nope" does not exist/, invariant("", { over: swallow, holds: () => true })],
  ])("%s", async (reason, check) => {
    expect(await run(check)).toMatchObject({ verdict: "unverified", reason: expect.stringMatching(reason) });
    expect(await run(totals({}))).toMatchObject({ verdict: "held", rows: 3 });
  });

  test("a failed query carries its SQLSTATE", async () => {
    expect((await run(totals({ actual: "select nope from orders" }))).threw).toEqual({ code: "42703" });
  });

  test("a lost connection", async () => {
    const check = invariant("", { over: "select pg_terminate_backend(pg_backend_pid())", holds: () => true });
    expect((await run(check)).verdict).toBe("unverified");
  });

  test("forced row security", async () => {
    const { environment } = await createDatabase(
      `create table notes as select generate_series(1, 2) as id;
       alter table notes enable row level security, force row level security;
       create policy first on notes using (id = 1)`,
      true,
    );
    for (const over of ["table notes", async ({ db }) => (await db.query("table notes")).rows]) {
      const outcome = await runCheck(invariant("", { over, holds: () => true }), environment);
      expect(outcome).toMatchObject({ verdict: "unverified", reason: expect.stringContaining("BYPASSRLS") });
    }
  });
});

test("notices between the rows are no rows", async () => {
  const { environment } = await createDatabase(
    "create function loud(n int) returns int language plpgsql as $$ begin raise notice 'row %', n; return n; end $$",
  );
  const check = invariant("", { over: "select loud(n) as n from generate_series(1, 3000) n", holds: ({ n }) => n > 1 });
  expect(await runCheck(check, environment)).toMatchObject({ rows: 3000, wrong: 1 });
});

test("both sides see one snapshot, and no setting outlives it", async () => {
  const { environment, pool } = await createDatabase("create table live as select 1 as id, 10 as total");
  const actual = async ({ db }) => {
    const { rows } = await db.query("table live");
    await pool.query("insert into live values (2, 20)");
    return rows;
  };
  expect(await runCheck(totals({ actual, from: "table live" }), environment)).toMatchObject({
    verdict: "held",
    rows: 1,
  });
  const settings = await Promise.all([1, 2].map(() => pool.query("show row_security")));
  expect(settings.map(({ rows }) => rows[0].row_security)).toEqual(["on", "on"]);
});

test("an abort throws, and ends the query", async () => {
  const sleepers = async () =>
    (await database.pool.query("select from pg_stat_activity where wait_event = 'PgSleep'")).rowCount;
  const stop = new AbortController();
  const check = invariant("", { over: "select pg_sleep(600)", holds: () => true });
  const running = runCheck(check, { ...database.environment, signal: stop.signal });
  await expect.poll(sleepers, { timeout: 60_000 }).toBe(1);
  stop.abort(new Error("stopped"));
  await expect(running).rejects.toThrow("stopped");
  await expect.poll(sleepers, { timeout: 60_000 }).toBe(0);
});
