import { loadProject } from "../project/load-project.ts";
import { type Listing, listingOf } from "../setup/listing.ts";
import { EXIT } from "../support/errors.ts";
import { oneLine } from "../support/text/escape.ts";
import { clip, count } from "../support/text/words.ts";
import { usualTests } from "../sweep/choose-journeys.ts";

const MAX_CELL_LENGTH = 60;

export async function list(options: { config?: string; json?: boolean }): Promise<number> {
  // What the project's files log as they load must not spoil the JSON.
  globalThis.console = new console.Console(process.stderr);
  const project = await loadProject(options.config);
  const listing = listingOf(project, await usualTests(project));
  process.stdout.write(`${options.json ? JSON.stringify(listing, null, 2) : textOf(listing)}\n`);
  return EXIT.clean;
}

function textOf({ journeys, stations, targets }: Listing): string {
  const journeyRows = journeys.map(({ name, file }) => [name, file]);
  const stationRows = stations.map(({ name, stakes, checks, actions, tables, routes }) => [
    name,
    `${stakes} stakes`,
    count(checks.length, "check"),
    count(actions.length, "action"),
    [...tables, ...routes].join(", "),
  ]);
  const targetRows = targets.map(({ name, default: isDefault, isolation, app, database }) => [
    isDefault ? `${name} (default)` : name,
    `${isolation} database${database ? ` ${database}` : ""}`,
    `app ${app}`,
  ]);
  return [
    section("Journeys", journeyRows, "`gauntlet watch` saves one from your clicks."),
    section("Stations", stationRows, "After a sweep, `gauntlet init --stations` drafts some."),
    section("Targets", targetRows, ""),
  ].join("\n\n");
}

function section(title: string, rawRows: string[][], advice: string): string {
  if (rawRows.length === 0) return `${title}\n  None yet. ${advice}`;
  const rows = rawRows.map((row) => row.map((cell) => clip(oneLine(cell), MAX_CELL_LENGTH)));
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const lines = rows.map((row) =>
    `  ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ")}`.trimEnd(),
  );
  return [title, ...lines].join("\n");
}
