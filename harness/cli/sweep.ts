import { overallExitCode, overallLine } from "../sweep/overall.ts";
import { shardFileName } from "../sweep/shard/shard-file.ts";
import { type SweepAllOptions, sweepAll } from "../sweep/sweep-all.ts";
import { attended, printJson, printSummary } from "./attended.ts";

export interface SweepFlags extends Omit<SweepAllOptions, "stations" | "steps" | "budgetMs"> {
  station?: string[];
  step?: string[];
  budget?: number;
  json?: boolean;
}

export async function sweep({ station, step, budget, json, ...flags }: SweepFlags): Promise<number> {
  const results = await attended(({ progress, signal }) =>
    sweepAll({ ...flags, stations: station, steps: step, budgetMs: budget, progress, signal }, (result) => {
      progress.stop();
      if (!json) printSummary(result);
    }),
  );
  if (flags.shard) console.error(`Give ${shardFileName(flags.shard)} to \`gauntlet merge\`, which has the last word.`);
  if (json) printJson(results.length === 1 ? results[0] : results);
  if (!json && results.length > 1) process.stdout.write(`\n${overallLine(results)}\n`);
  return overallExitCode(results);
}
