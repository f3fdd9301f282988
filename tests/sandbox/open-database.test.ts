import { chownSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { execa } from "execa";
import { generate } from "selfsigned";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { openDatabase } from "../../harness/app/open-database.ts";
import { runSql } from "../../harness/stores/postgres/server/db.ts";
import { findBinaries } from "../../harness/stores/postgres/server/find-binaries.ts";
import { Refusal, UsageError } from "../../harness/support/errors.ts";
import { startTestPostgres, type TestDatabase, type TestPostgres } from "../support/postgres.ts";
import { makeProject, scratchFolder } from "../support/project.ts";
import { PATIENTLY, SCHEMA, targetOf } from "./notes-app.ts";

let postgres: TestPostgres;
let source: TestDatabase;
beforeAll(async () => {
  postgres = await startTestPostgres();
  source = await postgres.createDatabase({ plainOwner: true, sql: SCHEMA });
});
afterAll(() => postgres.stop());

async function rowsOf(root, database, sql = "select body from notes") {
  const opened = await openDatabase(targetOf(root, { database }));
  return (await opened.pool.query(sql).finally(opened.close)).rows;
}

async function dumpTo(root, ...options) {
  await execa(join(postgres.bin, "pg_dump"), [...options, "--file=my dump", source.url], { cwd: root });
  return join(root, "my dump");
}

test("dates and times stay text, in arrays too, and other types are as pg gives them", async () => {
  const sql = `select '2027-01-02'::date as day, '2027-01-02 03:04:05.000006'::timestamp as at, '1 day'::interval as span,
                      array['2027-01-02', null]::date[] as days, array[1, 2] as numbers, '{"a":1}'::jsonb as json`;
  expect(await rowsOf("/", { url: source.url }, sql)).toEqual([
    {
      day: "2027-01-02",
      at: "2027-01-02 03:04:05.000006",
      span: "1 day",
      days: ["2027-01-02", null],
      numbers: [1, 2],
      json: { a: 1 },
    },
  ]);
});

test("a throwaway is UTF-8, on loopback only, and wants its password", async () => {
  const sql = "select lower('É') as lower, current_setting('listen_addresses') as addresses";
  expect((await source.pool.query(sql)).rows).toEqual([{ lower: "é", addresses: "127.0.0.1" }]);
  await expect(runSql(postgres.url.replace(/:\w+@/, ":wrong@"), "select")).rejects.toMatchObject({ code: "28P01" });
});

test.each(["custom", "directory"])("a %s dump loads", async (format) => {
  const root = scratchFolder();
  await dumpTo(root, `--format=${format}`);
  expect(await rowsOf(root, { dump: "my dump" })).toEqual([{ body: "first" }]);
});

test("a gzipped dump with a BOM, CRLF and an unknown owner loads, before setup", async () => {
  const root = scratchFolder();
  const file = await dumpTo(root);
  writeFileSync(file, gzipSync(`\ufeff${readFileSync(file, "utf8").replaceAll("\n", "\r\n")}`));
  const setup = `'${postgres.bin}/psql' -c "insert into notes (body) values ('second')"`;
  expect(await rowsOf(root, { dump: "my dump", setup })).toEqual([{ body: "first" }, { body: "second" }]);
});

test("a dump that is missing, broken, cut short or for another database is refused", async () => {
  const { root } = makeProject({ broken: "create table a (b int);\ninsert into c values (1);" });
  await expect(rowsOf(root, { dump: "absent" })).rejects.toThrow("does not exist");
  await expect(rowsOf(root, { dump: "broken" })).rejects.toThrow(/line 2.*"c" does not exist/);
  const file = await dumpTo(root, "--create");
  await expect(rowsOf(root, { dump: "my dump" })).rejects.toThrow("a database of its own");
  const whole = readFileSync(await dumpTo(root), "utf8");
  writeFileSync(file, whole.slice(0, whole.indexOf("COPY")));
  await expect(rowsOf(root, { dump: "my dump" })).rejects.toThrow("cut short");
});

test("a URL with gaps never falls back to the PG variables", async () => {
  const { hostname, port, username, password } = new URL(source.url);
  const variables = { PGHOST: hostname, PGPORT: port, PGUSER: username, PGPASSWORD: password, PGDATABASE: source.name };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  for (const url of [
    "",
    " ",
    undefined,
    "postgres://",
    `postgres:///${source.name}`,
    `postgres://${hostname}:${port}`,
  ]) {
    await expect(rowsOf("/", { url }), url).rejects.toThrow(Refusal);
  }
  vi.unstubAllEnvs();
});

test("a bad URL or password is explained, and not repeated", async () => {
  for (const url of [source.url.replace(/:\w+@/, ":hunter#2@"), source.url.replace(/:\w+@/, ":hunter2@"), "hunter2"]) {
    const { message } = await rowsOf("/", { url }).catch((error) => error);
    expect(message).toContain("Fix:");
    expect(message).not.toContain("hunter");
  }
});

test("sslmode means what it means to psql", async () => {
  const usesTls = (mode) =>
    rowsOf("/", { url: `${source.url}?sslmode=${mode}` }, "select ssl from pg_stat_ssl where pid = pg_backend_pid()");
  expect(await usesTls("prefer")).toEqual([{ ssl: false }]);
  await expect(usesTls("require")).rejects.toThrow("does not support SSL");

  const [{ data_directory: data }] = await runSql(postgres.url, "show data_directory");
  const { cert, private: key } = await generate([{ name: "commonName", value: "private" }], { keySize: 2048 });
  for (const [name, text] of Object.entries({ "server.crt": cert, "server.key": key })) {
    writeFileSync(join(data, name), text, { mode: 0o600 });
    chownSync(join(data, name), statSync(data).uid, statSync(data).gid);
  }
  await runSql(postgres.url, "alter system set ssl = on");
  await runSql(postgres.url, "select pg_reload_conf()");
  await expect.poll(() => usesTls("require"), PATIENTLY).toEqual([{ ssl: true }]);
  expect(await usesTls("prefer")).toEqual([{ ssl: true }]);
  await expect(usesTls("verify-full")).rejects.toThrow(/self.signed/);
});

test("a GAUNTLET_POSTGRES_BIN without Postgres is an error, not a fallback", () => {
  vi.stubEnv("GAUNTLET_POSTGRES_BIN", scratchFolder());
  expect(findBinaries).toThrow(UsageError);
  vi.unstubAllEnvs();
});
