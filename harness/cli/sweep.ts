import { worstExitCode } from "../findings/exit-code.ts";
import type { Result } from "../model/result.ts";
import { named, type Project } from "../project/load-project.ts";
import { UsageError } from "../support/errors.ts";
import type { SweepOptions } from "../sweep/options.ts";
import { openProject } from "../sweep/setting.ts";
import { type OpenShard, openShard } from "../sweep/shard/open-shard.ts";
import { shardFileName } from "../sweep/shard/shard-file.ts";
import { sweep as sweepWhole } from "../sweep/sweep.ts";
import { attended, printJson, printSummary } from "./attended.ts";

export interface SweepFlags extends Omit<SweepOptions, "journey" | "stations" | "steps" | "budgetMs"> {
  journey?: string;
  station?: string[];
  step?: string[];
  budget?: number;
  json?: boolean;
}

export async function sweep({ journey, station, step, budget, json, ...flags }: SweepFlags): Promise<number> {
  const deadline = performance.now() + (budget ?? Number.POSITIVE_INFINITY);
  const results: Result[] = [];
  await attended(async ({ progress, signal }) => {
    const { journeys, sweep: sweepJourney } = await workOf(journey, { ...flags, stations: station, steps: step });
    for (const [index, name] of journeys.entries()) {
      if (signal.aborted || results.at(-1)?.restore.status === "incomplete") break;
      // What is left of the budget is shared among the journeys that are left.
      const budgetMs = (deadline - performance.now()) / (journeys.length - index);
      const result = await sweepJourney({
        ...flags,
        journey: name,
        stations: station,
        steps: step,
        budgetMs,
        progress,
        signal,
      });
      results.push(result);
      progress.stop();
      if (!json) printSummary(result);
    }
  });
  if (flags.shard) console.error(`Give ${shardFileName(flags.shard)} to \`gauntlet merge\`, which has the last word.`);
  if (json) printJson(results.length === 1 ? results[0] : results);
  return worstExitCode(results.map(({ exitCode }) => exitCode));
}

/** The journeys that fall to this machine, and how each is swept. */
async function workOf(journey: string | undefined, options: Omit<SweepOptions, "journey">): Promise<OpenShard> {
  const project = await openProject(options.config);
  const journeys = journey === undefined ? allJourneys(project) : [named(project.journeys, "journey", journey).name];
  const { shard } = options;
  return shard ? openShard(project, journeys, { ...options, shard }) : { journeys, sweep: sweepWhole };
}

function allJourneys({ journeys }: Project): string[] {
  if (journeys.length > 0) return journeys.map(({ name }) => name);
  throw new UsageError({
    seen: "There is no journey in journeys/.",
    fix: "Write one, or have `gauntlet init` or `gauntlet watch` do it.",
  });
}
