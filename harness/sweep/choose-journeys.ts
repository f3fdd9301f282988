/** What a sweep plays: the journeys in journeys/, and the tests of Playwright specs. Both go by name. */
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { findTests } from "../journey/spec/find-tests.ts";
import type { Progress } from "../model/progress.ts";
import { named, type Project } from "../project/load-project.ts";
import { SourceTree } from "../project/source-tree.ts";
import { NAME_SEPARATOR, PLAYWRIGHT_CONFIG, type Playable, type SpecTest } from "../project/spec-test.ts";
import { UsageError } from "../support/errors.ts";
import { count, suggest } from "../support/text/words.ts";

export interface Choice {
  journey?: string;
  /** Playwright spec files, or folders of them, relative to the working folder. */
  spec?: string[];
  /** Takes only the specs' tests whose titles match, as Playwright's `--grep` does. */
  grep?: string;
}

export async function chooseJourneys(project: Project, choice: Choice, progress?: Progress): Promise<Playable[]> {
  const { journey, spec, grep } = choice;
  if (journey !== undefined && (spec || grep !== undefined))
    throw new UsageError({ seen: "--journey does not go with --spec or --grep.", fix: "Give one or the other." });
  if (journey !== undefined) return [await journeyNamed(project, journey)];

  const paths = spec?.map((path) => resolve(path)) ?? usualSpecs(project);
  const { tests, skipped } = await findTests(project.root, paths, grep);
  if (skipped.length > 0)
    progress?.done(`Not swept, as ${count(skipped.length, "test")} marked skip, fixme or fail: ${skipped.join("; ")}`);
  const chosen = spec || grep !== undefined ? tests : [...project.journeys, ...tests];
  if (chosen.length > 0) return chosen;
  if (paths.length === 0) {
    throw new UsageError({
      seen: "There is no journey in journeys/, and no Playwright spec.",
      fix: "Name a spec with --spec, or have `gauntlet init` or `gauntlet watch` write a journey.",
    });
  }
  throw new UsageError({
    seen: `Playwright has no test to run in ${paths.join(", ")}${grep === undefined ? "" : ` that matches "${grep}"`}.`,
    why: "Skipped tests and those of a set-up project do not count.",
    fix: "`npx playwright test --list` shows the tests that there are.",
  });
}

/** The specs' tests that a plain sweep plays. */
export async function usualTests(project: Project): Promise<SpecTest[]> {
  return (await findTests(project.root, usualSpecs(project))).tests;
}

export async function journeyNamed(project: Project, name: string): Promise<Playable> {
  const found = await findJourney(project, name);
  if (found) return found;
  if (!name.includes(NAME_SEPARATOR)) return named(project.journeys, "journey", name);
  const names = (await testsBeside(project, name)).map((test) => test.name);
  throw new UsageError({ seen: `There is no test "${name}".`, fix: suggest(name, names) });
}

export async function findJourney(project: Project, name: string): Promise<Playable | undefined> {
  const isIt = (journey: Playable): boolean => journey.name === name;
  return project.journeys.find(isIt) ?? (await testsBeside(project, name)).find(isIt);
}

/** A test's name begins with its file. */
async function testsBeside({ root }: Project, name: string): Promise<SpecTest[]> {
  const [file = "", title] = name.split(NAME_SEPARATOR);
  const path = resolve(root, file);
  return title !== undefined && existsSync(path) ? (await findTests(root, [path])).tests : [];
}

/** Those that the config names and those in journeys/ or, in a project with nothing else to play, all that it has. */
function usualSpecs({ root, config, journeys, specsInJourneys }: Project): string[] {
  const paths = [...(config.specs ?? []), ...specsInJourneys].map((path) => resolve(root, path));
  if (paths.length > 0 || journeys.length > 0) return paths;
  const playwrightConfig = new SourceTree(root).find(PLAYWRIGHT_CONFIG);
  return playwrightConfig ? [dirname(join(root, playwrightConfig))] : [];
}
