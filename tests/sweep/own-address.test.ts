import { expect, test } from "vitest";
import { appVariables } from "../../harness/project/app-variables.ts";
import { loadProject } from "../../harness/project/load-project.ts";
import { Origins } from "../../harness/record/http/origins.ts";
import { initProject } from "../../harness/setup/init/init.ts";
import { UsageError } from "../../harness/support/errors.ts";
import { makeProject } from "../support/project.ts";

/** It listens on IPv4 alone, keeps a connection to something that is no database, and checks the origin of a write. */
const SERVER = `
import { createServer } from "node:http";
import { connect } from "node:net";
import pg from "pg";
const other = createServer().listen(0, "127.0.0.1", () => connect(other.address().port, "127.0.0.1"));
createServer(async (request, response) => {
  if (request.method === "GET") return response.setHeader("content-type", "text/html").end('<form method="post"><button>Join</button></form>');
  if (request.headers.origin !== process.env.AUTH_URL) return response.writeHead(403).end('{"code":"INVALID_ORIGIN"}');
  await new pg.Pool().query("insert into members values ($1)", [request.headers.host]);
  response.end("Welcome");
}).listen(process.env.PORT, "127.0.0.1");`;

const JOURNEY = `
import { defineJourney } from "gauntlet-harness";
export default defineJourney("join", async ({ step, page }) => {
  await step("Join", async () => {
    await page.goto("/");
    await page.goto(page.url().replace("//localhost", "//team.localhost"));
    await page.getByText("Join").click();
    await page.getByText("Welcome").waitFor({ timeout: process.env.KNOWS ? 10_000 : 300 });
  });
});`;

const CONFIG = `export default { targets: { local: {
  app: { command: "node server.mjs", env: ({ url }) => ({ AUTH_URL: process.env.KNOWS && url.replace("//", "//team.") }) },
  database: { dump: "schema.sql" }, settle: { lateWriteMs: 0 },
} } };`;

test("an app that checks its origin is quoted when it refuses, and accepts once app.env tells it", async () => {
  const { gauntlet } = makeProject({
    "server.mjs": SERVER,
    "schema.sql": "create table members (host text primary key);",
    "journeys/join.ts": JOURNEY,
    "gauntlet.config.ts": CONFIG,
  });
  const sweep = async (env) => JSON.parse((await gauntlet(["sweep", "--depth", "surface", "--json"], env)).stdout);

  const refused = await sweep({});
  expect(refused.exitCode).toBe(2);
  expect(refused.findings[0].reality).toMatch(/403.*INVALID_ORIGIN/);
  expect(refused.doubts).toContainEqual(expect.stringMatching(/403.*INVALID_ORIGIN/));

  const accepted = await sweep({ KNOWS: "1" });
  expect(accepted.findings).toEqual([]);
  expect(accepted.steps[0].changes).toMatchObject([{ table: "members" }]);
});

test("a subdomain of localhost is the app only on a port that Gauntlet gave it", () => {
  const urls = [
    "http://a.b.localhost:7/",
    "http://a.localhost:8/",
    "http://a.localhost.test:7/",
    "http://notlocalhost:7/",
  ];
  const allowed = (ownsPort: boolean) =>
    urls.filter((url) => new Origins("http://localhost:7", [], { ownsPort }).allows(url));
  expect([allowed(true), allowed(false)]).toEqual([["http://a.b.localhost:7/"], []]);
});

test("app.env is called once for an address, and what it returns is checked", () => {
  const app = { env: ({ url }) => ({ URL: url, SECRET: String(Math.random()) }) };
  expect(appVariables(app, "http://localhost:7")).toEqual({
    ...appVariables(app, "http://localhost:7"),
    URL: "http://localhost:7",
  });
  for (const env of [() => undefined, async () => ({}), () => ({ PORT: 3 }), () => JSON.parse("{")]) {
    expect(() => appVariables({ env })).toThrow(UsageError);
  }
});

test("init gives the app its address under the names that it and its libraries read, and no others", async () => {
  const { root } = makeProject({
    "package.json": JSON.stringify({ scripts: { dev: "next dev" }, dependencies: { "better-auth": "1" } }),
    "db.js": "connect(process.env.DATABASE_URL, process.env.NEXT_PUBLIC_APP_URL, import.meta.env.BASE_URL)",
    ".env":
      "NEXTAUTH_URL=http://localhost:3000/api/auth\nSERVER_URL=https://api.example.test\nSEARCH_URL=http://localhost:7700",
  });
  await initProject(root);
  const url = "http://localhost:7";
  expect(appVariables((await loadProject(root)).config.targets.local.app, url)).toEqual({
    BETTER_AUTH_URL: url,
    NEXTAUTH_URL: `${url}/api/auth`,
    NEXT_PUBLIC_APP_URL: url,
  });
});
