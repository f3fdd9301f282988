import { existsSync } from "node:fs";
import type { Browser, BrowserContextOptions } from "playwright";
import type { BrowserConfig } from "../../project/config.ts";
import { messageOf, RigFault, UsageError } from "../../support/errors.ts";
import { findHeadlessShell, findInstalledChromium, playwrightVersion } from "../../support/find-browser.ts";
import { suggest } from "../../support/text/words.ts";
import { CHROMIUM_ARGUMENTS } from "./chromium-features.ts";
import { loadPlaywright } from "./load-playwright.ts";
import { connectToRemote } from "./remote.ts";

/** What a spec's own Playwright has to know to start its browser as Gauntlet would. */
export interface Launching {
  headed: boolean;
  /** The Chromium that the config names, and the one to use where Playwright's own is not installed. */
  chromium: { chosen?: string; installed?: string };
}

export function launchingOf({ name = "chromium", executablePath }: BrowserConfig, headed: boolean): Launching {
  const installed = (headed ? undefined : findHeadlessShell()) ?? findInstalledChromium();
  return { headed, chromium: { chosen: (name === "chromium" && executablePath) || undefined, installed } };
}

/** Starts the configured browser, or connects to a remote one. */
export async function launchBrowser(config: BrowserConfig, headed: boolean): Promise<Browser> {
  const name = config.name ?? "chromium";
  const engine = loadPlaywright()[name];
  const needsInstalled = name === "chromium" && !config.channel && !existsSync(engine.executablePath());
  const { installed } = launchingOf(config, headed).chromium;
  try {
    if (config.endpoint) return await connectToRemote(engine, config.endpoint);
    return await engine.launch({
      headless: !headed,
      channel: config.channel,
      executablePath: config.executablePath || (needsInstalled ? installed : undefined),
      args: name === "chromium" ? CHROMIUM_ARGUMENTS : [],
      // The restore comes first on a signal, and it closes the browser itself.
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    });
  } catch (error) {
    if (error instanceof RigFault) throw error;
    const [problem = ""] = messageOf(error).split("\n");
    throw new RigFault({
      // An endpoint often carries a token.
      seen: `The browser (${name}) did not start: ${problem.replace(/\b(wss?:\/\/)(?:[^\s/@]*@)?([^\s/?]+)\S*/g, "$1$2")}`,
      fix: fixFor(config, name),
    });
  }
}

function fixFor({ endpoint, executablePath, channel }: BrowserConfig, name: string): string {
  // A bare `npx playwright` may be the project's own Playwright, which downloads other builds.
  const version = playwrightVersion();
  if (endpoint) return `Check \`browser.endpoint\`, and that the server runs Playwright ${version}.`;
  if (executablePath) return "Check `browser.executablePath`.";
  if (channel) return `Install the browser that \`browser.channel\` names, or set \`browser.executablePath\`.`;
  return `Run \`npx playwright@${version} install --with-deps ${name}\`, or set \`browser.executablePath\`.`;
}

export async function contextOptionsOf(config: BrowserConfig): Promise<BrowserContextOptions> {
  if (config.device === undefined) return config.context ?? {};
  const { devices } = loadPlaywright();
  const device = devices[config.device];
  if (device) return { ...device, ...config.context };
  throw new UsageError({
    seen: `\`browser.device\` is "${config.device}", which Playwright does not know.`,
    fix: suggest(config.device, Object.keys(devices)),
  });
}
