import { existsSync } from "node:fs";
import { execa } from "execa";
import { afterEach } from "vitest";
import { openSandbox } from "../../harness/app/open-sandbox.ts";
import { isolationOf } from "../../harness/project/target.ts";
import { makeProject } from "../support/project.ts";

export const SCHEMA =
  "create table notes (id serial primary key, body text); insert into notes (body) values ('first')";

/** It connects only when a request needs the database, and to OTHER_URL if that is set. */
const SERVER = `
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import pg from "pg";

const pool = new pg.Pool({ connectionString: process.env.OTHER_URL ?? process.env.DATABASE_URL });
pool.on("error", () => {});
if (process.env.BOOT_SQL) await pool.query(process.env.BOOT_SQL);
const routes = {
  "GET /count": async () => (await pool.query("select count(*) from notes")).rows[0].count,
  "GET /process": () => JSON.stringify({ pid: process.pid, env: process.env }),
  "POST /crash": () => process.exit(7),
  "POST /notes": async () => {
    const { rows } = await pool.query("insert into notes (body) values ('new') returning id");
    mkdirSync("uploads", { recursive: true });
    writeFileSync("uploads/" + rows[0].id, "attachment");
  },
};
createServer(async (request, response) => response.end(await routes[request.method + " " + request.url]?.()))
  .listen(process.env.PORT, "127.0.0.1", () => console.log("listening"));
`;

const SETUP = `
import pg from "pg";
const client = new pg.Client();
await client.connect();
await client.query(${JSON.stringify(SCHEMA)});
await client.end();
`;

export function notesProject(files = {}) {
  const manifest = JSON.stringify({ scripts: { start: "node server.mjs" } });
  return makeProject({ "server.mjs": SERVER, "setup.mjs": SETUP, "package.json": manifest, ...files });
}

export function targetOf(root, config) {
  const whole = { app: { command: "node server.mjs" }, database: {}, ...config };
  return { ...whole, name: "test", root, isolation: isolationOf(whole) };
}

const opened = [];
afterEach(() => Promise.all(opened.splice(0).map((sandbox) => sandbox.close())));

export async function open(target, options = {}) {
  const events = [];
  const sandbox = await openSandbox({
    target,
    // In place of the SQL proxy, the app's driver passes the stamp.
    instrument: async (process, _url, witness) => (witness ? { PGOPTIONS: witness.connecting(process) } : {}),
    record: (event) => events.push(event),
    progress() {},
    announce() {},
    signal: new AbortController().signal,
    ...options,
  });
  opened.push(sandbox);
  return { sandbox, events, ...clientOf(sandbox.appUrl) };
}

export function clientOf(appUrl) {
  const send = async (method, path) =>
    (await fetch(appUrl + path, { method, headers: { connection: "close" } })).text();
  return {
    get: (path) => send("GET", path),
    post: (path) => send("POST", path),
    inspect: async () => JSON.parse(await send("GET", "/process")),
  };
}

/** A zombie has ended, though it can still be signalled. */
export async function isAlive(pid) {
  if (!existsSync("/proc/self")) return !(await execa("kill", ["-0", String(pid)], { reject: false })).failed;
  const { stdout } = await execa("cat", [`/proc/${pid}/stat`], { reject: false });
  return /\) [^Z]/.test(stdout);
}

export const PATIENTLY = { timeout: 60_000, interval: 50 };
