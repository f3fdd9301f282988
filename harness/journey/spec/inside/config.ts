/** The config that the project's Playwright is given: its own, with the app's address and without `webServer`. */

import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { PlaywrightTestConfig } from "playwright/test";
import { escapeRegExp } from "../../../support/text/escape.ts";
import { readOrders } from "../protocol.ts";
import { usualServer } from "./web-server.ts";

type Project = NonNullable<PlaywrightTestConfig["projects"]>[number];

const { runner, folder, play } = readOrders();
const inherited = { ...process.env };
const require = createRequire(join(runner.cwd, "package.json"));

/** The project's Playwright is changed first, since its config may import its fixtures. */
if (play) (await import("./instrument.ts")).instrument(require(runner.entry), play);
export default wrap(runner.config ? await load(runner.config) : {});

async function load(file: string): Promise<PlaywrightTestConfig> {
  const exported = isModule(file) ? await import(pathToFileURL(file).href) : require(file);
  return exported.default ?? exported;
}

function isModule(file: string): boolean {
  if (/\.[cm][jt]s$/.test(file)) return /\.m[jt]s$/.test(file);
  let folder = dirname(file);
  while (!existsSync(join(folder, "package.json")) && folder !== dirname(folder)) folder = dirname(folder);
  const manifest = join(folder, "package.json");
  return existsSync(manifest) && JSON.parse(readFileSync(manifest, "utf8")).type === "module";
}

function wrap(own: PlaywrightTestConfig): PlaywrightTestConfig {
  const projects = own.projects?.length ? own.projects : [{}];
  const support = projects.flatMap(({ dependencies = [], teardown }) => [...dependencies, teardown ?? []].flat());
  const script = (path: string): string => require.resolve(existsSync(located(path)) ? located(path) : path);
  const scripts = (paths: string | string[] | undefined): string[] | string | undefined =>
    Array.isArray(paths) ? paths.map(script) : paths && script(paths);
  return {
    ...own,
    testDir: located(own.testDir ?? "."),
    tsconfig: own.tsconfig && located(own.tsconfig),
    globalSetup: scripts(own.globalSetup),
    globalTeardown: scripts(own.globalTeardown),
    projects: projects.map((project) => wrapProject(own, project, support.includes(project.name ?? ""))),
    webServer: undefined,
    reporter: [[fileURLToPath(new URL("reporter.js", import.meta.url))]],
    ...{ workers: 1, fullyParallel: false, maxFailures: 1, globalTimeout: 0, shard: null, forbidOnly: false },
    // A stored picture shows other data and another address, and none may be written into the project.
    ...{ ignoreSnapshots: true, updateSnapshots: "none", captureGitInfo: { commit: false, diff: false } },
  };
}

function wrapProject(own: PlaywrightTestConfig, project: Project, isSupport: boolean): Project {
  const use = { ...own.use, ...project.use };
  const server = usualServer(own, use.baseURL, inherited);
  const stray = isSupport ? undefined : runner.strayFile;
  return {
    ...project,
    testDir: stray ? dirname(stray) : located(project.testDir ?? own.testDir ?? "."),
    ...(stray && { testMatch: new RegExp(`${escapeRegExp(stray)}$`), testIgnore: [] }),
    ...{ outputDir: join(folder, "output"), retries: 0, repeatEach: 1, ignoreSnapshots: true },
    metadata: { ...own.metadata, ...project.metadata, gauntlet: { isSupport, server } },
    use: {
      ...use,
      ...(play && {
        baseURL: `${play.origin}${server.url?.replace(/^\w+:\/\/[^/]*/, "") ?? ""}`,
        actionTimeout: play.actionTimeoutMs ?? use.actionTimeout,
        navigationTimeout: play.actionTimeoutMs ?? use.navigationTimeout,
        headless: !play.headed,
      }),
      ...{ trace: "off", video: "off", screenshot: "off" },
    },
  };
}

function located(path: string): string {
  return resolve(runner.cwd, path);
}
