/** Sweeps several journeys, one after another, each with a result of its own. */
import type { Result } from "../model/result.ts";
import { type Choice, chooseJourneys } from "./choose-journeys.ts";
import type { Series, SweepOptions } from "./options.ts";
import { openProject } from "./setting.ts";
import { openShard } from "./shard/open-shard.ts";
import { sweep } from "./sweep.ts";

/** `budgetMs` is for all of them together. */
export interface SweepAllOptions extends Omit<SweepOptions, "journey">, Choice {}

export async function sweepAll(
  { journey, spec, grep, ...options }: SweepAllOptions,
  onResult: (result: Result) => void = () => {},
): Promise<Result[]> {
  const deadline = options.budgetMs === undefined ? undefined : performance.now() + options.budgetMs;
  const project = await openProject(options);
  const series: Series = {
    journeys: await chooseJourneys(project, { journey, spec, grep }, options.progress),
    tried: new Map(),
  };
  const names = series.journeys.map(({ name }) => name);
  const { shard, signal } = options;
  const share = shard ? await openShard(project, names, { ...options, shard }) : { journeys: names, sweep };

  const results: Result[] = [];
  for (const [index, name] of share.journeys.entries()) {
    if (signal?.aborted || results.at(-1)?.restore.status === "incomplete") break;
    // What is left of the budget is shared among the journeys that are left.
    const budgetMs = deadline && (deadline - performance.now()) / (share.journeys.length - index);
    const result = await share.sweep({ ...options, journey: name, budgetMs, series });
    results.push(result);
    onResult(result);
  }
  return results;
}
