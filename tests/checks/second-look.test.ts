import { expect, test, vi } from "vitest";
import { runCheck } from "../../harness/checks/run-check.ts";
import { lookAtDisputed } from "../../harness/checks/second-look.ts";
import { shadow } from "../../harness/project/check.ts";
import { useDatabases } from "./environment.ts";

const createDatabase = useDatabases();

/** A hundred totals under keys that `key` makes of `n`, of which the 7th and the 9th are wrong. */
async function firstLook(key: string, options = {}) {
  const { environment, pool } = await createDatabase(`
    create table lines as select ${key} as id, n from generate_series(1, 100) n;
    create table totals as select id, n * 2 + (n in (7, 9))::int as total from lines`);
  const derive = vi.fn(({ id, n }) => ({ id, total: n * 2 }));
  const check = shadow("totals", {
    actual: "select id, total from totals;",
    from: "select * from lines -- all of them",
    key: ["id"],
    derive,
    ...options,
  });
  const first = await runCheck(check, environment);
  expect(first).toMatchObject({ verdict: "broken", rows: 100, wrong: 2 });
  expect(first.disputed.map(({ n }) => n)).toEqual([7, 9]);
  return { first, derive, pool, again: () => lookAtDisputed(check, first, environment) };
}

test.each(["n", "n * 1.50", "md5(n::text)::uuid", "'it''s \\ $1 ' || n"])(
  "only the disputed rows are read again, under the key %s",
  async (key) => {
    const { first, derive, again } = await firstLook(key);
    expect(await again()).toBe(first);
    expect(derive).toHaveBeenCalledTimes(100 + 2 + 2);
  },
);

test("rows that have healed hold, and if only some have, nothing is settled", async () => {
  const { pool, again } = await firstLook("n");
  await pool.query("update totals set total = 14 where id = 7");
  expect(await again()).toBeUndefined();
  await pool.query("update totals set total = 18 where id = 9");
  expect(await again()).toMatchObject({ verdict: "held", rows: 100, wrong: 0 });
});

test.each([
  ["n", { from: "select id + 1 as id, n from lines", derive: ({ id, n }) => ({ id: id - 1, total: n * 2 }) }],
  ["('10.0.0.' || n)::inet", {}],
  ["date '2020-01-01' + n", {}],
])("a key that cannot be picked out settles nothing: %s", async (key, options) => {
  expect(await (await firstLook(key, options)).again()).toBeUndefined();
});
