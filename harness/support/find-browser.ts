import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";

const COMMANDS = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge"];
const HEADLESS_COMMANDS = ["chromium-headless-shell", "chrome-headless-shell"];
const MAC_APPS = [
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  "/Applications/Chromium.app/Contents/MacOS/Chromium",
];

/** A Chrome or Chromium that is installed on this machine, for when Playwright's own build is absent. */
export function findInstalledChromium(): string | undefined {
  return [...onPath(COMMANDS), ...MAC_APPS].find((path) => existsSync(path));
}

/** The build that Playwright itself prefers where there is no window. It needs a third of the processor time. */
export function findHeadlessShell(): string | undefined {
  return onPath(HEADLESS_COMMANDS).find((path) => existsSync(path));
}

function onPath(commands: string[]): string[] {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return commands.flatMap((command) => folders.map((folder) => join(folder, command)));
}

/** Of Gauntlet's own Playwright, which need not be the project's. */
export function playwrightVersion(): string {
  return createRequire(import.meta.url)("playwright/package.json").version;
}
