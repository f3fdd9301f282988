/**
 * The real page in a real browser, with a scripted model behind its server. Tests share one tab, whose storage is
 * emptied after each.
 */
import { expect as see } from "@playwright/test";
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

const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"] });
const crashes: Error[] = [];
context.on("weberror", (error) => crashes.push(error.error()));
export const page = await context.newPage();

beforeEach(async () => {
  model.script = says(CARELESS_REPLY);
  await page.setViewportSize({ width: 1280, height: 720 });
  await page.goto(server.url);
  await eventually(page.locator("footer")).toContainText("only-model");
});
afterEach(async () => {
  for (const other of context.pages().slice(1)) await other.close();
  await page.evaluate(() => {
    localStorage.clear();
    sessionStorage.clear();
  });
  expect(crashes.splice(0)).toEqual([]);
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
