/** Finds the shards' files, and makes sure that they are parts of one sweep of this project, each given once. */
import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Project } from "../../project/load-project.ts";
import { RigFault, UsageError } from "../../support/errors.ts";
import { uniqueBy } from "../../support/group.ts";
import { definitionsDigest, differenceBetween, type Identity } from "./identity.ts";
import { readShardFile, SHARD_FILE_NAME, SHARDS_FOLDER, type ShardFile } from "./shard-file.ts";
import { sayShard } from "./split.ts";

export interface Gathering {
  sweep: Identity;
  /** By their index. Some may be missing. */
  shards: Map<number, ShardFile>;
}

/** `paths` are files, or folders to search. With none, it looks where shards write. */
export async function gather(project: Project, paths: string[]): Promise<Gathering> {
  const found: (ShardFile & { path: string })[] = [];
  for (const path of shardFilesIn(project.root, paths)) found.push({ ...(await readShardFile(path)), path });
  const [first] = found;
  if (!first) {
    throw new RigFault({
      seen: `There is no shard's file in ${paths.join(", ") || SHARDS_FOLDER}, so nothing was verified.`,
      fix: `Bring each shard's ${SHARDS_FOLDER}/ here. If there is none, see why the shards did not run.`,
    });
  }

  const shards = new Map<number, (typeof found)[number]>();
  for (const shard of found) {
    const difference = differenceBetween(first.sweep, shard.sweep);
    if (difference) {
      throw new UsageError({
        seen: `${first.path} and ${shard.path} are not of one sweep. They differ in their ${difference}.`,
        fix: "Remove the file that does not belong, or run every shard from one commit with the same flags.",
      });
    }
    const twin = shards.get(shard.index);
    if (twin) {
      throw new UsageError({
        seen: `${twin.path} and ${shard.path} are both shard ${sayShard({ ...shard, total: shard.sweep.total })}.`,
        fix: "Keep one of them, and give each machine its own --shard.",
      });
    }
    shards.set(shard.index, shard);
  }
  if (first.sweep.definitions !== definitionsDigest(project)) {
    throw new UsageError({
      seen: `${first.path} was swept with another config, journey or station than those in ${project.root}.`,
      why: "Its findings would go into an AUDIT.md that they are not about.",
      fix: "Merge in a checkout of the commit that the shards ran.",
    });
  }
  return { sweep: first.sweep, shards };
}

function shardFilesIn(root: string, paths: string[]): string[] {
  const places = paths.length > 0 ? paths : [join(root, SHARDS_FOLDER)].filter(existsSync);
  const files = places.flatMap((place) => {
    if (!existsSync(place))
      throw new UsageError({ seen: `${place} does not exist.`, fix: "Give shards' files, or folders that hold them." });
    if (!statSync(place).isDirectory()) return [place];
    return readdirSync(place, { recursive: true, encoding: "utf8" })
      .filter((name) => SHARD_FILE_NAME.test(basename(name)))
      .sort()
      .map((name) => join(place, name));
  });
  return uniqueBy(files, (file) => realpathSync(file));
}
