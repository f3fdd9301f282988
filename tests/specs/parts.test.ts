import fc from "fast-check";
import { expect, test } from "vitest";
import { NOTHING_VERIFIED } from "../../harness/findings/exit-code.ts";
import { nameOfSelector, nameOfUrl } from "../../harness/journey/spec/inside/titles.ts";
import { usualServer } from "../../harness/journey/spec/inside/web-server.ts";
import { markSenders, takeTurns } from "../../harness/journey/spec/senders.ts";
import { patternForTests } from "../../harness/journey/spec/start-playwright.ts";
import { appVariables } from "../../harness/project/app-variables.ts";
import { loadProject } from "../../harness/project/load-project.ts";
import { withServerVariables } from "../../harness/project/server-variables.ts";
import { Alias } from "../../harness/record/http/alias.ts";
import { Origins } from "../../harness/record/http/origins.ts";
import { initProject } from "../../harness/setup/init/init.ts";
import { overallExitCode } from "../../harness/sweep/overall.ts";
import { makeProject } from "../support/project.ts";

const APP = "http://localhost:4567";
const CONFIG = 'export default { targets: { local: { app: { command: "true" }, database: {} } } }';

test.each([
  ['internal:role=listitem >> internal:has-text="Mug"i >> internal:role=button[name="Add to cart"i]', "Add to cart"],
  ['internal:role=button[name="Next >> \\"page\\""s] >> nth=0', 'Next >> "page"'],
  ["internal:role=button[name=/^sign in$/i]", "sign in"],
  ['internal:testid=[data-testid="delete-1798912741242"s]', "delete-#"],
  ['internal:text="Order a1b2c3d4"i', "Order #"],
  ["internal:role=button", "button"],
  ['form >> button[type="submit"]', 'button[type="submit"]'],
])("the selector %s names its step the same in every run", (selector, name) => {
  expect(nameOfSelector(selector)).toBe(name);
});

test("any selector or address gives a short name, with no row's id", () => {
  expect(nameOfUrl("http://localhost:3000/api/v1/orders/17/pay?at=5")).toBe("/api/v1/orders/:id/pay");
  const pieces = fc.constantFrom(" >> ", '"', "\\", "/", "internal:text=", "nth=", "[", "a", "http://");
  const isShort = (text) => nameOfSelector(text).length <= 50 && nameOfUrl(text).length <= 100;
  fc.assert(fc.property(fc.string({ unit: pieces, maxLength: 80, size: "max" }), isShort), { seed: 1 });
});

test("a test's pattern matches that test, whatever its title, and no longer one", () => {
  const picksIt = (group, title) => {
    const pattern = new RegExp(patternForTests("/e2e/a.spec.ts", [[group, title]]).slice(1, -1));
    const line = `chromium a.spec.ts ${group} @slow ${title}`;
    return pattern.test(line) && pattern.test(`${line} @tag`) && !pattern.test(`${line} again`);
  };
  fc.assert(fc.property(fc.string({ minLength: 1 }), fc.string({ minLength: 1 }), picksIt), { seed: 1 });
});

test("the usual address leads to the app, and no other does", () => {
  const alias = new Alias(APP, "http://localhost:3000/shop", new Origins(APP, []));
  const headers = { host: "127.0.0.1:3000", origin: "http://127.0.0.1:3000", referer: "http://127.0.0.1:3000/a?b" };
  expect(alias.inward({ url: "http://127.0.0.1:3000//x?y=1", headers })).toEqual({
    url: `${APP}//x?y=1`,
    headers: { host: "localhost:4567", origin: APP, referer: `${APP}/a?b` },
  });
  expect(alias.inward({ url: "http://localhost:3001/", headers: {} }).url).toBe("http://localhost:3001/");
  expect(alias.outward("http://localhost:3000/", { location: `${APP}/b` }).location).toBe("http://localhost:3000/b");
  expect(alias.outward(`${APP}/`, { location: `${APP}/b` }).location).toBe(`${APP}/b`);
});

test("with no usual address, it is the first one on this machine", () => {
  const alias = new Alias(APP, undefined, new Origins(APP, []));
  const leads = (url) => alias.inward({ url, headers: {} }).url;
  expect(["https://cdn.test/", "http://localhost:5173/", "http://localhost:8025/"].map(leads)).toEqual([
    "https://cdn.test/",
    `${APP}/`,
    "http://localhost:8025/",
  ]);
});

