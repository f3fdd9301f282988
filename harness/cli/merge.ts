import { overallExitCode, overallLine } from "../sweep/overall.ts";
import { type MergeOptions, merge as mergeShards } from "../sweep/shard/merge.ts";
import { attended, printJson, printSummary } from "./attended.ts";

export interface MergeFlags extends Omit<MergeOptions, "paths"> {
  json?: boolean;
}

export async function merge(paths: string[], { json, ...flags }: MergeFlags): Promise<number> {
  const results = await attended(() => mergeShards({ ...flags, paths }));
  if (json) printJson(results.length === 1 ? results[0] : results);
  else for (const result of results) printSummary(result);
  if (!json && results.length > 1) process.stdout.write(`\n${overallLine(results)}\n`);
  return overallExitCode(results);
}
