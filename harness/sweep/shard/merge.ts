/** `gauntlet merge`: the shards' parts become one result for each journey, which is published as a sweep's would be. */

import type { FailOn } from "../../findings/exit-code.ts";
import type { Replay, Result } from "../../model/result.ts";
import { loadProject } from "../../project/load-project.ts";
import { Secrets } from "../../secrets/secrets.ts";
import { RigFault } from "../../support/errors.ts";
import { publish } from "../publish.ts";
import { combine } from "./combine.ts";
import { type Gathering, gather } from "./gather.ts";
import type { Part } from "./shard-file.ts";
import { everyShard, sayShard, sharesOf } from "./split.ts";

export interface MergeOptions {
  /** Shards' files, or folders that hold them. */
  paths: string[];
  config?: string;
  failOn?: FailOn;
  /** False leaves AUDIT.md and repros/ as they are. */
  audit?: boolean;
}

interface Arrival {
  parts: Part[];
  isWhole: boolean;
}

export async function merge({ paths, config, failOn = "any", audit = true }: MergeOptions): Promise<Result[]> {
  const project = await loadProject(config);
  const { arrivals, absences } = rollCall(await gather(project, paths));
  // Each shard has already taken out the secrets that its run met.
  const setting = { project, secrets: new Secrets(project.config.secrets) };

  const results: Result[] = [];
  for (const { parts, isWhole } of arrivals.values()) {
    const [first, ...others] = parts;
    if (!first) continue;
    const { result, reproducibles, pictures } = combine([first, ...others]);
    const replays = isWhole ? result.replays : result.replays.map(closeNothing);
    // Every result carries the absences, so that none of them reads as a pass on its own.
    const merged = { ...result, replays, doubts: [...absences, ...result.doubts] };
    results.push(await publish(setting, merged, { audit, failOn, reproducibles, pictures }));
  }
  if (results.length > 0) return results;
  throw new RigFault({ seen: absences.join("\n"), fix: "See why in the shards' own output, and run them again." });
}

/** What came of each journey, and a sentence for each share that did not come. */
function rollCall({ sweep, shards }: Gathering): { arrivals: Map<string, Arrival>; absences: string[] } {
  const arrivals = new Map<string, Arrival>();
  const absences: string[] = [];
  for (const shard of everyShard(sweep.total)) {
    const file = shards.get(shard.index);
    for (const { journey } of sharesOf(sweep.journeys, shard)) {
      const arrival = arrivals.get(journey) ?? { parts: [], isWhole: true };
      arrivals.set(journey, arrival);
      const part = file?.parts.find(({ result }) => result.journey === journey);
      if (part) {
        arrival.parts.push(part);
        continue;
      }
      arrival.isWhole = false;
      const fate = file ? "did not finish" : "is missing";
      absences.push(`Shard ${sayShard(shard)} ${fate}, so its share of "${journey}" was not swept.`);
    }
  }
  return { arrivals, absences };
}

/** The missing part might have met the finding by another road. */
function closeNothing(replay: Replay): Replay {
  if (replay.outcome !== "passed") return replay;
  return { ...replay, outcome: "not-run", reason: "Its repro passed, but a shard of this journey is missing." };
}
