/** The real page in a real browser, fresh for each test, with a scripted model behind its server. */
import { expect as see } from "@playwright/test";
import type { Page } from "playwright";
import { afterAll, afterEach, beforeEach, expect } from "vitest";
import { launchTestBrowser } from "../../support/browser.ts";
import { CARELESS_REPLY, says, startModel, startServe } from "./rig.ts";

export const eventually = see.configure({ timeout: 30_000 });
export const model = await startModel();
const [server, browser] = await Promise.all([
  startServe({ GAUNTLETX_VLLM_URL: model.url, GAUNTLETX_API_KEY: "sk-stored" }),
  launchTestBrowser(),
]);
afterAll(() => browser.close());

export let page: Page;
let crashes: Error[];
beforeEach(async () => {
  model.script = says(CARELESS_REPLY);
  crashes = [];
  const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"] });
  context.on("weberror", (error) => crashes.push(error.error()));
  page = await context.newPage();
  await page.goto(server.url);
  await eventually(page.locator("footer")).toContainText("only-model");
});
afterEach(async () => {
  await page.context().close();
  expect(crashes).toEqual([]);
});

export const button = (name: string) => page.getByRole("button", { name, exact: true });
export const field = (label: string, tab = page) => tab.getByLabel(label, { exact: true });
export const promptText = () => page.locator("#cards pre");

export async function press(name: string) {
  await button(name).click();
  await page.locator("#stop").waitFor({ state: "hidden" });
}

export async function fillGoal(goal = "a kart racer") {
  await page.getByRole("tab", { name: "Form" }).click();
  await field("Goal").fill(goal);
}
