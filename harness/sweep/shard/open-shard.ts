/** One machine's share of a sweep. It writes reports of its own and a file for the merge, and never the ledger. */
import type { Result } from "../../model/result.ts";
import type { Project } from "../../project/load-project.ts";
import { makeReportsFolder } from "../../report/run-folders.ts";
import type { SweepOptions } from "../options.ts";
import { publish, redactRecipe } from "../publish.ts";
import { sweep } from "../sweep.ts";
import { identityOf } from "./identity.ts";
import { type ShardFile, writeShardFile } from "./shard-file.ts";
import { type Shard, sharesOf } from "./split.ts";

export interface OpenShard {
  /** The journeys that fall to this shard. */
  journeys: string[];
  sweep: typeof sweep;
}

export async function openShard(
  project: Project,
  journeys: string[],
  options: Omit<SweepOptions, "journey"> & { shard: Shard },
): Promise<OpenShard> {
  const { index, total } = options.shard;
  const parts = new Map(sharesOf(journeys, options.shard).map(({ journey, part }) => [journey, part]));
  const file: ShardFile = { index, sweep: await identityOf(project, options, { journeys, total }), parts: [] };
  // Should this run die, the file of an earlier one must not be merged in its place.
  await makeReportsFolder(project.root);
  await writeShardFile(project.root, file);

  const publishPart: typeof publish = async (setting, raw, publication) => {
    const result = await publish(setting, raw, publication);
    const reproducibles = publication.reproducibles.map((reproducible) => ({
      ...reproducible,
      recipe: redactRecipe(reproducible.recipe, setting.secrets),
    }));
    file.parts.push({ result, reproducibles, pictures: publication.pictures });
    await writeShardFile(project.root, file);
    return result;
  };

  return {
    journeys: [...parts.keys()],
    sweep(given): Promise<Result> {
      const part = parts.get(given.journey);
      return sweep({ ...given, shard: part?.total === 1 ? undefined : part, audit: false }, publishPart);
    },
  };
}
