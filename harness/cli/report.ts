/** `gauntlet report [run]`: prints the path of a run's report.html, and opens it. */
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { findConfig } from "../project/find-config.ts";
import { finishedRuns, PAGE_FILE, REPORTS_FOLDER, type RunFolder } from "../report/run-folders.ts";
import { EXIT, messageOf, UsageError } from "../support/errors.ts";
import { oneLine } from "../support/text/escape.ts";
import { suggest } from "../support/text/words.ts";

export async function report(run: string | undefined, options: { config?: string; open?: boolean }): Promise<number> {
  const root = dirname(findConfig(options.config));
  const runs = (await finishedRuns(root)).filter(({ folder }) => existsSync(join(folder, PAGE_FILE)));
  const page = join(chooseRun(runs, run, root).folder, PAGE_FILE);
  console.log(page);
  if (options.open !== false) await openPage(page);
  return EXIT.clean;
}

/** A run goes by its name, by the path of its folder or page, or by its journey, which means the newest of those. */
function chooseRun(runs: readonly RunFolder[], wanted: string | undefined, root: string): RunFolder {
  const newest = runs.at(-1);
  if (!newest) {
    throw new UsageError({
      seen: `There is no report in ${join(root, REPORTS_FOLDER)}.`,
      fix: "Run `gauntlet sweep` first.",
    });
  }
  if (wanted === undefined) return newest;
  const name = basename(basename(wanted) === PAGE_FILE ? dirname(wanted) : wanted);
  const named = runs.findLast(({ run }) => run === name || run.endsWith(`Z-${name}`));
  if (named) return named;
  const names = runs.map(({ run }) => run).reverse();
  throw new UsageError({ seen: `There is no report of a run named "${wanted}".`, fix: suggest(name, names) });
}

async function openPage(page: string): Promise<void> {
  const { default: open } = await import("open");
  await open(page).catch((error: unknown) => {
    console.error(`gauntlet: no browser could be opened: ${oneLine(messageOf(error))}`);
  });
}
