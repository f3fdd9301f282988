/** A repro is a small YAML file under repros/, meant to be committed. It holds all that `gauntlet replay` needs. */

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { writeFile } from "atomically";
import { Document, isMap, parseDocument, visit } from "yaml";
import { z } from "zod";
import { TRIAL_KINDS } from "../../model/trial-codes.ts";
import { exactly, validate } from "../../project/validate.ts";
import { UsageError } from "../../support/errors.ts";
import { suggest } from "../../support/text/words.ts";
import { decodeInput, encodeInput } from "./inputs.ts";
import type { Recipe, Reproducible } from "./recipe.ts";
import { storedSchedule } from "./stored-schedule.ts";
import type { Writes } from "./writes.ts";

/** Format 2 only adds fields, so format 1 reads as it is. */
const REPRO_FORMAT = 2;
export const REPRO_FOLDER = "repros";

export interface Repro {
  id: string;
  fingerprint: string;
  kind: string;
  claim: string;
  reality: string;
  journey: string;
  target: string;
  seed: number;
  step: string | null;
  station: string | null;
  check: string | null;
  /** The process that gave the error. */
  process?: string;
  /** What the steps wrote, which a fix must keep. Release 0.1.0 did not record it. */
  writes?: Writes;
  recipe: Recipe;
}

const move = exactly({ actor: z.int().min(1), action: z.string(), input: z.unknown() });
const lastOf = z.string().optional();
const reproSchema = exactly({
  format: z.literal([1, REPRO_FORMAT]),
  id: z.string(),
  fingerprint: z.string(),
  kind: z.string(),
  claim: z.string(),
  reality: z.string(),
  journey: z.string(),
  target: z.string(),
  seed: z.int(),
  step: z.string().nullable(),
  station: z.string().nullable(),
  check: z.string().nullable(),
  process: z.string().optional(),
  writes: z.record(z.string(), z.array(z.string())).optional(),
  recipe: z.discriminatedUnion("how", [
    exactly({ how: z.literal("journey") }),
    exactly({
      how: z.literal("trial"),
      trial: z.enum(TRIAL_KINDS),
      route: z.string(),
      body: z.string().optional(),
      tables: z.array(z.string()).optional(),
      sender: z.enum(["nobody", "second actor"]).optional(),
      after: z.string().optional(),
      with: z.string().optional(),
      schedule: storedSchedule.optional(),
      lastOf,
    }),
    exactly({
      how: z.literal("crowd"),
      station: z.string(),
      moves: z.array(move),
      lastTwoAtOnce: z.boolean().optional(),
      lastOf,
    }),
  ]),
});

/** The fingerprint is in the name, so that two branches' F-007 do not overwrite each other. Gives the file's path. */
export async function writeRepro(
  root: string,
  origin: Pick<Repro, "journey" | "target" | "writes">,
  { finding, seed, recipe }: Reproducible,
  folder: string = REPRO_FOLDER,
): Promise<string> {
  const { id, fingerprint, kind, claim, reality, step, station, check, process } = finding;
  const repro: Repro = {
    id,
    fingerprint,
    kind,
    claim,
    reality,
    ...origin,
    seed,
    step,
    station,
    check,
    process,
    recipe: mapInputs(recipe, encodeInput),
  };
  const document = new Document({ format: REPRO_FORMAT, ...repro }, { aliasDuplicateObjects: false });
  document.commentBefore = ` Run it with: gauntlet replay ${folder === REPRO_FOLDER ? id : fingerprint}`;
  visit(document, {
    Map(_, node) {
      node.flow = node.has("actor") && node.has("action");
    },
  });
  const file = `${folder}/${id}-${fingerprint}.yaml`;
  await writeFile(join(root, file), document.toString({ lineWidth: 120 }));
  return file;
}

/** `file` comes from the ledger, which people edit, so only a name that `writeRepro` gives is removed. */
export async function removeRepro(root: string, file: string): Promise<void> {
  if (new RegExp(`^${REPRO_FOLDER}/F-\\d+-\\w+\\.yaml$`).test(file)) await rm(join(root, file), { force: true });
}

/** `name` is a finding's id or its fingerprint. Gives the names of its files in the repros/ of `root`. */
export function reproFilesNamed(root: string, name: string): string[] {
  return reproFiles(root).filter((file) => file.startsWith(`${name.toUpperCase()}-`) || file.endsWith(`-${name}.yaml`));
}

function reproFiles(root: string): string[] {
  const folder = join(root, REPRO_FOLDER);
  return existsSync(folder)
    ? readdirSync(folder)
        .filter((name) => name.endsWith(".yaml"))
        .sort()
    : [];
}

/** `name` is a finding's id or its fingerprint, and an error calls it `shownAs`. */
export function readRepro(root: string, name: string, shownAs: string = name): Repro {
  const all = reproFiles(root);
  const matches = reproFilesNamed(root, name);
  if (matches.length === 1) return readReproFile(root, `${REPRO_FOLDER}/${matches[0]}`);
  if (matches.length > 1) {
    throw new UsageError({
      seen: `More than one finding is named ${name}: ${matches.join(", ")}.`,
      fix: "Name it by the fingerprint in its file's name.",
    });
  }
  const ids = all.map((file) => file.replace(/-[^-]*$/, ""));
  throw new UsageError({ seen: `There is no repro for ${shownAs} in ${REPRO_FOLDER}/.`, fix: suggest(shownAs, ids) });
}

export function readReproFile(root: string, file: string): Repro {
  const document = parseDocument(readFileSync(join(root, file), "utf8").replace(/\r\n?/g, "\n"));
  const [error] = document.errors;
  if (error) {
    throw new UsageError({
      seen: `${file} is not valid YAML: ${error.message.split("\n")[0]}`,
      fix: "Correct it, or restore it from git.",
    });
  }
  if (!isMap(document.contents)) {
    throw new UsageError({ seen: `${file} is empty, or is not a repro.`, fix: "Restore it from git." });
  }
  const content = document.toJS();
  if (content?.format > REPRO_FORMAT) {
    throw new UsageError({
      seen: `${file} has format ${content.format}, and this Gauntlet reads ${REPRO_FORMAT}.`,
      fix: "Upgrade gauntlet-harness.",
    });
  }
  validate(reproSchema, content, file);
  return { ...content, recipe: mapInputs(content.recipe, decodeInput) };
}

export function mapInputs(recipe: Recipe, convert: (input: unknown) => unknown): Recipe {
  if (recipe.how !== "crowd") return recipe;
  return { ...recipe, moves: recipe.moves.map((one) => ({ ...one, input: convert(one.input) })) };
}
