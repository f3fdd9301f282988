import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import type { TableShape } from "../../harness/model/tables.ts";
import { FailingWrite } from "../../harness/stores/postgres/faults/failing-write.ts";
import { startTestPostgres, type TestDatabase, type TestPostgres } from "../support/postgres.ts";

let cluster: TestPostgres;
let database: TestDatabase;
let fault: FailingWrite;

beforeAll(async () => {
  cluster = await startTestPostgres();
  database = await cluster.createDatabase({
    plainOwner: true,
    sql: "create schema gauntlet; create table notes (id serial primary key); create table tags (note int)",
  });
  const tables = ["notes", "tags"].map((name) => ({ name, sqlName: name }) as TableShape);
  fault = await FailingWrite.install(database.pool, tables);
});
afterAll(() => cluster.stop());

test("an app that uses lastval() sees no change until the chosen write fails", async () => {
  const app = await database.pool.connect();
  onTestFinished(() => app.release(true));
  async function addNotes() {
    await app.query("begin");
    const { rowCount, rows } = await app.query("insert into notes values (default), (default) returning id");
    await app.query("insert into tags values (lastval())");
    const seen = await app.query(`select lastval()::int, currval('notes_id_seq')::int, max(note) as tag,
      (select count(*)::int from pg_locks where locktype = 'advisory') as locks from tags`);
    await app.query("commit");
    const { id } = rows[1];
    expect({ rowCount, ...seen.rows[0] }).toEqual({ rowCount: 2, lastval: id, currval: id, tag: id, locks: 0 });
  }

  await addNotes();
  await fault.arm(4);
  await addNotes();
  expect(await fault.hasFired()).toBe(false);
  await expect(addNotes()).rejects.toMatchObject({ code: "58030" });
  await app.query("rollback");
  await addNotes();
  expect(await fault.disarm()).toBe("tags");
});

test("of many writes at once, exactly one fails", async () => {
  await fault.arm(40);
  const writes = Array.from({ length: 40 }, () => database.pool.query("insert into tags values (0)"));
  expect((await Promise.allSettled(writes)).filter(({ status }) => status === "rejected")).toHaveLength(1);
  expect(await fault.disarm()).toBe("tags");
});
