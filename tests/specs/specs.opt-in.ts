import { appendFileSync, cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sweep } from "../../dist/index.js";
import { REPO } from "../support/project.ts";
import { marketWith, titlesOf, trialsOf } from "./project.ts";

const SLOW = 900_000;
const JOIN = `
  import { expect, test } from "@playwright/test";
  async function submit(page, button, fields = {}) {
    for (const [label, value] of Object.entries(fields)) await page.getByLabel(label, { exact: true }).fill(value);
    await page.getByRole("button", { name: button, exact: true }).click();
    await expect(page.getByRole("status")).not.toBeEmpty();
  }
  async function join(page, name) {
    await page.goto("/");
    await submit(page, "Join", { Name: name, Email: name + "@example.com", Password: "Sup3r-secret!" });
  }`;
const kindsOf = ({ findings }) => findings.map((one) => `${one.class} ${one.kind} ${one.trial?.kind}`).sort();

test.each(["buy", "sell", "talk"])(
  "the spec %s finds what the journey does",
  async (name) => {
    const market = marketWith();
    cpSync(join(REPO, "fixtures/market/journeys"), join(market.root, "journeys"), { recursive: true });
    const [ofJourney] = await market.sweep(["--no-audit", "--journey", name], { FLAW: "all" });
    const file = `e2e/${name === "sell" ? "signed-in/" : ""}${name}.spec.ts`;
    const [ofSpec] = await market.sweep(["--no-audit", "--spec", file], { FLAW: "all" });
    expect(ofJourney.findings.length).toBeGreaterThan(2);
    expect(kindsOf(ofSpec)).toEqual(kindsOf(ofJourney));
    expect(ofSpec.steps.filter(({ seen }) => !seen.screenshot)).toEqual([]);
  },
  SLOW,
);

test(
  "the sound market gives no finding, and a shared request is tried once",
  async () => {
    const results = await marketWith().sweep([]);
    expect(results.map(({ exitCode, findings }) => [exitCode, findings])).toEqual(Array(3).fill([0, []]));
    const triesJoin = (result) => trialsOf(result).some(({ step }) => step === "Click Join");
    expect(results.map(triesJoin)).toEqual([true, false, false]);
  },
  SLOW,
);

test(
  "a seeded user's saved login, with a second user, finds a bug that replays",
  async () => {
    const market = marketWith({
      "gauntlet.config.ts": `export default { targets: { local: {
        app: { command: "node app/server.js" }, database: { setup: "node app/setup.js" },
        secondUser: { signIn: { "member1@example.com": "member2@example.com" } } } } }`,
      "playwright.config.ts": `export default {
        testDir: "e2e", globalSetup: "./e2e/global.ts", use: { baseURL: "http://localhost:3000" },
        webServer: { command: "false", port: 3000, env: { SIGN_IN: "on" } },
        projects: [{ name: "setup", testMatch: /setup/ }, { name: "app", dependencies: ["setup"], use: { storageState: "auth.json" } }] }`,
      "e2e/global.ts": "export default async (config) => { await fetch(config.projects[0].use.baseURL); }",
      "e2e/auth.setup.ts": `import { test } from "@playwright/test";
        test("sign in", async ({ request }) => {
          await request.post("/join", { form: { email: "member1@example.com", password: "Sup3r-secret!" } });
          await request.storageState({ path: "auth.json" });
        });`,
      "e2e/ticket.spec.ts": `${JOIN}
        test("closes a ticket", async ({ page }) => {
          await page.goto("/shop");
          await submit(page, "Open ticket", { Subject: "Chipped rim " + Date.now() });
          await page.getByRole("listitem").filter({ hasText: "Chipped rim" }).getByRole("button", { name: "Close ticket" }).click();
        });`,
    });
    appendFileSync(
      join(market.root, "app/accounts.js"),
      `if (process.env.SIGN_IN) accounts["POST /join"] = async ({ body }) => {
        const token = randomBytes(16).toString("hex");
        await all("insert into sessions select $1, id from users where email = $2", [token, body.email]);
        return { ...redirect("/products", "Welcome"), token };
      };`,
    );
    const flawed = { FLAW: "other-tenant" };
    const [result] = await market.sweep(["--step", "Click Close ticket"], flawed);
    expect(kindsOf(result)).toEqual(["confirmed wrong-person wrong-person"]);
    expect((await market.gauntlet(["replay", "F-001"], flawed)).exitCode).toBe(1);
    expect((await market.gauntlet(["replay", "F-001"])).exitCode).toBe(0);
  },
  SLOW,
);

test(
  "two people in two contexts are each tried as themselves",
  async () => {
    const market = marketWith({
      "two.spec.ts": `${JOIN}
        test("two people", async ({ page, browser }) => {
          const other = await browser.newPage();
          await join(page, "ann");
          await join(other, "bob");
          await page.goto("/shop");
          await submit(page, "Open ticket", { Subject: "Chipped rim" });
          await other.goto("/shop");
          await submit(other, "Open ticket", { Subject: "Late parcel" });
          await submit(page, "Close ticket");
        });`,
    });
    const args = ["--no-audit", "--spec", "two.spec.ts", "--step", "Click Close ticket"];
    const [flawed] = await market.sweep(args, { FLAW: "other-tenant" });
    expect(kindsOf(flawed)).toEqual(["confirmed wrong-person wrong-person"]);
    expect(await market.sweep(args)).toMatchObject([{ exitCode: 0, findings: [] }]);
  },
  SLOW,
);

test(
  "failing, skipped and serial tests, through the API",
  async () => {
    const { root } = marketWith({
      "a.spec.ts": `${JOIN}
        test("fails", async ({ page }) => {
          await join(page, "ann");
          await expect(page.getByRole("status")).toHaveText("Goodbye", { timeout: 200 });
        });
        test("skips itself", () => test.skip());
        test.skip("is skipped", () => {});
        test.describe.serial("in turn", () => {
          let page;
          test.beforeAll(async ({ browser }) => { page = await browser.newPage(); });
          test("joins", () => join(page, "ann"));
          test("replies", async () => {
            await page.goto("/posts/1");
            await submit(page, "Reply", { Comment: "Hello" });
          });
        });`,
    });
    const options = { config: root, spec: join(root, "a.spec.ts"), grep: "fails|skip|replies", depth: "surface" };
    const [fails, skips, replies, ...others] = await sweep(options);
    expect(others).toEqual([]);
    expect(fails.steps.at(-1).error).toMatch(/Goodbye.*\(a\.spec\.ts:\d+\)$/);
    expect([fails.exitCode, skips.exitCode, replies.exitCode]).toEqual([2, 2, 0]);
    expect(titlesOf(replies)).toEqual(["Click Join", "Click Reply"]);
    expect(existsSync(join(root, "test-results"))).toBe(false);
  },
  SLOW,
);
