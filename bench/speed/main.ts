/** `npm run bench -- [--small] [row …]` runs Gauntlet and its peers on the same work, and prints a Markdown table. */

import { availableParallelism, cpus, loadavg } from "node:os";
import { Argument, Command } from "commander";
import { findBinaries } from "../../harness/stores/postgres/server/find-binaries.ts";
import { HEADING, lineOf } from "./figure.ts";
import { Lab, type Row } from "./lab.ts";
import { check, checkShapes } from "./rows/check.ts";
import { copy } from "./rows/copy.ts";
import { redaction, tap, writes } from "./rows/overhead.ts";
import { journey, trials } from "./rows/playwright.ts";
import { gitea, vendure } from "./rows/real-apps.ts";
import { largeRewind, rewind, snapshot } from "./rows/rewind.ts";
import { startUp } from "./rows/start-up.ts";
import { WIDE_ROWS } from "./rows/wide.ts";

const ROWS: Record<string, Row> = {
  vendure,
  gitea,
  rewind,
  "large-rewind": largeRewind,
  snapshot,
  copy,
  trials,
  journey,
  "start-up": startUp,
  check,
  "check-shapes": checkShapes,
  writes,
  tap,
  redaction,
  ...WIDE_ROWS,
};

async function run(names: string[], { small = false }: { small?: boolean }): Promise<void> {
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}`;
  const load = (): string | undefined => loadavg()[0]?.toFixed(1);
  console.log(`${machine}, Node ${process.versions.node}, ${findBinaries()?.version}. Load average: ${load()}.\n`);
  console.log(HEADING);
  for (const [name, row] of Object.entries(ROWS)) {
    if (names.length > 0 && !names.includes(name)) continue;
    const lab = await Lab.open(small);
    try {
      for await (const figure of row(lab)) console.log(lineOf(small ? { ...figure, target: undefined } : figure));
    } finally {
      await lab.teardown.close();
    }
  }
  console.log(`\nLoad average: ${load()}.`);
}

await new Command("npm run bench --")
  .addArgument(new Argument("[rows...]", "the rows to run, by default all").choices(Object.keys(ROWS)))
  .option("--small", "a twentieth of each size, to try the benchmark itself")
  .action(run)
  .parseAsync();
