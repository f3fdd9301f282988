import fc from "fast-check";
import { expect, test } from "vitest";
import { now } from "../../harness/model/clock.ts";
import { formatImage, parseImage } from "../../harness/stores/postgres/journal/row-image.ts";
import { moveBack } from "../../harness/stores/postgres/restore/revert-row.ts";
import { tally, targetOf, useDatabases } from "./support.ts";

const createDatabase = useDatabases();

test("changes are net, counted exactly, sampled, and can be narrowed to a transaction", async () => {
  const db = await createDatabase(
    "create table t (note text, id int primary key); create table u (id int); insert into t values ('a, \"b\"', 1)",
  );
  const journal = await db.open();
  const [from, began] = [await journal.position(), now()];
  await db.app.query("insert into u values (1); insert into t select null, generate_series(2, 500)");
  await db.app.query("update t set note = '' where id in (1, 2); delete from t where id = 3");
  const to = await journal.position();
  await db.app.query("delete from u");

  const changes = await journal.changes({ from, to, rowLimit: 2 });
  expect(tally(changes)).toEqual(["t +498 ~1 -0", "u +1 ~0 -0"]);
  expect(changes[0]?.rows).toHaveLength(2);
  expect(changes[0]?.rows).toContainEqual({ before: { note: 'a, "b"', id: "1" }, after: { note: "", id: "1" } });
  expect(await journal.changes({ from, rowLimit: 0 })).toEqual([
    { table: "t", inserted: 498, updated: 1, deleted: 0, rows: [] },
  ]);

  const commits = await journal.commits(from, to);
  expect(commits.map(({ tables }) => tables)).toEqual([["u", "t"], ["t"]]);
  expect(Math.abs((commits[0]?.at ?? 0) - began)).toBeLessThan(600_000);
  const transactions = commits.slice(1).map(({ transaction }) => transaction);
  expect(tally(await journal.changes({ from, transactions, rowLimit: 0 }))).toEqual(["t +0 ~2 -1"]);
});

test("tables are described by their parents' names, with keys and links", async () => {
  const db =
    await createDatabase(`create domain cents as bigint; create table users (email text not null unique, id serial);
    create table events (who int, cost cents) partition by list (who); create table rest partition of events default`);
  const journal = await db.open(targetOf("throwaway", { links: { "events.who": "users.id" } }));
  expect(journal.tables()).toMatchObject([
    { name: "events", sqlName: "public.events", key: [], columns: [{ references: "users" }, { type: "bigint" }] },
    { name: "users", key: ["email"], columns: [{ serial: false }, { name: "id", serial: true }] },
  ]);
});

test("images are read and written as Postgres does it", async () => {
  const db = await createDatabase("");
  await db.open();
  const field = fc.option(fc.string({ unit: fc.constantFrom(...'a,"\\() \n\t\v{é😀'), maxLength: 5 }));
  const property = fc.asyncProperty(fc.array(field, { minLength: 1, maxLength: 4 }), async (fields) => {
    const { rows } = await db.app.query(
      `select image, gauntlet.narrow(image, 1) as first, gauntlet.fields(image) as split,
         array(select gauntlet.field(image, generate_series(1, ${fields.length}))) as picked
       from (select row(${fields.map((_, place) => `$${place + 1}::text`)})::text as image) _`,
      fields,
    );
    const { image, first, split, picked } = rows[0];
    const table = { columns: fields.map((_, place) => ({ name: `${place}` })) };
    expect(parseImage(image)).toEqual(fields);
    expect(formatImage(table as never, { ...fields } as never)).toBe(image);
    expect(parseImage(first)).toEqual(fields.slice(0, 1));
    expect(picked).toEqual(split);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("a counter moves back without rounding", () => {
  expect(moveBack("9007199254740993", "2", "1")).toBe("9007199254740994");
  expect(moveBack("0.30", "0.1", "0.45")).toBe("-0.05");
  expect(moveBack("1e+21", "0", "5e+20")).toBe("500000000000000000000");
});
