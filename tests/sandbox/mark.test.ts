import { statSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { isSameDatabase } from "../../harness/app/guard/identity.ts";
import { readMarking, requireMarkedApp, writeMark } from "../../harness/app/guard/mark.ts";
import { serverUser } from "../../harness/stores/postgres/server/data-folder.ts";
import { closePool, openPool, runSql } from "../../harness/stores/postgres/server/db.ts";
import { Refusal } from "../../harness/support/errors.ts";
import { freePort } from "../../harness/support/process/ports.ts";
import { startProcess } from "../../harness/support/process/start-process.ts";
import { CLI, makeProject, scratchFolder } from "../support/project.ts";
import { configFor, dumpOf, markedDatabase, postgres } from "./existing.ts";
import { notesProject, open, PATIENTLY, SCHEMA, targetOf } from "./notes-app.ts";

async function at(url, work) {
  const pool = openPool(url);
  return work({ url, pool }).finally(() => closePool(pool));
}
const stateAt = async (url) => (await at(url, readMarking)).state;
const markAt = (url) => at(url, (database) => writeMark(database, targetOf("/", {})));
const appAt = (url) => targetOf("/", { app: { url } });

test("an unmarked database on loopback is refused before any write, and before the app starts", async () => {
  const { url, pool } = await postgres.createDatabase({ sql: SCHEMA });
  await runSql(postgres.url, `alter database ${new URL(url).pathname.slice(1)} set default_transaction_read_only = on`);
  const project = notesProject({
    "gauntlet.config.ts": configFor({ app: { command: "touch ran" }, database: { url } }),
  });
  const error = await open(targetOf(project.root, { app: { command: "touch ran" }, database: { url } })).catch(
    (e) => e,
  );
  expect(error).toBeInstanceOf(Refusal);
  expect(error.message).toContain("gauntlet mark --target test");
  expect(() => project.read("ran")).toThrow("ENOENT");
  expect((await project.gauntlet(["restore", "--target", "develop"])).exitCode).toBe(3);
  expect((await pool.query("select from notes")).rowCount).toBe(1);
});

test("the mark adds nothing to the schema, and keeps the database's own comment", async () => {
  const { name, url, pool } = await postgres.createDatabase({ plainOwner: true, sql: SCHEMA });
  await pool.query(`comment on database ${name} is 'Team''s \\ data'`);
  const before = await dumpOf(url);
  await markAt(url);
  await markAt(url);
  expect([await stateAt(url), await dumpOf(url)]).toEqual(["marked", before]);
  const { rows } = await pool.query(
    "select shobj_description(oid, 'pg_database') from pg_database where datname = $1",
    [name],
  );
  expect(rows[0].shobj_description).toMatch(/^Team's \\ data\ngauntlet-sandbox [^\n]+$/);

  await pool.query(`comment on database ${name} is 'gauntlet-sandbox {"format":2}'`);
  await expect(stateAt(url)).rejects.toThrow("Upgrade Gauntlet");
  await pool.query(`comment on database ${name} is 'gauntlet-sandbox {"format":1'`);
  expect(await stateAt(url)).toBe("unmarked");
});

test("a role that does not own the database can mark it, and a template copy is not marked", async () => {
  const { name, url } = await postgres.createDatabase({ plainOwner: true });
  await runSql(
    postgres.url,
    `alter database ${name} owner to postgres; grant create on database ${name} to ${name}_owner`,
  );
  await markAt(url);
  await runSql(postgres.url, `create database ${name}_copy template ${name}`);
  expect([await stateAt(url), await stateAt(`${url}_copy`)]).toEqual(["marked", "copied"]);
});

test("a dump restored under the same name is not marked", async () => {
  const { name, url, pool } = await markedDatabase();
  const input = await dumpOf(url, "--create");
  await closePool(pool);
  await runSql(postgres.url, `drop database ${name} with (force)`);
  await execa(join(postgres.bin, "psql"), ["-X", "-v", "ON_ERROR_STOP=1", postgres.url], { input });
  expect(await stateAt(url)).toBe("copied");
});

test("a physical backup is not marked, and a mark outlasts a crash and a restart", async () => {
  const databases = [await markedDatabase(), await markedDatabase({ plainOwner: false })];
  const [folder, port, user] = [scratchFolder(), await freePort(), await serverUser()];
  await execa(join(postgres.bin, "pg_basebackup"), ["-D", folder, "-d", postgres.url, "-c", "fast", "--no-sync"]);
  if (user) await execa("chown", ["-R", `${user.uid}:${user.gid}`, folder]);
  const urls = databases.map(({ url }) => url.replace(/:\d+\//, `:${port}/`));
  const states = () => Promise.all(urls.map(stateAt));
  const boot = () => {
    const command = [join(postgres.bin, "postgres"), "-D", folder, "-F", "-p", `${port}`, "-h", "127.0.0.1", "-k", ""];
    const server = startProcess({ command, cwd: "/", user, stopSignal: "SIGQUIT", env: { LC_ALL: "C" } });
    onTestFinished(server.stop);
    return server;
  };

  const server = boot();
  await expect.poll(states, PATIENTLY).toEqual(["copied", "copied"]);
  await Promise.all(urls.map(markAt));
  await server.stop();
  boot();
  await expect.poll(states, PATIENTLY).toEqual(["marked", "marked"]);
});

test("a server may change its address or be reached by another name, but a copy elsewhere is another", () => {
  const common = { cluster: "1", oid: "5", name: "shop", port: "5432", dataFolder: null, laidDownAt: null };
  const same = ([host, address], [otherHost, otherAddress]) =>
    isSameDatabase({ ...common, host, address }, { ...common, host: otherHost, address: otherAddress });
  expect(same(["dev.test", "10.0.0.1"], ["dev.test", "10.0.0.2"])).toBe(true);
  expect(same(["dev.test", "10.0.0.1"], ["loopback", "10.0.0.1"])).toBe(true);
  expect(same(["dev.test", "10.0.0.1"], ["prod.test", "10.0.0.2"])).toBe(false);
  expect(same(["loopback", "10.0.0.1"], ["loopback", "10.0.0.2"])).toBe(false);
  expect(same(["dev.test", "loopback"], ["prod.test", "loopback"])).toBe(false);
});

test("the mark is bound to the app's origin, loopback ports aside", async () => {
  const local = await markedDatabase({ app: { url: "http://127.0.0.1:3000" } });
  await requireMarkedApp(local, appAt("http://localhost:4000"));
  await expect(requireMarkedApp(local, appAt("https://develop.test"))).rejects.toThrow(Refusal);

  const remote = await markedDatabase({ app: { url: "https://develop.test/shop" } });
  await requireMarkedApp(remote, appAt("https://DEVELOP.test:443"));
  for (const url of ["https://develop.test:8443", "https://www.test", "http://127.0.0.1.develop.test", undefined]) {
    await expect(requireMarkedApp(remote, appAt(url))).rejects.toThrow("is marked for an app on https://develop.test");
  }
});

test("gauntlet mark shows the database, asks first, and offers a dump instead", async () => {
  const { name, url } = await postgres.createDatabase({ plainOwner: true, sql: SCHEMA });
  const { root } = makeProject({ "gauntlet.config.ts": configFor({ app: { command: "true" }, database: { url } }) });
  const answer = (input) =>
    execa(process.execPath, [CLI, "mark", "--target", "develop"], { cwd: root, input, reject: false });

  const silent = await answer("");
  expect([silent.exitCode, await stateAt(url)]).toEqual([3, "unmarked"]);
  expect(silent.stdout).toMatch(new RegExp(`${name}.*1 table.*notes.*--yes`, "s"));
  expect(silent.stdout).not.toContain(new URL(url).password);

  expect((await answer("n\r\nYes\r\n")).stdout).toContain('dump: "develop.dump"');
  expect([statSync(join(root, "develop.dump")).mode & 0o777, await stateAt(url)]).toEqual([0o600, "unmarked"]);
  expect([(await answer("y\n")).exitCode, await stateAt(url)]).toEqual([0, "marked"]);
});

test("gauntlet mark says what exclusive means, even where a shared target has marked the database", async () => {
  const { url } = await postgres.createDatabase({ plainOwner: true, sql: SCHEMA });
  const markAs = async (exclusive) => {
    const config = configFor({ app: { command: "true" }, database: { url, exclusive } });
    const { root } = makeProject({ "gauntlet.config.ts": config });
    return (await execa(process.execPath, [CLI, "mark", "--yes"], { cwd: root })).stdout;
  };
  expect(await markAs(false)).not.toContain("exclusive");
  expect(await markAs(true)).toMatch(/exclusive: true.*already marked/s);
});
