import { existsSync } from "node:fs";
import { chromium, defineConfig } from "@playwright/test";
import { findHeadlessShell, findInstalledChromium } from "../../../harness/support/find-browser.ts";

export default defineConfig({
  timeout: 180_000,
  reporter: "json",
  use: {
    baseURL: `http://127.0.0.1:${process.env.PORT}`,
    actionTimeout: 15_000,
    launchOptions: existsSync(chromium.executablePath())
      ? {}
      : { executablePath: findHeadlessShell() ?? findInstalledChromium() },
  },
});
