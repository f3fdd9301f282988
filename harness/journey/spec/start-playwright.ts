/** Starts the project's own Playwright with Gauntlet's config around the project's. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Environment } from "../../app/environment.ts";
import type { SpecRunner } from "../../project/spec-test.ts";
import { cacheFolder } from "../../support/process/cache-folder.ts";
import { type RunningProcess, startProcess } from "../../support/process/start-process.ts";
import { escapeRegExp } from "../../support/text/escape.ts";
import { ORDERS_VARIABLE, type Orders, type Outcome, type PlayOrders } from "./protocol.ts";

const CONFIG = fileURLToPath(new URL("inside/config.js", import.meta.url));

export interface PlaywrightOptions {
  runner: SpecRunner;
  /** A temporary one. Playwright writes nowhere else. */
  folder: string;
  args: string[];
  env?: Environment;
  play?: PlayOrders;
}

export interface RunningPlaywright {
  process: RunningProcess;
  /** Once it has exited. There is none if it could not even read its config. */
  outcome(): Outcome | undefined;
}

export function startPlaywright({ runner, folder, args, env, play }: PlaywrightOptions): RunningPlaywright {
  const outcomeFile = join(folder, "outcome.json");
  const orders: Orders = { runner, folder, outcomeFile, play };
  return {
    process: startProcess({
      command: [process.execPath, runner.cli, "test", "--config", CONFIG, ...args],
      cwd: runner.cwd,
      env: {
        ...env,
        [ORDERS_VARIABLE]: JSON.stringify(orders),
        // A browser that is killed leaves its profile in the temporary folder.
        TMPDIR: folder,
        PWTEST_CACHE_DIR: cacheFolder("specs"),
        PWDEBUG: undefined,
      },
      input: "",
      // Given time, it would run the spec's clean-up under a trial's feet.
      stopSignal: "SIGKILL",
    }),
    outcome: () => (existsSync(outcomeFile) ? JSON.parse(readFileSync(outcomeFile, "utf8")) : undefined),
  };
}

/** Playwright reads a path on its command line as a pattern. */
export function patternForPath(path: string): string {
  return `/^${escapeRegExp(path)}(\\/|$)/`;
}

/** Playwright greps the project, the file, the groups and the title, each of which may be followed by tags. */
export function patternForTests(file: string, titlePaths: string[][]): string {
  const tags = "( @\\S+)*";
  const tests = titlePaths.map((titles) => titles.map(escapeRegExp).join(`${tags} +`));
  return `/${escapeRegExp(file.replace(/.*\//, ""))}${tags} +(${tests.join("|")})${tags}$/`;
}
