import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "@playwright/test";
import type { Browser, Page } from "playwright";
import { afterAll, afterEach, beforeAll, test } from "vitest";
import type { Interleaved, Result } from "../../harness/model/result.ts";
import { reportPageOf } from "../../harness/report/html/report-page.tsx";
import { junitOf } from "../../harness/report/junit.ts";
import { launchTestBrowser } from "../support/browser.ts";
import { scratchFolder } from "../support/project.ts";
import {
  aCheck,
  aFinding,
  aResult,
  aStation,
  aStep,
  hostileResult,
  MISSING_COLUMN,
  sampleResult,
  sql,
} from "./sample-result.ts";

let browser: Browser;
let page: Page;
const complaints: string[] = [];

beforeAll(async () => {
  browser = await launchTestBrowser();
  page = await browser.newPage();
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("request", (request) => /^data:|report\.html$/.test(request.url()) || complaints.push(request.url()));
});
afterEach(() => expect(complaints.splice(0)).toEqual([]));
afterAll(() => browser.close());

async function show(result: Result, folder = scratchFolder()) {
  const path = join(scratchFolder(), "report.html");
  writeFileSync(path, await reportPageOf(folder, result));
  await page.goto(pathToFileURL(path).href);
  return path;
}

const openStep = () => page.getByRole("tabpanel");

test("findings come first, and one step shows its requests, SQL, calls and rows", async () => {
  await show(sampleResult());
  await expect(page.locator("h2")).toHaveText(["Findings", "Journey", "Stations", "Coverage"]);
  await expect(page.locator("#F-002 .turn")).toHaveCount(6);
  await expect(page.locator("#F-002 .guilty")).toHaveCount(2);
  await expect(page.locator("#F-002 .hold")).toHaveCount(1);
  await expect(page.locator(".arc")).toHaveCount(5);
  for (const text of ["POST /pay", "insert into orders", "POST /v1/charges", "3 → 2", "Not observed: Spans"]) {
    await expect(openStep()).toContainText(text);
  }
  await expect(page.locator("#sources")).toContainText("spans not observed the app sent no traces");
});

test("the keyboard moves between steps, follows links and filters events", async () => {
  await show(sampleResult());
  await page.getByRole("tab", { selected: true }).press("Home");
  await expect(openStep()).toContainText("POST /signup");
  await page.keyboard.press("ArrowRight");
  await expect(page.getByRole("tab", { name: "Add the kettle" })).toBeFocused();
  await page.locator("#F-003").getByRole("link", { name: "loyalty job" }).press("Enter");
  await expect(openStep()).toContainText("silent failure");
  await openStep().getByRole("button", { name: "Errors" }).press("Enter");
  await openStep().locator(".event summary").press("Enter");
  await expect(openStep().getByText("$2 = silver")).toBeVisible();
  await page.locator(".map-row", { hasText: "baskets" }).focus();
  await expect(page.locator(".arc:not(.faded)")).toHaveCount(2);
});

