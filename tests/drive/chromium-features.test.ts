import { chromium } from "playwright";
import { expect, test } from "vitest";
import { DISABLE_FEATURES } from "../../harness/journey/browser/chromium-features.ts";
import { testBrowserPath } from "../support/browser.ts";

const featuresIn = (flag = "") => flag.replace("--disable-features=", "").split(",");

test("every feature that Playwright switches off stays off", async () => {
  const server = await chromium.launchServer({ executablePath: testBrowserPath(), host: "127.0.0.1" });
  const flag = server.process().spawnargs.find((argument) => argument.startsWith("--disable-features="));
  await server.close();
  expect(featuresIn(DISABLE_FEATURES)).toEqual(expect.arrayContaining(featuresIn(flag)));
});
