/** A project is a config, and the journeys and stations in the folders beside it. */
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { z } from "zod";
import { UsageError } from "../support/errors.ts";
import { suggest } from "../support/text/words.ts";
import type { Config } from "./config.ts";
import { configSchema } from "./config-schema.ts";
import { journeySchema, stationSchema } from "./definition-schemas.ts";
import { findConfig } from "./find-config.ts";
import { createImporter, type Importer } from "./import-file.ts";
import type { Journey } from "./journey.ts";
import { SPEC_FILE } from "./spec-test.ts";
import type { Station } from "./station.ts";
import { validate } from "./validate.ts";

/** `file` is relative to the project's root. */
export type Loaded<Definition> = Definition & { file: string };

export interface Project {
  root: string;
  /** Relative to the root. */
  configFile: string;
  config: Config;
  journeys: Loaded<Journey>[];
  /** The Playwright specs in journeys/, relative to the root. */
  specsInJourneys: string[];
  stations: Loaded<Station>[];
}

type Definition = Journey | Station;

const DEFINERS = { journey: "defineJourney", station: "defineStation" } as const;
const SOURCE_FILE = /\.[cm]?[jt]s$/;
const LEFT_OUT = /(^|\/)([._]|node_modules\/)|\.d\.[cm]?ts$/;

export async function loadProject(configPath?: string): Promise<Project> {
  const path = findConfig(configPath);
  const root = realpathSync(dirname(path));
  const configFile = relative(dirname(path), path);
  const importFile = createImporter(root);

  const exported = await importFile(join(root, configFile));
  const config = exported.default ?? exported;
  validate(configSchema, config, configFile);
  const journeys = await loadFolder<Journey>(root, "journey", journeySchema, importFile);
  const stations = await loadFolder<Station>(root, "station", stationSchema, importFile);
  for (const check of stations.flatMap(({ checks = [] }) => checks)) {
    if (check.kind === "corpus") await (await import("./read-corpus.ts")).readCorpus(root, check.cases);
  }
  const specsInJourneys = filesIn(root, "journeys", (name) => SPEC_FILE.test(name));
  return { root, configFile, config: config as Config, journeys, specsInJourneys, stations };
}

/** Finds a journey or a station by name, or fails with the nearest one. */
export function named<T extends Definition>(all: T[], kind: T["kind"], name: string): T {
  const found = all.find((definition) => definition.name === name);
  if (found) return found;
  const names = all.map((definition) => definition.name);
  throw new UsageError({ seen: `There is no ${kind} named "${name}" in ${kind}s/.`, fix: suggest(name, names) });
}

async function loadFolder<T extends Definition>(
  root: string,
  kind: T["kind"],
  schema: z.ZodType,
  importFile: Importer,
): Promise<Loaded<T>[]> {
  const loaded = new Map<string, Loaded<T>>();
  for (const file of filesIn(root, `${kind}s`, (name) => SOURCE_FILE.test(name) && !SPEC_FILE.test(name))) {
    for (const definition of definitionsIn<T>(await importFile(join(root, file)), kind, file)) {
      validate(schema, definition, file);
      const twin = loaded.get(definition.name);
      if (twin) {
        throw new UsageError({
          seen: `${twin.file} and ${file} both define a ${kind} named "${definition.name}".`,
          why: "Reports and findings go by that name.",
          fix: "Rename one of them.",
        });
      }
      loaded.set(definition.name, { ...definition, file });
    }
  }
  return [...loaded.values()];
}

function filesIn(root: string, folder: string, isWanted: (name: string) => boolean): string[] {
  if (!existsSync(join(root, folder))) return [];
  return readdirSync(join(root, folder), { recursive: true, encoding: "utf8" })
    .filter((name) => isWanted(name) && !LEFT_OUT.test(name))
    .sort()
    .map((name) => join(folder, name));
}

/** A file of helpers defines nothing. A definition that was left unexported must not pass for one. */
function definitionsIn<T extends Definition>(exported: Record<string, unknown>, kind: T["kind"], file: string): T[] {
  const isDefinition = (value: unknown): value is T => (value as Definition | undefined)?.kind === kind;
  const candidates = [exported.default ?? exported].flat();
  if (candidates.every(isDefinition)) return candidates;

  const values = Object.values(exported);
  const holdsHelpers = values.length > 0 && !Object.hasOwn(exported, "default") && !values.some(isDefinition);
  if (holdsHelpers) return [];
  throw new UsageError({
    seen: `${file} has no ${kind} as its default export.`,
    why: "It would be left out of every run.",
    fix: `Write \`export default ${DEFINERS[kind]}(…)\`, or start the file's name with _ if it only holds helpers.`,
  });
}
