import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { logEvent } from "../../harness/record/logs/log-event.ts";
import { scratchFolder } from "../support/project.ts";
import { observed, until } from "./observed.ts";

const REMOTE = { app: { url: "http://app.test" } };
const MISSING = 'column "bonus" does not exist';
const OLD = "2020-01-01 10:00:00.123 UTC";

test.each([
  ["postgres", `${OLD} [23505] ERROR:  ${MISSING} at character 8`],
  ["postgres", `${OLD} [7] app@shop ERROR:  42703: ${MISSING}`],
  ["postgres", `${OLD},"app","shop",7,"",1.2,1,"SELECT",${OLD},3/2,0,ERROR,42703,"column ""bonus"" does not exist",,,`],
  ["postgres", JSON.stringify({ timestamp: OLD, error_severity: "ERROR", state_code: "42703", message: MISSING })],
  ["app", `error: ${MISSING}`],
  ["app", `\x1b[31mscoring failed: ${MISSING}\x1b[0m`],
  ["app", JSON.stringify({ level: 50, err: { message: MISSING, code: "42703" } })],
  ["app", `psycopg2.errors.UndefinedColumn: ${MISSING}`],
  ["app", `ActiveRecord::StatementInvalid (PG::UndefinedColumn: ERROR:  ${MISSING}`],
  ["app", `level=error msg=${JSON.stringify(`ERROR: ${MISSING} (SQLSTATE 42703)`)}`],
  ["app", `SQLSTATE[42703]: Undefined column: 7 ERROR:  ${MISSING}`],
  ["app", `** (Postgrex.Error) ERROR 42703 (undefined_column) ${MISSING}`],
])("%s: %s", (process, line) => {
  expect(logEvent(process, line).error).toEqual({ code: "42703", message: MISSING });
});

test.each([
  ["postgres", `${OLD} [7] ERROR:  division by zero`, "22012"],
  ["postgres", `${OLD} [7] P0001 ERROR:  out of stock`, "P0001"],
  ["postgres", `${OLD} [42703] ERROR:  out of stock`, null],
  ["postgres", `${OLD} [7] LOG:  statement: select 'ERROR:  ${MISSING}'`, undefined],
  ["postgres", `${OLD} [7] STATEMENT:  select '{"error_severity":"ERROR"}'`, undefined],
  ["postgres", `${OLD},,0,LOG,00000,"statement: select 'ERROR:  x'"`, undefined],
  ["postgres", JSON.stringify({ error_severity: "LOG", message: "statement: ERROR:  x" }), undefined],
  ["app", 'pq: duplicate key value violates unique constraint "users_email_key"', "23505"],
  ["app", "org.postgresql.util.PSQLException: ERROR: deadlock detected", "40P01"],
  ["app", "Npgsql.PostgresException (0x80004005): P0001: out of stock", "P0001"],
  ["app", "The column `users.bonus` does not exist in the current database.", "42703"],
  ["app", "error: column u.bonus does not exist", "42703"],
  ["app", 'column "bonus" of relation "scores" does not exist, skipping', undefined],
  ["app", 'NOTICE: type "mood" does not exist', undefined],
  ["app", "ZeroDivisionError: division by zero", undefined],
  ["app", "ERROR: user 42703 does not exist", undefined],
  ["app", "ERROR 12345 (retrying) upstream timed out", undefined],
])("%s: %s gives %s", (process, line, code) => {
  expect(logEvent(process, line).error?.code).toBe(code);
});

test("any line gives an event of bounded size", () => {
  const piece = fc.oneof(
    fc.string(),
    fc.constantFrom("ERROR:  ", ',ERROR,42703,"', '{"error_severity":"', "pq: ", "x".repeat(5000)),
  );
  const property = fc.property(fc.constantFrom("app", "postgres"), fc.array(piece), (process, pieces) => {
    const { text, error } = logEvent(process, pieces.join(""));
    expect(text.length + (error?.message.length ?? 0)).toBeLessThanOrEqual(4500);
  });
  fc.assert(property, { seed: 4 });
});

test("old lines do not count, and new ones do", async () => {
  const root = scratchFolder();
  writeFileSync(join(root, "app.log"), `error: ${MISSING}\n`);
  const watch = await observed({ ...REMOTE, root, logs: { app: "tail -f app.log" } });
  expect(watch.sources().filter(({ observed, reason }) => observed || !reason)).toEqual([]);
  appendFileSync(join(root, "app.log"), 'error: relation "scores" does not exist\r\n');
  await until(() => expect(watch.of("log")).toMatchObject([{ process: "app", error: { code: "42P01" } }]));
  expect(watch.source("logs")?.observed).toBe(true);
});

test("a backlog that comes late is known by its dates", async () => {
  const root = scratchFolder();
  const command = "echo connecting; until [ -f go ]; do sleep 0.05; done; tail -f pg.log";
  const watch = await observed({ ...REMOTE, root, logs: { postgres: command } });
  const fresh = `${new Date().toISOString()} LOG:  checkpoint`;
  writeFileSync(join(root, "pg.log"), `${OLD} ERROR:  ${MISSING}\n\tits second line\n${fresh}\n`);
  writeFileSync(join(root, "go"), "");
  await until(() => expect(watch.of("log").map(({ text }) => text)).toEqual([fresh]));
});

test("a follower that ends is a source that was not observed", async () => {
  const watch = await observed({ ...REMOTE, logs: { app: "echo no such pod >&2; exit 1" } });
  const reason = "logs.app ended with exit code 1. no such pod";
  await until(() => expect(watch.source("logs")).toEqual({ name: "logs", observed: false, reason }));
});
