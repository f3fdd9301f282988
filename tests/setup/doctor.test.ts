import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, beforeAll, expect, test } from "vitest";
import { diagnose, examineNode } from "../../harness/setup/doctor/doctor.ts";
import { runSql } from "../../harness/stores/postgres/server/db.ts";
import { startTestPostgres, type TestPostgres } from "../support/postgres.ts";
import { makeProject } from "../support/project.ts";

let postgres: TestPostgres;
beforeAll(async () => {
  postgres = await startTestPostgres();
  // It would use up transaction ids, by which a test here tells that nothing wrote.
  await runSql(postgres.url, "alter system set autovacuum = off");
  await runSql(postgres.url, "select pg_reload_conf()");
});
afterAll(() => postgres.stop());

const NO_BROWSER = { executablePath: "/no/such/browser" };
const projectWith = (config: object) =>
  makeProject({ "gauntlet.config.ts": `export default ${JSON.stringify(config)};` });
const wrongIn = (diagnoses) => diagnoses.filter(({ status }) => status === "wrong");

test("Node's versions are those of the package", () => {
  const statuses = ["18.20.0", "20.18.3", "20.19.0", "22.12.0", "22.13.0", "23.1.0", "24.0.0"].map(
    (version) => examineNode(version).status,
  );
  expect(statuses).toEqual(["wrong", "wrong", "ok", "wrong", "ok", "wrong", "ok"]);
});

test("each thing that is wrong gets its fix, and the exit code says so", async () => {
  const app = { command: "echo the port is taken; exit 3" };
  const { exitCode, stdout } = await projectWith({
    targets: { local: { app, database: {} } },
    browser: NO_BROWSER,
  }).gauntlet(["doctor"]);
  expect(exitCode).toBe(2);
  expect(stdout).toMatch(/✗ Browser.*Fix: .*✓ Postgres.*✗ App.*the port is taken.*Fix: .*2 things to fix/s);
});

test("an existing database is examined, and not written to", async () => {
  const { url, pool, name } = await postgres.createDatabase({
    plainOwner: true,
    sql: "create table users (email text)",
  });
  const server = createServer((_, response) => response.end()).listen(0, "127.0.0.1");
  await once(server, "listening");
  const app = { url: `http://127.0.0.1:${server.address().port}` };
  const project = projectWith({
    targets: { develop: { app, database: { url, actors: "users.emial" } } },
    browser: NO_BROWSER,
  });
  await pool.query(`revoke create on database ${name} from current_user`);
  const nextTransaction = async () => (await pool.query("select pg_current_xact_id()::text::int as id")).rows[0].id;
  const before = await nextTransaction();
  const diagnoses = await diagnose({ config: project.root }).finally(() => server.close());

  // Any write would have used up a transaction id.
  expect(await nextTransaction()).toBe(before + 1);
  expect(wrongIn(diagnoses).map(({ fix }) => fix)).toEqual(
    ["executablePath", "gauntlet mark --target develop", "GRANT CREATE", "users.email"].map((part) =>
      expect.stringContaining(part),
    ),
  );
  expect(diagnoses.at(-1)).toMatchObject({ part: "App", status: "ok" });
  expect(JSON.stringify(diagnoses)).not.toContain(new URL(url).password);
});

test("list shows targets without their credentials", async () => {
  const targets = {
    local: { app: { command: "API_TOKEN=sEcr3t-9f8e7d6c node server.js" }, database: {} },
    develop: {
      app: { url: "https://me:sEcr3t@app.test/?key=sEcr3t" },
      database: { url: "postgres://me:sEcr3t@db.test/shop?password=sEcr3t" },
    },
    typo: {
      app: { url: "me:sEcr3t@app.test" },
      database: { url: "postgres://me:1/sEcr3t@db.test/shop", exclusive: true },
    },
  };
  const project = projectWith({ targets });
  project.write(
    "stations/a.ts",
    'console.log("loading"); export default { kind: "station", name: "orders", tables: ["orders"] };',
  );
  const [text, json] = await Promise.all([project.gauntlet(["list"]), project.gauntlet(["list", "--json"])]);
  expect(text.all + json.all).not.toContain("sEcr3t");
  expect(text.stdout).toMatch(/orders +medium stakes.*local \(default\) +throwaway/s);
  expect(JSON.parse(json.stdout).targets[1]).toEqual({
    name: "develop",
    default: false,
    isolation: "shared",
    app: "https://app.test",
    database: "postgres://db.test/shop",
  });
});
