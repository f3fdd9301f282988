/** A shard hands its work to the merge in one file, which is all that has to travel between machines. */
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { writeFile } from "atomically";
import { parse, stringify } from "yaml";
import { z } from "zod";
import { decodeInput, encodeInput } from "../../findings/repro/inputs.ts";
import type { Reproducible } from "../../findings/repro/recipe.ts";
import { mapInputs } from "../../findings/repro/repro-file.ts";
import type { Result } from "../../model/result.ts";
import { resultOutline } from "../../report/read-result.ts";
import { REPORTS_FOLDER } from "../../report/run-folders.ts";
import { cannotWrite } from "../../support/cannot-write.ts";
import { messageOf, UsageError } from "../../support/errors.ts";
import { type Identity, identitySchema } from "./identity.ts";
import type { Shard } from "./split.ts";

/** Format 1 had no dismissed findings and no former fingerprints, and reads as it is. */
const SHARD_FORMAT = 2;
export const SHARDS_FOLDER = `${REPORTS_FOLDER}/shards`;
export const SHARD_FILE_NAME = /^shard-\d+-of-\d+.*\.json$/;

/** One shard's run of one journey, with the secrets already taken out. */
export interface Part {
  result: Result;
  reproducibles: Reproducible[];
  /** Screenshots, by their path in a run's folder. */
  pictures: Map<string, Buffer>;
}

export interface ShardFile {
  index: number;
  sweep: Identity;
  parts: Part[];
}

const storedPart = z.object({
  result: resultOutline,
  /** YAML, as in a repro: JSON would lose the NaN or -0 that an action was given. */
  recipes: z.array(z.object({ fingerprint: z.string(), seed: z.number(), recipe: z.string() })),
  /** The names become paths, and must stay inside the run's folder. */
  pictures: z.record(z.string().regex(/^steps\/[\w-]+\.jpg$/), z.string()),
});

const storedFile = z
  .object({ format: z.int().min(1), index: z.int().min(1), sweep: identitySchema, parts: z.array(storedPart) })
  .refine(({ index, sweep }) => index <= sweep.total, "its index is past the number of shards");

type StoredPart = Omit<z.infer<typeof storedPart>, "result"> & { result: Result };

/** Relative to the project's root. */
export function shardFileName({ index, total }: Shard): string {
  return `${SHARDS_FOLDER}/shard-${index}-of-${total}.json`;
}

export async function writeShardFile(root: string, { index, sweep, parts }: ShardFile): Promise<void> {
  const stored = { format: SHARD_FORMAT, index, sweep, parts: parts.map(store) };
  const name = shardFileName({ index, total: sweep.total });
  try {
    await writeFile(join(root, SHARDS_FOLDER, ".gitignore"), "*\n");
    await writeFile(join(root, name), JSON.stringify(stored));
  } catch (error) {
    throw cannotWrite(name, error);
  }
}

export async function readShardFile(path: string): Promise<ShardFile> {
  try {
    const stored = JSON.parse(new TextDecoder().decode(await readFile(path)));
    if (stored?.format > SHARD_FORMAT) {
      throw new UsageError({
        seen: `${path} is in format ${stored.format}, and this Gauntlet knows format ${SHARD_FORMAT}.`,
        fix: "Upgrade gauntlet-harness.",
      });
    }
    const issue = storedFile.safeParse(stored).error?.issues[0];
    if (issue) throw new Error([...issue.path, issue.message].join(": "));
    return { index: stored.index, sweep: stored.sweep, parts: stored.parts.map(revive) };
  } catch (cause) {
    if (cause instanceof UsageError) throw cause;
    const fix = `Give the files that \`gauntlet sweep --shard\` wrote in ${SHARDS_FOLDER}/.`;
    throw new UsageError({ seen: `${path} is not a shard's file: ${messageOf(cause)}`, fix }, { cause });
  }
}

function store({ result, reproducibles, pictures }: Part): StoredPart {
  return {
    result,
    recipes: reproducibles.map(({ finding, seed, recipe }) => ({
      fingerprint: finding.fingerprint,
      seed,
      recipe: stringify(mapInputs(recipe, encodeInput), { aliasDuplicateObjects: false }),
    })),
    pictures: Object.fromEntries([...pictures].map(([path, picture]) => [path, picture.toString("base64")])),
  };
}

function revive({ result, recipes, pictures }: StoredPart): Part {
  const findings = new Map(
    [...result.findings, ...(result.dismissed ?? [])].map((finding) => [finding.fingerprint, finding]),
  );
  return {
    result,
    reproducibles: recipes.flatMap(({ fingerprint, seed, recipe }) => {
      const finding = findings.get(fingerprint);
      return finding ? [{ finding, seed, recipe: mapInputs(parse(recipe), decodeInput) }] : [];
    }),
    pictures: new Map(Object.entries(pictures).map(([path, text]) => [path, Buffer.from(text, "base64")])),
  };
}
