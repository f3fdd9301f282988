import { join } from "node:path";
import { execa } from "execa";
import pg from "pg";
import { afterAll, afterEach, beforeAll } from "vitest";
import type { Isolation } from "../../harness/model/result.ts";
import type { DatabaseConfig } from "../../harness/project/config.ts";
import type { Target } from "../../harness/project/target.ts";
import { openJournal } from "../../harness/stores/postgres/open-journal.ts";
import { startTestPostgres, type TestPostgres } from "../support/postgres.ts";

export const ROLES = [
  { role: "a superuser", plainOwner: false },
  { role: "a plain owner", plainOwner: true },
];

export const EXACT = { status: "exact", left: [] };

/** Unless `writers` says otherwise, every connection to an exclusive database is the app's. */
export function targetOf(isolation: Isolation, database: DatabaseConfig = {}): Target {
  return { name: "test", root: ".", isolation, app: {}, database: { writers: ["*"], ...database } };
}

/** Starts one cluster for the file, and returns a maker of databases in it. */
export function useDatabases() {
  let postgres: TestPostgres;
  const closers: (() => Promise<unknown>)[] = [];
  beforeAll(async () => {
    postgres = await startTestPostgres();
  });
  afterEach(() => Promise.all(closers.splice(0).map((close) => close())));
  afterAll(() => postgres.stop());

  return async function createDatabase(sql: string, plainOwner = false) {
    const database = await postgres.createDatabase({ sql, plainOwner });
    closers.push(async () => database.pool.ending || database.pool.end());

    /** A connection that is not Gauntlet's. */
    async function connect(url = database.url) {
      const client = new pg.Client(url);
      client.on("error", () => undefined);
      await client.connect();
      closers.push(() => client.end());
      return client;
    }
    const app = await connect();

    return {
      ...database,
      bin: postgres.bin,
      app,
      connect,
      open: (target = targetOf("throwaway")) => openJournal({ pool: database.pool, url: database.url, target }),
      /** Every row of a query, as its values joined by spaces. */
      async lines(text: string) {
        const { rows } = await app.query({ text, rowMode: "array" });
        return rows.map((row) => row.join(" "));
      },
      /** pg_dump's lines with each table's rows sorted, and without the journal unless `whole`. */
      async dump({ whole = true } = {}) {
        const skip = whole ? [] : ["--exclude-schema=gauntlet"];
        const { stdout } = await execa(join(postgres.bin, "pg_dump"), [...skip, database.adminUrl]);
        return stdout
          .replace(/(?<=FROM stdin;\n)([\s\S]*?)(?=^\\\.$)/gm, (rows) => rows.split("\n").sort().join("\n"))
          .split("\n")
          .filter((line) => !/^(--|$|\\(un)?restrict )/.test(line) && (whole || !line.includes("gauntlet")));
      },
    };
  };
}

export type Database = Awaited<ReturnType<ReturnType<typeof useDatabases>>>;

/** `orders +1 ~0 -2` for each table. */
export function tally(changes: { table: string; inserted: number; updated: number; deleted: number }[]) {
  return changes.map(({ table, inserted, updated, deleted }) => `${table} +${inserted} ~${updated} -${deleted}`);
}
