/** Asks the project's own Playwright which tests its spec files hold. Each test is one journey, in one Playwright project. */
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { NAME_SEPARATOR, PLAYWRIGHT_CONFIG, type SpecRunner, type SpecTest } from "../../project/spec-test.ts";
import { UsageError } from "../../support/errors.ts";
import { groupBy, uniqueBy } from "../../support/group.ts";
import { describeLog } from "../../support/process/run-to-end.ts";
import { makeTempFolder } from "../../support/process/temp-folder.ts";
import { within } from "../../support/process/within.ts";
import type { ListedProject, ListedTest, Outcome } from "./protocol.ts";
import { patternForPath, startPlaywright } from "./start-playwright.ts";

const LIST_TIMEOUT_MS = 120_000;

export interface FoundTests {
  tests: SpecTest[];
  /** The names of those that are marked `skip`, `fixme` or `fail`. */
  skipped: string[];
}

/** `paths` are files or folders, and absolute. `grep` is Playwright's own. */
export async function findTests(root: string, paths: string[], grep?: string): Promise<FoundTests> {
  const missing = paths.find((path) => !existsSync(path));
  if (missing)
    throw new UsageError({ seen: `There is no spec at ${missing}.`, fix: "Name a spec file, or a folder of them." });
  // A test that matches still needs those before it in its serial group, which only the whole list has.
  const matching = async (whole: Outcome, runner: SpecRunner, where: string[]): Promise<FoundTests> => {
    const all = testsIn(whole, runner, root);
    if (grep === undefined) return all;
    const { tests, skipped } = testsIn(await list(runner, where, grep), runner, root);
    return { tests: all.tests.filter(({ name }) => tests.some((test) => test.name === name)), skipped };
  };
  const found: FoundTests[] = [];
  const real = paths.map((path) => realpathSync(path));
  for (const alike of groupBy(real, (path) => configFor(root, path)).values()) {
    const runner = runnerFor(root, alike[0] as string);
    const outcome = await list(runner, alike);
    found.push(await matching(outcome, runner, alike));
    const isListed = (path: string): boolean => outcome.tests.some(({ file }) => file === path);
    for (const strayFile of alike.filter((path) => statSync(path).isFile() && !isListed(path))) {
      const stray = { ...runner, strayFile };
      found.push(await matching(await list(stray, [strayFile]), stray, [strayFile]));
    }
  }
  const tests = found.flatMap((some) => some.tests);
  return { tests: uniqueBy(tests, ({ name }) => name), skipped: found.flatMap(({ skipped }) => skipped) };
}

/** The nearest one, from the spec's folder up to the top of the repository. */
function configFor(root: string, path: string): string | undefined {
  for (let folder = statSync(path).isDirectory() ? path : dirname(path); ; folder = dirname(folder)) {
    const name = readdirSync(folder).find((entry) => PLAYWRIGHT_CONFIG.test(entry));
    if (name) return join(folder, name);
    const isTop = existsSync(join(folder, ".git")) && `${root}/`.startsWith(`${folder}/`);
    if (isTop || folder === dirname(folder)) return undefined;
  }
}

function runnerFor(root: string, path: string): SpecRunner {
  const config = configFor(root, path);
  const cwd = config ? dirname(config) : root;
  const require = createRequire(join(cwd, "package.json"));
  for (const entry of ["@playwright/test", "playwright/test"]) {
    try {
      const resolved = require.resolve(entry);
      return { entry: resolved, cli: join(dirname(resolved), "cli.js"), cwd, config };
    } catch {
      // The other may be there.
    }
  }
  throw new UsageError({
    seen: `@playwright/test is not installed in ${cwd}.`,
    why: "A spec runs in the project's own Playwright.",
    fix: "Install the project's packages, or run `npm install --save-dev @playwright/test`.",
  });
}

async function list(runner: SpecRunner, paths: string[], grep?: string): Promise<Outcome> {
  const folder = await makeTempFolder("spec");
  const args = ["--list", "--pass-with-no-tests", ...(grep ? [`--grep=${grep}`] : []), ...paths.map(patternForPath)];
  const { process, outcome } = startPlaywright({ runner, folder: folder.path, args });
  try {
    await within(LIST_TIMEOUT_MS, process.exited);
    const listed = outcome();
    const error = listed?.errors.find(({ message }) => !message?.includes("No tests found"));
    if (listed && !error) return listed;
    throw new UsageError({
      seen: "Playwright could not list the specs.",
      why: stripVTControlCharacters(error?.stack ?? error?.message ?? describeLog(process)),
      fix: `Make \`npx playwright test --list\` work in ${runner.cwd}, and run the command again.`,
    });
  } finally {
    await process.stop();
    await folder.remove();
  }
}

function testsIn({ tests, projects }: Outcome, runner: SpecRunner, root: string): FoundTests {
  const projectOf = (test: ListedTest): ListedProject =>
    projects.find(({ name }) => name === test.project) as ListedProject;
  const nameOf = ({ file, titlePath }: ListedTest): string => [relative(root, file), ...titlePath].join(NAME_SEPARATOR);
  const own = tests.filter((test) => !projectOf(test).isSupport);
  const runnable = own.filter(({ isSkipped }) => !isSkipped);
  const found = [...groupBy(runnable, nameOf)].map(([name, twins]): SpecTest => {
    const test = twins.find((twin) => projectOf(twin).browser === "chromium") ?? (twins[0] as ListedTest);
    const { server, storageFile } = projectOf(test);
    const earlier = runnable
      .slice(0, runnable.indexOf(test))
      .filter(({ serialGroup }) => serialGroup !== undefined && serialGroup === test.serialGroup);
    const written = [test.file, ...(storageFile ? [resolve(runner.cwd, storageFile)] : [])];
    return {
      kind: "journey",
      name,
      file: relative(root, test.file),
      runner,
      project: test.project,
      otherProjects: twins.filter((twin) => twin !== test).map(({ project }) => project),
      titlePaths: [...earlier, test].map(({ titlePath }) => titlePath),
      server,
      keepsUrl: written.some((file) => server.url !== undefined && names(file, new URL(server.url).host)),
    };
  });
  const skipped = new Set(own.map(nameOf).filter((name) => !found.some((test) => test.name === name)));
  return { tests: found, skipped: [...skipped] };
}

function names(file: string, host: string): boolean {
  return existsSync(file) && readFileSync(file, "utf8").includes(`//${host}`);
}
