import { existsSync } from "node:fs";
import { chromium } from "playwright";
import { DISABLE_FEATURES } from "../../harness/journey/browser/chromium-features.ts";
import { findHeadlessShell, findInstalledChromium } from "../../harness/support/find-browser.ts";

/** A real browser, for tests of Gauntlet's own pages. */
export function launchTestBrowser() {
  return chromium.launch({ executablePath: testBrowserPath(), args: [DISABLE_FEATURES] });
}

/** Nothing, where Playwright has a build of its own. */
export function testBrowserPath() {
  return existsSync(chromium.executablePath()) ? undefined : (findHeadlessShell() ?? findInstalledChromium());
}
