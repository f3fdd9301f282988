/** Mistakes in stations and flags that show only once the database is up, or the journey has been played. */
import { closest, distance } from "fastest-levenshtein";
import { tableName } from "../checks/stations/registry.ts";
import type { Project } from "../project/load-project.ts";
import type { PlayedStep } from "../record/attribution/played-step.ts";
import { UsageError } from "../support/errors.ts";
import { suggest } from "../support/text/words.ts";

const MAX_TYPO_DISTANCE = 2;

function unknownTables({ stations }: Project, tables: string[]): { file: string; table: string }[] {
  const known = new Set(tables);
  return stations.flatMap(({ file, tables: claimed = [] }) =>
    claimed
      .map(tableName)
      .filter((table) => !known.has(table))
      .map((table) => ({ file, table })),
  );
}

/** A table that is nothing like any other may be missing because a migration is, and the journey should show that. */
export function refuseMisspeltTables(project: Project, tables: string[]): void {
  for (const { file, table } of unknownTables(project, tables)) {
    const nearest = tables.length > 0 ? closest(table, tables) : "";
    const lacksSchema = tables.find((name) => name.endsWith(`.${table}`));
    const isTypo = nearest !== "" && distance(table.toLowerCase(), nearest.toLowerCase()) <= MAX_TYPO_DISTANCE;
    if (!isTypo && !lacksSchema) continue;
    throw new UsageError({
      seen: `${file}: \`tables\` names "${table}", which the database does not have.`,
      why: "No step could ever reach the station through it.",
      fix: `Did you mean "${lacksSchema ?? nearest}"?`,
    });
  }
}

export function missingTableDoubts(project: Project, tables: string[]): string[] {
  return unknownTables(project, tables).map(
    ({ file, table }) => `${file} claims the table "${table}", which the database does not have.`,
  );
}

/** A discovered station goes by its table's name. */
export function refuseUnknownStations(project: Project, asked: string[], tables: string[]): void {
  const names = [...project.stations.map(({ name }) => name), ...tables];
  const unknown = asked.find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new UsageError({
      seen: `--station names "${unknown}", which is no station or table.`,
      fix: suggest(unknown, names),
    });
}

/** With several journeys, `deep.after` and `--step` may name a step of another one. */
export function refuseUnknownSteps({ stations, journeys }: Project, steps: PlayedStep[], asked: string[]): void {
  if (journeys.length > 1 || steps.at(-1)?.failure) return;
  const titles = steps.map(({ title }) => title);
  const unknown = asked.find((title) => !titles.includes(title));
  if (unknown !== undefined)
    throw new UsageError({
      seen: `--step names "${unknown}", which is no step of the journey.`,
      fix: suggest(unknown, titles),
    });
  for (const { file, deep } of stations) {
    if (deep?.after === undefined || titles.includes(deep.after)) continue;
    throw new UsageError({
      seen: `${file}: \`deep.after\` is "${deep.after}", which is no step of the journey.`,
      fix: suggest(deep.after, titles),
    });
  }
}
