import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { lockDatabase } from "../../harness/app/guard/lock.ts";
import { runSql } from "../../harness/stores/postgres/server/db.ts";
import { Refusal } from "../../harness/support/errors.ts";
import { freePort } from "../../harness/support/process/ports.ts";
import { startProcess } from "../../harness/support/process/start-process.ts";
import { keyedValue } from "../../harness/support/text/fingerprint.ts";
import { startTestPostgres, type TestPostgres } from "../support/postgres.ts";
import { dumpOf, markedDatabase, postgres } from "./existing.ts";
import { notesProject, open, SCHEMA, targetOf } from "./notes-app.ts";

let otherServer: TestPostgres;
beforeAll(async () => {
  otherServer = await startTestPostgres();
  // A visit from autovacuum counts as other traffic, and would leave the probe unable to tell.
  await runSql(postgres.url, "alter system set autovacuum = off");
  await runSql(postgres.url, "select pg_reload_conf()");
});
afterAll(() => otherServer.stop());

/** A target whose app is already running on `appDatabaseUrl`, as on a develop server. */
async function runningApp(appDatabaseUrl, database, ready = "/") {
  const { root } = notesProject();
  const env = { PORT: String(await freePort()), DATABASE_URL: appDatabaseUrl };
  onTestFinished(startProcess({ command: "node server.mjs", cwd: root, env }).stop);
  return targetOf(root, { app: { url: `http://127.0.0.1:${env.PORT}`, ready }, database });
}

const dropConnections = (name) =>
  runSql(postgres.url, `select pg_terminate_backend(pid, 60000) from pg_stat_activity where datname = '${name}'`);

test.each([
  { exclusive: true, plainOwner: false },
  { exclusive: false, plainOwner: true },
])("the probe refuses an app that reads another database: %o", async ({ exclusive, plainOwner }) => {
  const [watched, used] = [await markedDatabase({ plainOwner }), await postgres.createDatabase({ sql: SCHEMA })];
  const before = await dumpOf(watched.url);
  const opening = open(await runningApp(used.url, { url: watched.url, exclusive }, "/count")).then(() => "opened");
  await expect(opening).rejects.toThrow(Refusal);
  await expect(opening).rejects.toThrow(`the app uses the database "${used.name}"`);
  expect(await dumpOf(watched.url)).toBe(before);
});

test("where the probe cannot tell, the first write that does not show stops the run", async () => {
  const [watched, used] = [await markedDatabase(), await otherServer.createDatabase({ sql: SCHEMA })];
  const { sandbox, post } = await open(await runningApp(used.url, { url: watched.url, exclusive: true }));
  await post("/notes");
  await sandbox.pool.query("insert into notes (body) values ('a step by the world is no sign of the app')");
  await expect(sandbox.confirmDatabase()).rejects.toThrow(/nothing of it showed.*could not tell/s);
});

test.runIf(process.platform === "linux")("so it does for a started app that ignores DATABASE_URL", async () => {
  // No file shows the address, and both fences are taken down.
  const hidden = Buffer.from((await otherServer.createDatabase({ sql: SCHEMA })).url).toString("base64");
  const app = { command: `unset NODE_OPTIONS PGOPTIONS; OTHER_URL="$(echo ${hidden} | base64 -d)" node server.mjs` };
  const { sandbox, post } = await open(targetOf(notesProject().root, { app }));
  await post("/notes");
  await expect(sandbox.confirmDatabase()).rejects.toThrow(Refusal);
});

test("a running app on the right database passes, though its first POST writes nothing", async () => {
  const { url } = await markedDatabase();
  const { sandbox, get, post } = await open(await runningApp(url, { url, exclusive: true }));
  await get("/count");
  await post("/consent");
  for (let step = 0; step < 5; step++) await sandbox.confirmDatabase();
  const answered = await sandbox.journal.noteRequest({ writes: true });
  await post("/notes");
  await answered({ created: true, keys: [keyedValue("notes", "2")] });
  expect([sandbox.ownsApp, await sandbox.close(), await get("/count")]).toEqual([
    false,
    { status: "exact", left: [] },
    "1",
  ]);
});

test("what the app writes as it boots is restored, after lost connections too", async () => {
  const { name, url } = await markedDatabase();
  const before = await dumpOf(url);
  const app = {
    command: "node server.mjs",
    env: { BOOT_SQL: "update notes set body = 'boot'; create table boots ()" },
  };
  const { sandbox, post } = await open(targetOf(notesProject().root, { app, database: { url, exclusive: true } }));
  await post("/notes");
  await dropConnections(name);
  expect(await sandbox.close()).toEqual({ status: "exact", left: [] });
  expect(await dumpOf(url)).toBe(before);
});

test("an app that writes and then fails to boot leaves the database as it was", async () => {
  const { url } = await markedDatabase();
  const before = await dumpOf(url);
  const app = { command: `'${postgres.bin}/psql' -c 'delete from notes'; exit 1` };
  await expect(open(targetOf("/", { app, database: { url, exclusive: true } }))).rejects.toThrow(/DELETE 1/);
  expect(await dumpOf(url)).toBe(before);
});

test("a second sweep is refused while the lock is held, and the lock holds no snapshot", async () => {
  const { name, url, pool } = await markedDatabase();
  const lock = await lockDatabase(url);
  await dropConnections(name);
  await lock.confirm();
  const holders = "select backend_xmin from pg_stat_activity join pg_locks using (pid) where locktype = 'advisory'";
  expect((await pool.query(holders)).rows).toEqual([{ backend_xmin: null }]);
  await expect(open(targetOf("/", { database: { url } }))).rejects.toThrow("Another sweep holds");
  await lock.release();
  expect((await pool.query(holders)).rows).toEqual([]);
});
