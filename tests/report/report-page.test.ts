import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "@playwright/test";
import type { Browser, Page } from "playwright";
import { afterAll, afterEach, beforeAll, test } from "vitest";
import type { Result } from "../../harness/model/result.ts";
import { reportPageOf } from "../../harness/report/html/report-page.tsx";
import { junitOf } from "../../harness/report/junit.ts";
import { launchTestBrowser } from "../support/browser.ts";
import { scratchFolder } from "../support/project.ts";
import { aResult, aStep, hostileResult, MISSING_COLUMN, sampleResult, sql } from "./sample-result.ts";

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

test("it follows the system's colours, can be switched, and fits a phone", async () => {
  await show(sampleResult());
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(246, 245, 241)");
  await page.emulateMedia({ colorScheme: "dark" });
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(19, 21, 25)");
  await page.getByRole("button", { name: "Light / dark" }).click();
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(246, 245, 241)");
  await page.setViewportSize({ width: 390, height: 800 });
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