test("cookies tell a spec's people apart, even when one is renewed", () => {
  const sent = (cookie?, given?) => ({ request: { headers: { cookie } }, cookies: given && [`${given}; Path=/`] });
  const [ann, renewed, bob] = ["sid=ann12345", "sid=ann67890", "sid=bob12345"];
  const alone = [sent(), sent(undefined, ann), sent(ann, renewed), sent(renewed)];
  markSenders(alone);
  expect(alone.filter((one) => "sender" in one)).toEqual([]);

  const both = [sent(), sent(`${ann}; theme=dark`), sent(`${bob}; theme=dark`), sent(ann)];
  markSenders(both);
  expect(both.map(({ sender }) => sender)).toEqual([undefined, 1, 0, 1]);
  expect([takeTurns(both.slice(0, 3)), takeTurns(both)]).toEqual([false, true]);
});

test("the app gets the webServer's variables, under its own and with its own address", () => {
  const env = { E2E: "1", MODE: "theirs", AUTH_URL: "http://localhost:3000/auth", DATABASE_URL: "postgres://dev" };
  const webServer = [
    { command: "mock", port: 4000 },
    { command: "app", port: 3000, env },
  ];
  const server = usualServer({ webServer }, "http://localhost:3000", process.env);
  expect(server.others).toEqual(["mock"]);
  const config = { targets: { local: { app: { command: "app", env: { MODE: "ours" } } } } };
  const { app } = withServerVariables({ config }, { runner: {}, server }).config.targets.local;
  expect(appVariables(app, APP)).toEqual({ E2E: "1", MODE: "ours", AUTH_URL: `${APP}/auth` });
});

test.each([
  ["npm run e2e:serve", "npm run e2e:serve"],
  ["npm run fixed", "npm run fixed -- --port $PORT"],
  ["npx next dev -p 3100", "npx next dev -p $PORT"],
  ["npm start", "npm run dev"],
])("init offers the specs, and starts the app of the webServer %s", async (command, started) => {
  const scripts = { dev: "next dev", start: "next start", fixed: "next dev -p 3100", "e2e:serve": "node test.js" };
  const { root } = makeProject({
    "package.json": JSON.stringify({ scripts }),
    "db.js": "connect(process.env.DATABASE_URL)",
    "playwright.config.ts": `export default { webServer: { command: "${command}" } }`,
    "tests/e2e/a.spec.ts": 'import { test } from "@playwright/test";',
    "tests/e2e/cart/b.spec.ts": 'import { test } from "../fixtures";\ntest("b", async ({ cart }) => {});',
    "tests/unit/c.test.ts": 'import { test } from "vitest";\ntest("c", async ({ expect }) => {});',
  });
  await initProject(root);
  const { config, journeys } = await loadProject(root);
  expect([config.specs, config.targets.local.app.command, journeys]).toEqual([["tests/e2e"], started, []]);
});

test("init serves the build that the specs run against, and waits for the path that they wait for", async () => {
  const { root } = makeProject({
    "package.json": JSON.stringify({ scripts: { dev: "next dev", start: "next start" } }),
    "db.js": "connect(process.env.DATABASE_URL)",
    ".next/BUILD_ID": "1",
    "playwright.config.ts": `export default { webServer: { command: "npm start", url: "http://localhost:3000/admin" } }`,
  });
  await initProject(root);
  const { app } = (await loadProject(root)).config.targets.local;
  expect(app).toMatchObject({ command: "npm run start", ready: "/admin" });
});

test.each(["@playwright/test", "playwright/test"])("a journey has all of the expect of %s", async (from) => {
  const { root } = makeProject({
    "gauntlet.config.ts": CONFIG,
    "journeys/a.ts": `import { expect } from "${from}";
      export default { kind: "journey", name: "a", async play({ wanted }) {
        let tries = 0;
        await expect.poll(() => ++tries, { intervals: [1] }).toBe(3);
        expect.soft({ a: 1, b: 2 }).toEqual(expect.objectContaining({ a: wanted }));
      } };`,
  });
  const [journey] = (await loadProject(root)).journeys;
  await journey.play({ wanted: 1 });
  await expect(journey.play({ wanted: 2 })).rejects.toHaveProperty("matcherResult");
});

test("a test that only reads does not keep a suite from passing, and one that was not tried does", () => {
  const step = { title: "Open /", by: "actor", stations: [] };
  const unverified = { exitCode: 2, findings: [], doubts: [NOTHING_VERIFIED], coverage: { notWalked: [] } };
  const reads = { ...unverified, journey: "a.spec.ts › reads", steps: [step] };
  const passes = { ...reads, exitCode: 0, doubts: [] };
  const writes = { ...reads, steps: [{ ...step, stations: ["orders"] }] };
  const fails = { ...reads, doubts: ["It fails.", NOTHING_VERIFIED] };
  const suites = [
    [passes, reads],
    [reads, reads],
    [passes, writes],
    [passes, fails],
    [passes, { ...reads, journey: "a" }],
  ];
  expect(suites.map(overallExitCode)).toEqual([0, 2, 2, 2, 2]);
});
