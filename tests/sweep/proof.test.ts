import { readdirSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { makeProject } from "../support/project.ts";

/** Totals are a cent too high. A seeded order is right, so the check holds even when no order is made. */
const project = makeProject({
  "setup.mjs": `import pg from "pg";
    const client = new pg.Client(process.env.DATABASE_URL);
    await client.connect();
    await client.query(\`create table users (email text primary key);
      create table orders (id serial primary key, state text, total int);
      insert into orders (state, total) values ('paid', 500)\`);
    await client.end();`,
  "server.mjs": `import { createServer } from "node:http";
    import { text } from "node:stream/consumers";
    import pg from "pg";
    const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL }).on("error", () => {});
    const { CHANGE } = process.env;
    createServer(async (request, response) => {
      const email = await text(request);
      const isUsual = /example|\\.[0-9a-f]{8}@/.test(email);
      if (CHANGE === "fixed, for members only" && email && !email.endsWith("@example.com")) response.statusCode = 403;
      else if (request.url === "/join") await pool.query("insert into users values ($1)", [email]);
      else if (request.url === "/order" && CHANGE !== "switched off") {
        const isRight = CHANGE === "fixed, for members only" || (CHANGE === "special case" && isUsual);
        const order = [CHANGE === "hidden" ? "draft" : "paid", isRight ? 500 : 501];
        await pool.query("insert into orders (state, total) values ($1, $2)", order);
      } else await pool.query("select from orders");
      response.end("ok");
    }).listen(process.env.PORT, "127.0.0.1");`,
  "gauntlet.config.ts": `export default { targets: { local: {
    app: { command: "node server.mjs", env: { CHANGE: process.env.CHANGE ?? "" } },
    database: { setup: "node setup.mjs" }, settle: { lateWriteMs: 50 } } } };`,
  "journeys/buy.ts": `import { defineJourney } from "gauntlet-harness";
    export default defineJourney("buy", async ({ step, request, actor }) => {
      await step("Join", () => request.post("/join", { data: actor.email }));
      await step("Order", () => request.post("/order", { data: actor.email }));
    });`,
  "stations/orders.ts": `import { defineStation, invariant } from "gauntlet-harness";
    export default defineStation("orders", { tables: ["orders"], stakes: "low", checks: [
      invariant("totals", { over: "select id, total from orders where state = 'paid'", holds: (row) => row.total === 500 }),
    ] });`,
});

const reproFile = () => `repros/${readdirSync(`${project.root}/repros`)[0]}`;
const replay = async (CHANGE: string) =>
  JSON.parse((await project.gauntlet(["replay", "F-001", "--json"], { CHANGE })).stdout);

beforeAll(async () => {
  const sweep = await project.gauntlet(["sweep", "--depth", "surface"]);
  expect(sweep.exitCode, sweep.all).toBe(1);
  expect(parse(project.read(reproFile())).writes).toEqual({ Join: ["insert users"], Order: ["insert orders"] });
});

test("a feature that is switched off is not fixed", async () => {
  expect(await replay("switched off")).toMatchObject({ exitCode: 2, reason: expect.stringContaining("insert orders") });
});

test("a fix for the usual actors alone still reproduces", async () => {
  expect(await replay("special case")).toMatchObject({ outcome: "reproduced", exitCode: 1 });
});

test("a repro of format 1 does not pass on seeded rows alone, and passes a real fix in an app that admits one domain", async () => {
  const { writes, ...repro } = parse(project.read(reproFile()));
  project.write(reproFile(), stringify({ ...repro, format: 1 }));
  expect(await replay("hidden")).toMatchObject({ exitCode: 2, reason: expect.stringContaining('"totals"') });
  expect(await replay("fixed, for members only")).toMatchObject({ outcome: "passed", exitCode: 0 });
});
