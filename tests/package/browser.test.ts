import { existsSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright";
import { expect, onTestFinished, test } from "vitest";
import { contextOptionsOf, launchBrowser } from "../../harness/journey/browser/launch.ts";
import { storageStateFor } from "../../harness/journey/browser/storage-state.ts";
import { findInstalledChromium } from "../../harness/support/find-browser.ts";
import { freePort } from "../../harness/support/process/ports.ts";
import { makeProject } from "../support/project.ts";
import { COUNTER_APP, configWith } from "./counter-app.ts";

const SAVED_LOGIN = {
  cookies: [
    {
      name: "who",
      value: "ada",
      domain: "localhost",
      path: "/",
      expires: -1,
      httpOnly: true,
      secure: false,
      sameSite: "Lax",
    },
  ],
  origins: [{ origin: "http://localhost:3000", localStorage: [{ name: "theme", value: "dark" }] }],
};

const JOURNEY = `
import { expect } from "@playwright/test";
import { defineJourney } from "gauntlet-harness";
import { expect as sameExpect } from "playwright/test";
export default defineJourney("save", async ({ step, page, request }) => {
  await step("Arrive", async () => {
    await page.goto("/");
    await expect(page.locator("#cookie")).toHaveText("who=ada");
    function look() {
      return [localStorage.theme, innerWidth, navigator.userAgent.includes("Pixel 7")];
    }
    expect(await page.evaluate(look)).toEqual(["dark", 412, true]);
  });
  await step("Deposit", async () => {
    await page.getByRole("button").tap();
    await sameExpect(page.getByRole("heading")).toHaveText("Done");
  });
  await step("Note it", () => request.post("/note?amount=3"));
});`;

test("a saved login, a device and both `expect`s work on a remote browser, behind the gate", async () => {
  const executablePath = existsSync(chromium.executablePath()) ? undefined : findInstalledChromium();
  const server = await chromium.launchServer({ executablePath, host: "127.0.0.1" });
  onTestFinished(() => server.close());
  const project = makeProject({
    ...COUNTER_APP,
    "journeys/save.ts": JOURNEY,
    "auth/user.json": `\uFEFF${JSON.stringify(SAVED_LOGIN)}`,
    "gauntlet.config.ts": configWith(
      `browser: { device: "Pixel 7", endpoint: process.env.ENDPOINT, context: { storageState: "auth/user.json" } }`,
    ),
  });
  const run = await project.gauntlet(["sweep", "--depth", "surface", "--json"], { ENDPOINT: server.wsEndpoint() });
  expect(run.exitCode, run.all).toBe(0);
  const routes = JSON.parse(run.stdout).coverage.routes.walked;
  expect(routes).toEqual(["GET /", "POST /deposit", "POST /note"]);
});

test("a login that was saved for another host stays as it is", async () => {
  const { root } = makeProject({ "state.json": JSON.stringify(SAVED_LOGIN) });
  expect(await storageStateFor("state.json", { root, appUrl: "https://develop.example.test" })).toEqual(SAVED_LOGIN);
});

test("a storage state that is missing or damaged is named, and not quoted", async () => {
  const { root } = makeProject({ "cut.json": '{"cookies": hunter2' });
  const place = { root, appUrl: "http://127.0.0.1:1" };
  await expect(storageStateFor("none.json", place)).rejects.toThrow(`${join(root, "none.json")}) cannot be read`);
  const error = await storageStateFor("cut.json", place).catch((thrown) => thrown);
  expect(error).toMatchObject({ exitCode: 64, message: expect.stringContaining("is not a saved storage state") });
  expect(error.message).not.toContain("hunter2");
});

test("an unknown device gets the nearest name", async () => {
  await expect(contextOptionsOf({ device: "Pixle 7" })).rejects.toThrow('Did you mean "Pixel 7"?');
});

test("a browser that is not installed gives the command that installs it", async () => {
  const project = makeProject({ ...COUNTER_APP, "gauntlet.config.ts": configWith(`browser: { name: "webkit" }`) });
  const run = await project.gauntlet(["sweep"], { PLAYWRIGHT_BROWSERS_PATH: join(project.root, "no-browsers") });
  expect(run.exitCode).toBe(2);
  expect(run.stderr).toMatch(
    /The browser \(webkit\) did not start[\s\S]*npx playwright@1\.\d+\.\d+ install --with-deps webkit/,
  );
});

test("an endpoint that does not answer is a rig fault, without its token", async () => {
  const endpoint = `ws://127.0.0.1:${await freePort()}/?token=hunter2`;
  const error = await launchBrowser({ endpoint }, false).catch((thrown) => thrown);
  expect(error).toMatchObject({ exitCode: 2, message: expect.stringContaining("`browser.endpoint`") });
  expect(error.message).not.toContain("hunter2");
});