test("a step opens on the wrong row, is in the address, and Back returns to its finding", async () => {
  await show(sampleResult());
  await page.locator("#F-001").getByRole("link", { name: "Pay" }).click();
  await expect(openStep().locator(".wrong-row")).toContainText("4199");
  await expect(openStep().locator(".wrong-row")).toBeInViewport();
  await page.keyboard.press("ArrowLeft");
  await expect(page).toHaveURL(/#step-2$/);
  await page.reload();
  await expect(openStep()).toContainText("POST /basket");
  await page.goBack();
  await expect(page).toHaveURL(/#F-001$/);
  await expect(page.locator("#F-001 .headline")).toBeInViewport();
  await page.locator("#station-2").getByRole("link", { name: "F-002" }).click();
  await expect(page.locator("#F-002 .headline")).toBeInViewport();
});

test("a finding names its place in the source, and its command can be copied", async () => {
  const source = [{ file: "app/cart.js", line: 30, foundBy: "span" as const }];
  await show(aResult({ findings: [aFinding({ source, repro: "reports/a-run/repros/F-001-9c1f04.yaml" })] }));
  await expect(page.locator("#F-001")).toContainText("app/cart.js:30");
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.getByRole("button", { name: "Copy" }).click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe("gauntlet replay 9c1f04");
});

test("a long race folds all but the blame, and shows the hold, the wait and the parameters", async () => {
  const [read, write] = ["select n from stock where id = $1", "update stock set n = $1"];
  const interleaving: Interleaved[] = [
    ...Array.from({ length: 20 }, (_, at) => ({ side: "first" as const, event: sql(at, `select ${at}`) })),
    { side: "first", event: sql(20, read, { params: ["77"], durationMs: 0 }), guilty: "read" },
    { side: "second", event: sql(30, write, { params: ["4"] }) },
    { side: "first", event: sql(60, write, { params: ["4"], durationMs: 90 }), guilty: "write", held: true },
    { side: "second", event: sql(140, "commit") },
  ];
  const window = { read, write, table: "stock", remedy: "row-lock" as const };
  await show(aResult({ findings: [aFinding({ kind: "race", interleaving, window })] }));
  await expect(page.locator(".race :is(.turn, .pause):visible")).toHaveText([
    /select n.*\$1 = 77/,
    /holds.* 40 ms/,
    /Second.*update stock/,
    /waits 90 ms/,
    /commit/,
    /First.*90 ms.*update stock.*\$1 = 4/,
  ]);
});

test("the sides of a race between two steps go by those steps' names, whichever was held", async () => {
  const [add, pay] = [sql(1, "insert into lines"), sql(2, "insert into payments")];
  const steps = [
    { ...aStep("Add", ""), events: [add] },
    { ...aStep("Pay", ""), events: [pay] },
  ];
  const interleaving: Interleaved[] = [
    { side: "first", event: add },
    { side: "second", event: pay },
  ];
  await show(aResult({ steps, findings: [aFinding({ trial: { kind: "pair", with: "Add" }, interleaving })] }));
  await expect(page.locator(".race .turn")).toHaveText([/^Add .*lines/, /^Pay .*payments/]);
});

test("a wrong row shows only its wrong values, once, and what a rule's figure rests on", async () => {
  const row = { problem: "differs" as const, table: "orders", key: { id: "5" } };
  const values = { expected: { note: "Gift", total: "19" }, actual: { note: "Gift", total: "27" } };
  const samples = [
    { ...row, ...values, rule: { kind: "sum" as const, other: "payments" } },
    { ...row, ...values },
  ];
  await show(aResult({ findings: [aFinding({ samples })] }));
  await expect(page.locator(".samples tbody td")).toHaveText([/orders/, /^total 19.*payments$/, "total 27"]);
});

test("among known findings the new one is first, open and labelled, and known ones are not green", async () => {
  const known = [1, 2, 3, 4].map((serial) => aFinding({ id: `F-00${serial}`, status: "known" }));
  await show(aResult({ findings: [...known, aFinding({ id: "F-005", kind: "crash" })], exitCode: 1 }));
  await expect(page.locator("h1")).toContainText("1 new, 4 known");
  await expect(page.locator(".finding").first().locator(".tags")).toContainText(/F-005.*new/);
  await expect(page.locator(".finding[open]")).toHaveId("F-005");
  await show(aResult({ findings: known, exitCode: 0 }));
  await expect(page.locator("h1")).toHaveClass("warn");
});

const fact = (label: string) => page.locator(".facts > div", { has: page.getByText(label, { exact: true }) });

test("a green page explains its words, and owns up to weak checks, half-done work and untouched tables", async () => {
  const smells = [{ kind: "half-done-write" as const, detail: "Pay: it left an order" }];
  const result = aResult({ stations: [aStation({ smells, checks: [aCheck({ planted: 7, caught: 1 })] })] });
  result.coverage.tables.untouched = ["refunds"];
  await show(result);
  await expect(page.locator("#glossary dt")).toHaveText(["shadow", "breakdown", "invariant", "learned", "property"]);
  await expect(page.locator(".overview .callout")).toContainText("it left an order");
  await expect(page.locator(".overview .tiles .warn")).toContainText("1 of 7");
  await expect(page.locator(".map-row .verdict")).toHaveClass(/warn/);
  await expect(fact("Tables never written")).toContainText("refunds");
});

test("a broken invariant's row shows its table and rule, and that table counts as checked", async () => {
  const samples = [
    { problem: "violates" as const, key: { id: "5" }, expected: null, actual: { stock: "-1" } },
    { problem: "extra" as const, table: "payments", key: { id: "9" }, expected: null, actual: { id: "9" } },
  ];
  const unchecked = ["products.stock", "products.sold", "products.sold"];
  const stations = [aStation({ tables: ["products"], unchecked, checks: [aCheck({ verdict: "broken" })] })];
  const result = aResult({ stations, findings: [aFinding({ kind: "invariant", check: "in stock", samples })] });
  result.coverage.tables = { total: 3, written: ["products"], checked: [] };
  await show(result);
  await expect(page.locator(".samples tbody tr").first().locator("td")).toHaveText([/products/, /in stock/, /-1/]);
  await expect(fact("Checked, and broken")).toContainText("products");
  await expect(fact("Written, not checked")).toHaveCount(0);
  await expect(fact("Columns not checked").locator("code")).toHaveText(["products.sold"]);
});

test("it follows the system's colours, can be switched, and fits a phone", async () => {
  await show(sampleResult());
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(246, 245, 241)");
  await page.emulateMedia({ colorScheme: "dark" });
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(19, 21, 25)");
  await page.getByRole("button", { name: "Light / dark" }).click();
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(246, 245, 241)");
  await page.reload();
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(246, 245, 241)");
  await page.setViewportSize({ width: 390, height: 800 });
  expect((await page.locator(".guilty").first().boundingBox())?.width).toBeGreaterThan(280);
  for (const verdict of await page.locator(".map-row .verdict").all()) {
    const box = await verdict.boundingBox();
    expect((box?.x ?? 0) + (box?.width ?? 0)).toBeLessThanOrEqual(390);
  }
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  await page.setViewportSize({ width: 1280, height: 720 });
});

test("screenshots are inside the file, and only the run's own folder is read", async () => {
  const parent = scratchFolder();
  const folder = join(parent, "run");
  mkdirSync(folder);
  await page.screenshot({ path: join(folder, "1.jpg") });
  writeFileSync(join(parent, "other.jpg"), "not this run's");
  const steps = ["1.jpg", "../other.jpg", "absent.jpg"].map((screenshot) => {
    const step = aStep(screenshot, "");
    return { ...step, seen: { ...step.seen, screenshot } };
  });
  await show(aResult({ steps }), folder);
  rmSync(folder, { recursive: true });
  await page.reload();
  await page.locator("img").scrollIntoViewIfNeeded();
  await expect(page.locator("img")).toHaveJSProperty("naturalWidth", page.viewportSize()?.width);
  const small = (await page.locator("img").boundingBox())?.width ?? 0;
  await page.locator("img").click();
  expect((await page.locator("dialog img").boundingBox())?.width).toBeGreaterThan(2 * small);
  await page.keyboard.press("Escape");
  await expect(page.locator("dialog")).toBeHidden();
});

test("hostile text stays text, in the page and in JUnit", async () => {
  const path = await show(hostileResult());
  await expect(page.locator("#F-001 .headline")).toContainText("</script><script>alert(1)</script><img src=x>");
  await expect(page.locator(".event.sql .text").first()).toContainText("<script>alert(1)");
  await expect(page.locator("img, script:not([type])")).toHaveCount(0);
  expect(readFileSync(path, "utf8")).not.toContain("\u001b");
  const message = await page.evaluate((xml) => {
    const parsed = new DOMParser().parseFromString(xml, "text/xml");
    return parsed.querySelector("parsererror") ? "malformed" : parsed.querySelector("failure")?.getAttribute("message");
  }, junitOf(hostileResult()));
  expect(message).toContain('<img src=x> | ]]> [a](b) "&\n# Heading');
});

test("the policy blocks a script that is not the page's own", async () => {
  await show(aResult());
  const blocked = page.waitForEvent("console");
  await page.evaluate(() =>
    document.body.append(Object.assign(document.createElement("script"), { text: "document.title = 'ran'" })),
  );
  expect((await blocked).text()).toContain("Content Security Policy");
  expect(await page.title()).not.toBe("ran");
  complaints.length = 0;
});

test("a check run has no journey or restore, and says that it planted nothing", async () => {
  await show(aResult({ journey: null, steps: [] }));
  await expect(page.locator("main")).toContainText("plants no faults");
  await expect(page.locator("body")).not.toContainText(/Journey|Restore/);
});

test("of 100,000 events only a page is drawn, and the last one can be reached", async () => {
  const events = [...Array.from({ length: 99_999 }, (_, index) => sql(index, `select ${index}`)), MISSING_COLUMN];
  await show(aResult({ steps: [aStep("Import", "", { events })] }));
  await expect(page.locator(".event")).toHaveCount(100);
  await page.getByRole("button", { name: "Show more (99,900 left)" }).click();
  await expect(page.locator(".event")).toHaveCount(200);
  await page.getByRole("button", { name: "Errors 1" }).click();
  await expect(page.locator(".event")).toContainText("42703");
});
