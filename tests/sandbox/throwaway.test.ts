import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { RigFault } from "../../harness/support/errors.ts";
import { isListening } from "../../harness/support/process/ports.ts";
import { scratchFolder } from "../support/project.ts";
import { isAlive, notesProject, open, PATIENTLY, SCHEMA, targetOf } from "./notes-app.ts";

const database = { setup: "node setup.mjs" };
beforeEach(() => () => vi.unstubAllEnvs());

test("rows and state folders rewind, and nothing is left after closing", async () => {
  const project = notesProject({ "uploads/kept": "mine" });
  const app = { command: "npm start", state: ["uploads"] };
  const { sandbox, events, get, post, inspect } = await open(targetOf(project.root, { app, database }));
  const { pid, env } = await inspect();

  const before = await sandbox.checkpoint();
  await post("/notes");
  await sandbox.confirmDatabase();
  const after = await sandbox.checkpoint();
  await sandbox.rewind(before);
  expect([await get("/count"), readdirSync(join(project.root, "uploads"))]).toEqual(["1", ["kept"]]);
  await sandbox.rewind(after);
  expect([await get("/count"), project.read("uploads/2")]).toEqual(["2", "attachment"]);

  const dataFolder = (await sandbox.pool.query("show data_directory")).rows[0].data_directory;
  // An interrupted step may never give its connection back.
  await sandbox.pool.connect();
  expect(await sandbox.close()).toEqual({ status: "exact", left: [] });
  expect(readdirSync(join(project.root, "uploads"))).toEqual(["kept"]);
  expect([await isAlive(pid), await isListening(Number(env.PGPORT)), existsSync(dataFolder)]).not.toContain(true);
  expect(events).toContainEqual(expect.objectContaining({ kind: "log", process: "app", text: "listening" }));
  expect(events.filter(({ kind }) => kind === "exit")).toEqual([]);
});

test("a crash is recorded, and a rewind starts the app and its workers again on the same port", async () => {
  const app = {
    command: "node server.mjs",
    workers: { mailer: "echo working; sleep 600" },
    env: { BOOT_SQL: "create table if not exists notes (id serial primary key, body text)" },
  };
  const { sandbox, events, get, post, inspect } = await open(targetOf(notesProject().root, { app }));
  expect(sandbox.journal.tables().map(({ name }) => name)).toEqual(["notes"]);
  const start = await sandbox.checkpoint();

  await post("/crash").catch(() => {});
  await expect
    .poll(() => events.find(({ kind }) => kind === "exit"), PATIENTLY)
    .toMatchObject({ status: "exit code 7" });
  expect(sandbox.appIsRunning()).toBe(false);
  await sandbox.rewind(start);
  expect([sandbox.appIsRunning(), await get("/count")]).toEqual([true, "0"]);
  await expect.poll(() => events.filter(({ process }) => process === "mailer").length, PATIENTLY).toBe(2);

  const { pid } = await inspect();
  await sandbox.rewind(start, { restart: true });
  expect((await inspect()).pid).not.toBe(pid);
});

test("the PG variables follow the final DATABASE_URL, whatever was inherited", async () => {
  vi.stubEnv("PGSSLMODE", "require");
  vi.stubEnv("PGSERVICE", "elsewhere");
  const app = { command: "node server.mjs", env: { PGDATABASE: "other" } };
  const instrument = async () => ({ DATABASE_URL: "postgres://proxy:p%40ss@127.0.0.1:1/proxied" });
  const { inspect } = await open(targetOf(notesProject().root, { app, database }), { instrument });
  const { env } = await inspect();
  expect(env).toMatchObject({
    PGHOST: "127.0.0.1",
    PGPORT: "1",
    PGUSER: "proxy",
    PGPASSWORD: "p@ss",
    PGDATABASE: "proxied",
  });
  expect([env.PGSSLMODE, env.PGSERVICE]).toEqual(["disable", undefined]);
});

test("an app that exits at once fails at once, with the end of its log, and leaves no cluster", async () => {
  const project = notesProject();
  const app = { command: 'echo "$PGPORT" > port; echo "missing secret" >&2; exit 3', readyTimeoutMs: 3_600_000 };
  await expect(open(targetOf(project.root, { app }))).rejects.toThrow(
    /exit code 3 before it was ready.*missing secret/s,
  );
  expect(await isListening(Number(project.read("port")))).toBe(false);
});

test("a failed setup gives its log, and its files are taken back", async () => {
  const { root } = notesProject();
  const config = {
    app: { command: "node server.mjs", state: ["uploads"] },
    database: { setup: "mkdir uploads; echo bad migration; exit 1" },
  };
  await expect(open(targetOf(root, config))).rejects.toThrow(/database\.setup.*exit code 1.*bad migration/s);
  expect(existsSync(join(root, "uploads"))).toBe(false);
});

test("a stranger on the app's port is neither tested nor killed", async () => {
  let requests = 0;
  const stranger = createServer((_request, response) => response.end(String(++requests))).listen(0, "127.0.0.1");
  await once(stranger, "listening");
  const url = `http://127.0.0.1:${stranger.address().port}`;
  const error = await open(targetOf(scratchFolder(), { app: { command: "sleep 600", url } })).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(RigFault);
  expect(error.message).toContain("already listening");
  expect(await (await fetch(url)).text()).toBe("1");
  stranger.close();
});

test("an abort while the app boots stops it", async () => {
  const abort = new AbortController();
  let pid: number | undefined;
  const record = ({ text }) => {
    pid = Number(text);
    abort.abort(new Error("interrupted"));
  };
  const target = targetOf(scratchFolder(), { app: { command: "echo $$; sleep 600" } });
  await expect(open(target, { signal: abort.signal, record })).rejects.toThrow(/interrupted/);
  expect(await isAlive(pid)).toBe(false);
});

test("a sound app whose first POST touches no database is not refused", async () => {
  const { sandbox, post } = await open(targetOf(notesProject().root, { database }));
  await post("/consent");
  await sandbox.confirmDatabase();
  await post("/notes");
  for (let step = 0; step < 5; step++) await sandbox.confirmDatabase();
  expect((await sandbox.pool.query("select from notes")).rowCount).toBe(2);
});

test("an app that never shows in the database is stopped after three write requests", async () => {
  const { sandbox } = await open(
    targetOf(notesProject({ "schema.sql": SCHEMA }).root, { database: { dump: "schema.sql" } }),
  );
  await sandbox.confirmDatabase();
  await sandbox.confirmDatabase();
  await expect(sandbox.confirmDatabase()).rejects.toThrow(/nothing of it showed/);
});
