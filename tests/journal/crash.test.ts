import type pg from "pg";
import { expect, test } from "vitest";
import type { Leftover } from "../../harness/model/result.ts";
import { openJournal } from "../../harness/stores/postgres/open-journal.ts";
import { recoverJournal } from "../../harness/stores/postgres/restore/recover.ts";
import { openPool } from "../../harness/stores/postgres/server/db.ts";
import { ACTOR, buy, CONFIG, notesOf, SCHEMA, SIGN_UP } from "./shared-world.ts";
import { type Database, targetOf, useDatabases } from "./support.ts";

const createDatabase = useDatabases();

/**
 * To the database, a killed process is connections that close and say nothing more. Between two commits all moments
 * are alike, so this pool dies in place of its nth commit, when that transaction has done the most.
 */
function mortalPool(url: string, commits: number) {
  const pool = openPool(url);
  let left = commits;
  pool.on("connect", (client) => {
    const query = client.query.bind(client) as (...values: unknown[]) => unknown;
    client.query = ((...values: unknown[]) => {
      if (values[0] === "commit") left--;
      if (left < 0) (client as unknown as pg.Client).connection.stream.destroy();
      return query(...values);
    }) as typeof client.query;
  });
  return { pool, died: () => left < 0 };
}

/** Plays the run again and again, a commit longer each time, until it survives. Returns how often it died. */
async function killAtEveryCommit(
  db: Database,
  run: (pool: pg.Pool) => Promise<unknown>,
  check: (left: Leftover[]) => Promise<void>,
) {
  for (let commits = 0; ; commits++) {
    const { pool, died } = mortalPool(db.url, commits);
    await run(pool).catch((error) => {
      if (!died()) throw error;
    });
    await pool.end();
    const restore = await recoverJournal({ pool: db.pool, url: db.url, target: targetOf("exclusive") });
    await check(restore?.left ?? []);
    if (!died()) return commits;
  }
}

test("an exclusive run that dies at any commit is restored in full", async () => {
  const db = await createDatabase(
    "create table t (id serial primary key, n int); insert into t (n) values (1), (2)",
    true,
  );
  const before = await db.dump();
  const deaths = await killAtEveryCommit(
    db,
    async (pool) => {
      const journal = await openJournal({ pool, url: db.url, target: targetOf("exclusive") });
      await db.app.query("update t set n = 5 where id = 1");
      const first = await journal.checkpoint();
      await db.app.query("insert into t (n) values (3); create table u as select * from t; alter table t add m int");
      const second = await journal.checkpoint();
      await journal.rewind(first);
      await db.app.query("delete from t");
      await journal.rewind(second);
      await journal.restore();
    },
    async (left) => {
      // A change to the schema that the run had no time to store as its own is kept.
      const kept = left.map(({ table }) => table).sort();
      expect([[], ["t", "u"]]).toContainEqual(kept);
      if (kept.length > 0) await db.app.query("drop table u; alter table t drop m; select setval('t_id_seq', 2)");
      expect(await db.dump()).toEqual(before);
    },
  );
  expect(deaths).toBeGreaterThan(15);
});

test("a shared run that dies at any commit gives its stock back exactly once", async () => {
  const db = await createDatabase(`${SCHEMA}; drop table notifications, notes, teams`, true);
  let theirs = 0;
  const deaths = await killAtEveryCommit(
    db,
    async (pool) => {
      const journal = await openJournal({ pool, url: db.url, target: targetOf("shared", CONFIG) });
      await journal.adopt([ACTOR]);
      await db.app.query(SIGN_UP);
      const answered = await journal.noteRequest(notesOf({ path: "/buy", body: { product: 1, quantity: 5 } })[0]);
      for (const text of [buy(100, 100, 5), buy(++theirs, 1, 1)]) await db.app.query(text);
      await answered();
      await journal.restore();
    },
    async (left) => {
      expect(left).toEqual([]);
      const state = `select stock, (select count(*) from orders), (select count(*) from users),
        (select count(*) from pg_trigger where not tgisinternal) from products where id = 1`;
      expect(await db.lines(state)).toEqual([`${50 - theirs} ${theirs} 1 0`]);
    },
  );
  expect(deaths).toBeGreaterThan(10);
});
