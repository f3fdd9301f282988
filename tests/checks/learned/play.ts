import type pg from "pg";
import { afterAll, beforeAll } from "vitest";
import { judgeChanges } from "../../../harness/checks/learned/judge.ts";
import { learnRules } from "../../../harness/checks/learned/learn.ts";
import { habitsOf, numbersShownIn } from "../../../harness/checks/learned/mine/habits.ts";
import { startTestPostgres, type TestPostgres } from "../../support/postgres.ts";

/** One request. Its statements are separated by semicolons. `lagMs` makes it a job's. */
export type Step = string | { sql: string; route?: string; lagMs?: number; body?: string; direct?: boolean };

const AS_TEXT = { getTypeParser: () => (text: string) => text };

/** Each app lives in a transaction that is rolled back, so that all of them share one database. */
export function useApps() {
  let postgres: TestPostgres;
  let client: pg.PoolClient;
  beforeAll(async () => {
    postgres = await startTestPostgres();
    client = await (await postgres.createDatabase()).pool.connect();
  });
  afterAll(async () => {
    client.release();
    await postgres.stop();
  });

  return async (
    schema: string,
    steps?: Step[],
    options: { disguised?: boolean; isShared?: boolean; typed?: string[]; pages?: string[] } = {},
  ) => {
    await client.query("rollback; begin");
    const spell = options.disguised ? disguiseOf(schema) : (sql: string) => sql;
    await client.query(spell(schema));
    const [requests, statements] = [[], []];

    async function send(step: Step, place: number) {
      const {
        sql,
        route = `POST /${place}`,
        lagMs = null,
        body,
        direct = false,
      } = typeof step === "string" ? { sql: step } : step;
      const before = await snapshot(client);
      const at = requests.push({ at: requests.length * 10, durationMs: 5, url: "http://app/", body }) * 10 - 9;
      for (const written of spell(sql).split(";")) {
        // The app sends what the user typed as a parameter.
        const text = body ? written.replace(`'${body}'`, "$1") : written;
        const params = text === written ? [] : [body];
        const { command, rowCount } = await client.query(text, params);
        statements.push({ at, text, params, command, rows: rowCount });
      }
      const changes = difference(before, await snapshot(client));
      const writes = [{ tables: changes.map(({ table }) => table), routes: [route], lagMs, direct }];
      return { step: String(place), changes, writes };
    }

    const stretches = steps && [];
    for (const [place, step] of (steps ?? []).entries()) stretches.push(await send(step, place));
    const habits = await habitsOf(requests, statements, options.typed);
    habits.shown = new Map(options.pages?.map((text, place) => [String(place), numbersShownIn(text)]));
    const rules = await learnRules(client, { stretches, habits, isShared: options.isShared });
    const standing = (wanted: string) => rules.filter((rule) => rule.standing === wanted);
    return {
      client,
      rules,
      held: standing("held"),
      /** The kind of each broken rule, the step, and what is made of it. */
      blamed: standing("broken").map(({ cases, blamed: [{ slip, appraisal }] }) => [
        cases[0].reading.kind,
        slip.span.step,
        appraisal,
      ]),
      /** What the rules that held say of other writes, sent by the route of step `place`. They are undone afterwards. */
      async trial(place: number, sql: string, wasDisturbed = true) {
        await client.query("savepoint trial");
        const outcomes = await judgeChanges(client, standing("held"), await send(sql, place), { wasDisturbed });
        await client.query("rollback to trial");
        return [...outcomes]
          .filter(([, { verdict }]) => verdict === "broken")
          .map(([{ cases }, { question }]) => [cases[0].reading.kind, question ? "question" : "contradiction"]);
      },
    };
  };
}

/** Takes away the foreign keys, and gives every table and column a meaningless name that needs quotes. */
function disguiseOf(schema: string) {
  const tables = [...schema.matchAll(/create table (\w+) \((.*)\);/g)];
  const names = new Set(
    tables.flatMap(([, table, columns]) => [table, ...columns.split(", ").map((one) => one.split(" ")[0])]),
  );
  const disguises = new Map([...names].map((name, place) => [name, `"Żq ${(place * 7919).toString(36)}"`]));
  return (sql: string) =>
    sql
      .replace(/ references \w+( on delete cascade)?/g, "")
      .replace(/'[^']*'|\w+/g, (word) => disguises.get(word) ?? word);
}

async function snapshot(client: pg.PoolClient) {
  const { rows: names } = await client.query("select tablename from pg_tables where schemaname = 'public'");
  const tables = new Map();
  for (const { tablename } of names) {
    const { rows } = await client.query({ text: `select * from "${tablename}"`, types: AS_TEXT });
    tables.set(tablename, new Map(rows.map((row) => [Object.values(row)[0], row])));
  }
  return tables;
}

function difference(before, after) {
  return [...after].flatMap(([table, now]) => {
    const was = before.get(table);
    const rows = [...new Set([...was.keys(), ...now.keys()])]
      .map((key) => ({ before: was.get(key) ?? null, after: now.get(key) ?? null }))
      .filter((row) => JSON.stringify(row.before) !== JSON.stringify(row.after));
    return rows.length > 0 ? [{ table, inserted: 0, updated: rows.length, deleted: 0, rows }] : [];
  });
}
