import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { beforeAll, expect, test, vi } from "vitest";
import { runSql } from "../../harness/stores/postgres/server/db.ts";
import { isListening } from "../../harness/support/process/ports.ts";
import { REPO, scratchFolder } from "../support/project.ts";
import { configFor, dumpOf, markedDatabase } from "./existing.ts";
import { clientOf, isAlive, notesProject, open, PATIENTLY, targetOf } from "./notes-app.ts";

const HOLDER = `
import { openSandbox } from ${JSON.stringify(join(REPO, "dist/app/open-sandbox.js"))};
const sandbox = await openSandbox({
  target: JSON.parse(process.argv[2]), record() {}, progress() {}, announce() {},
  instrument: async (name, _url, witness) => (witness ? { PGOPTIONS: witness.connecting(name) } : {}),
  signal: new AbortController().signal,
});
process.on("SIGINT", async () => {
  const wasRunning = (await fetch(sandbox.appUrl + "/count")).ok;
  console.log(JSON.stringify({ wasRunning, ...(await sandbox.close()) }));
});
console.log(sandbox.appUrl);
`;
const app = { command: "npm start", state: ["uploads"] };

/** Opens a sandbox in a process that leads its own group, as a terminal's job does, and makes a note through it. */
async function midRun(database) {
  const config = configFor({ app, database });
  const project = notesProject({ "holder.mjs": HOLDER, "gauntlet.config.ts": config, "uploads/kept": "mine" });
  const target = targetOf(project.root, { app, database });
  const options = { cwd: project.root, detached: true, reject: false, stderr: "inherit" };
  const holder = execa(process.execPath, ["holder.mjs", JSON.stringify(target)], options);
  const [appUrl] = await once(createInterface(holder.stdout), "line");
  const { post, inspect } = clientOf(appUrl);
  await post("/notes");
  const uploads = () => readdirSync(join(project.root, "uploads"));
  expect(uploads()).toEqual(["2", "kept"]);
  const signal = (name) => process.kill(-holder.pid, name) && holder;
  return { project, target, signal, uploads, server: await inspect() };
}

beforeAll(() => {
  vi.stubEnv("XDG_CACHE_HOME", scratchFolder());
  return () => vi.unstubAllEnvs();
});

test("Ctrl-C reaches neither Postgres nor an app under npm run, and afterwards no process is left", async () => {
  const { signal, uploads, server } = await midRun({ setup: "node setup.mjs" });
  const { stdout, exitCode } = await signal("SIGINT");
  expect(JSON.parse(stdout.split("\n")[1])).toEqual({ wasRunning: true, status: "exact", left: [] });
  expect([exitCode, uploads(), await isAlive(server.pid)]).toEqual([0, ["kept"], false]);
  expect(await isListening(Number(server.env.PGPORT))).toBe(false);
});

test("kill -9 leaves no app, cluster or temporary folder, and gauntlet restore puts the files back", async () => {
  const { project, signal, uploads, server } = await midRun({ setup: "node setup.mjs" });
  const [{ data_directory: data }] = await runSql(server.env.DATABASE_URL, "show data_directory");
  expect(existsSync(data)).toBe(true);
  await signal("SIGKILL");
  const leftovers = async () => [
    await isAlive(server.pid),
    await isListening(Number(server.env.PGPORT)),
    existsSync(join(data, "..")),
  ];
  await expect.poll(leftovers, PATIENTLY).toEqual([false, false, false]);
  expect([(await project.gauntlet(["restore", "--target", "develop"])).exitCode, uploads()]).toEqual([0, ["kept"]]);
});

test("after kill -9, gauntlet restore finishes the job with the app down", async () => {
  const { url } = await markedDatabase();
  const before = await dumpOf(url);
  const { project, signal, uploads } = await midRun({ url, exclusive: true });
  await signal("SIGKILL");
  const { exitCode, all } = await project.gauntlet(["restore", "--target", "develop"]);
  expect([all, exitCode]).toEqual(['The target "develop" is restored exactly.', 0]);
  expect([await dumpOf(url), uploads()]).toEqual([before, ["kept"]]);
});

test("after kill -9, the next sweep finishes the job by itself", async () => {
  const { url } = await markedDatabase();
  const { target, signal, uploads } = await midRun({ url, exclusive: true });
  await signal("SIGKILL");
  const { get } = await open(target);
  expect([await get("/count"), uploads()]).toEqual(["1", ["kept"]]);
});
