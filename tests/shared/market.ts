import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import pg from "pg";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { writeMark } from "../../harness/app/guard/mark.ts";
import { freePort } from "../../harness/support/process/ports.ts";
import { targetOf } from "../sandbox/notes-app.ts";
import { startTestPostgres, type TestPostgres } from "../support/postgres.ts";
import { makeProject } from "../support/project.ts";
import { DECLARED, FILES, SCHEMA } from "./market-app.ts";
import { INSTALLED, isUp, startNode } from "./programs.ts";

let postgres: TestPostgres;
beforeAll(async () => {
  postgres = await startTestPostgres();
});
afterAll(() => postgres.stop());

/** The shop, already running on a plain owner's database unless `appUses` names another, and a project to sweep it. */
export async function openMarket({ marked = true, exclusive = false, appUses = "" } = {}) {
  const database = await postgres.createDatabase({ sql: SCHEMA, plainOwner: true });
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const target = {
    app: { url, state: ["uploads"] },
    database: { url: database.url, exclusive, ...DECLARED },
    settle: { lateWriteMs: 50 },
  };
  const config = `export default ${JSON.stringify({ targets: { develop: target } })};`;
  const project = makeProject({ ...FILES, "gauntlet.config.ts": config });
  const env = { PORT: String(port), DATABASE_URL: appUses || database.url };
  const server = startNode("server.mjs", project.root, env);
  onTestFinished(async () => void (server.kill() && (await server)));
  await isUp(url);
  if (marked) await writeMark(database, targetOf(project.root, target));

  const values = async (text: string) => (await database.pool.query({ text, rowMode: "array" })).rows.flat();
  const uploads = () =>
    readdirSync(join(project.root, "uploads"))
      .map((name) => project.read(`uploads/${name}`))
      .sort();
  async function post(path: string, form: object) {
    const answer = await fetch(url + path, { method: "POST", body: JSON.stringify(form) });
    return answer.json();
  }

  return {
    ...project,
    values,
    uploads,
    post,
    sweep: (journey: string, depth = "surface") =>
      project.gauntlet(["sweep", "--journey", journey, "--depth", depth, "--json", "--no-audit"]),
    /** The lines of a dump, in no order. */
    async dump() {
      const { stdout } = await execa(join(postgres.bin, "pg_dump"), [database.adminUrl]);
      return stdout
        .split("\n")
        .filter((line) => !/^\\(un)?restrict /.test(line))
        .sort();
    },
    /** Somebody else keeps reading the database. */
    async keepBusy() {
      const reader = new pg.Client(database.url);
      await reader.connect();
      const timer = setInterval(() => reader.query("select 1").catch(() => {}), 10);
      onTestFinished(() => {
        clearInterval(timer);
        return reader.end();
      });
    },
    /** A stranger keeps buying. What it returns stops that, and checks that only the stranger's rows are left. */
    startStranger() {
      let running = true;
      const sales = [1];
      const buying = (async () => {
        for (; running; await sleep(40)) sales.push(await post("/buy", { who: 1 }));
      })();
      onTestFinished(() => {
        running = false;
        return buying;
      });
      return async function expectOnlyTheirs() {
        running = false;
        await buying;
        expect(await values("select id from sales order by 1")).toEqual(sales);
        expect(await values("select stock from goods")).toEqual([100_000 - sales.length]);
        expect(await values("select id from people union all select id from remarks")).toEqual([1]);
        expect(uploads()).toEqual(["old"]);
        expect(await values(INSTALLED)).toEqual([]);
      };
    },
  };
}
