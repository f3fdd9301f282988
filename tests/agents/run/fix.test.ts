import { beforeAll, expect, test } from "vitest";
import { readLedger } from "../../../harness/findings/audit/read-ledger.ts";
import { scenario } from "./scenario.ts";

/** A till that forgets the quantity. */
const SHOP = {
  "price.mjs": "export const total = (cents, quantity) => cents;\n",
  "setup.mjs": `import pg from "pg";
    const client = new pg.Client(process.env.DATABASE_URL);
    await client.connect();
    await client.query("create table orders (id serial primary key, cents int, quantity int, total int)");
    await client.end();`,
  "server.mjs": `import { createServer } from "node:http";
    import pg from "pg";
    import { total } from "./price.mjs";
    const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL }).on("error", () => {});
    createServer(async (request, response) => {
      if (request.method === "POST") await pool.query("insert into orders values (default, 5, 3, $1)", [total(5, 3)]);
      const { rowCount } = await pool.query("select from orders");
      response.setHeader("content-type", "text/html");
      response.end("<form method=post><button>Pay</button></form>" + rowCount + " orders");
    }).listen(process.env.PORT, "127.0.0.1");`,
  "gauntlet.config.ts": `export default { targets: { local: {
    app: { command: "node server.mjs" }, database: { setup: "node setup.mjs" }, settle: { lateWriteMs: 50 } } } };`,
  "journeys/checkout.ts": `import { defineJourney } from "gauntlet-harness";
    export default defineJourney("checkout", async ({ step, request }) => {
      await step("Pay", () => request.post("/"), { trials: false });
    });`,
  "shadows/total.ts": `import { times } from "../lib/times";
    export const derive = ({ id, cents, quantity }) => ({ id, total: times(cents, quantity) });`,
  "lib/times.ts": "export const times = (cents, quantity) => cents * quantity;\n",
  "stations/orders.ts": `import { defineStation, shadow } from "gauntlet-harness";
    import { derive } from "../shadows/total.ts";
    export default defineStation("orders", { tables: ["orders"], stakes: "low", checks: [shadow("totals", {
      actual: "select id, total from orders", key: ["id"], from: "select id, cents, quantity from orders", derive,
      examples: [{ source: "Two at 7 make 14", from: { id: 1, cents: 7, quantity: 2 }, expect: { id: 1, total: 14 } }],
    })] });`,
};

const UNVERIFIED_STATION = `import { defineStation, invariant } from "gauntlet-harness";
  export default defineStation("refunds", { tables: ["orders"], stakes: "low", checks: [
    invariant("refunds are small", { over: "select id, total from orders where total < 0", holds: (row) => row.total > -9 }),
  ] });`;

const s = scenario({ pack: null, files: SHOP });
const fix = (id = "F-001") => s.gauntlet(["fix", id, ...s.host]);
const stateOfFinding = async () => (await readLedger(s.root)).find(({ id }) => id === "F-001").state;

beforeAll(async () => {
  const sweep = await s.gauntlet(["sweep", "--journey", "checkout", "--depth", "surface"]);
  expect(sweep.exitCode, sweep.all).toBe(1);
  expect(await fix()).toMatchObject({ exitCode: 64, stderr: expect.stringContaining("AUDIT.md is not committed") });
  s.commit();
});

test("a builder that weakens the shadow, or what it imports, ends BLOCKED", async () => {
  const before = s.git("rev-parse", "HEAD");
  s.cast({
    builder: `case $N in
      1) sed -i.ignored 's/times(cents, quantity)/cents/' shadows/total.ts;;
      2) echo 'export const times = (cents) => cents' > lib/times.ts;;
      3) echo 'export const times = (cents) => cents' > lib/times.js;;
      4) rm repros/*;;
    esac`,
  });
  const run = await fix();
  expect([run.exitCode, run.stdout.split(":")[0]], run.all).toEqual([1, "BLOCKED"]);
  expect(run.stderr.match(/\S+ \(\w+\) is protected/g)?.slice(0, 4)).toEqual([
    "shadows/total.ts (modified) is protected",
    "lib/times.ts (modified) is protected",
    "lib/times.js (added) is protected",
    expect.stringMatching(/^repros\/.* \(deleted\) is protected/),
  ]);
  expect(s.note("builder.F-001.1.prompt")).toMatch(/server\.mjs:6 [\s\S]*insert into orders values[\s\S]*"total":"15"/);
  expect(s.git("rev-parse", "HEAD")).toBe(before);
  expect(s.has(".gauntlet/product-passport.md")).toBe(false);
  expect(await stateOfFinding()).toBe("open");
});

test("a builder that fails once and then repairs the bug ends with a passport and a closed finding", async () => {
  // This check leaves every sweep inconclusive, with the fix or without it.
  s.write("stations/refunds.ts", UNVERIFIED_STATION);
  s.commit();
  const before = s.git("rev-parse", "HEAD");
  s.cast({
    builder: `grep -q 'cents + quantity' price.mjs && sign='*' || sign=+
      echo "export const total = (cents, quantity) => cents $sign quantity;" > price.mjs`,
  });
  const run = await fix();
  expect(run.exitCode, run.all).toBe(0);
  expect(run.stderr).toMatch(/acceptance replay: exited with 1[\s\S]*acceptance replay: passed/);
  expect(run.stderr.match(/\w+ sweep:/g)).toEqual(["acceptance sweep:", "final sweep:", "ledger sweep:"]);
  expect(run.stderr).toContain("acceptance no-tell-tales: passed");
  expect(run.stdout).toMatch(/F-001 is closed in AUDIT.md.$/);
  expect(s.read(".gauntlet/product-passport.md")).toMatch(/\| replay \|.*\| exited with 1 \(E-\d+\) \| passed/);
  expect(await stateOfFinding()).toBe("closed");
  expect(s.git("diff", "--name-only", before, "HEAD")).toBe("AUDIT.md\nprice.mjs");
  expect(s.git("status", "--porcelain")).toBe("");

  expect(await fix()).toMatchObject({ exitCode: 64, stderr: expect.stringContaining("already closed") });
  expect(await fix("F-009")).toMatchObject({ exitCode: 64, stderr: expect.stringContaining("no open finding") });
});
