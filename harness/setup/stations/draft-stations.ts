/** Gives each table that the last run wrote, and no station claims, a station file to start from. */
import { join } from "node:path";
import { openDatabase } from "../../app/open-database.ts";
import { Registry } from "../../checks/stations/registry.ts";
import { NameHints } from "../../model/name-hints.ts";
import type { Result, StationResult } from "../../model/result.ts";
import { isWriteRequest, routePerOperation } from "../../model/route.ts";
import type { RowImage } from "../../model/tables.ts";
import { loadProject } from "../../project/load-project.ts";
import { readResult } from "../../report/read-result.ts";
import { finishedRuns, RESULT_FILE } from "../../report/run-folders.ts";
import { UsageError } from "../../support/errors.ts";
import { comment, indent, literal } from "../../support/text/code.ts";
import { count } from "../../support/text/words.ts";
import type { CommonOptions } from "../../sweep/options.ts";
import { inSetting, type Setting } from "../../sweep/setting.ts";
import { createFile } from "../create-file.ts";
import { rehearse } from "../rehearse.ts";
import { type CatalogTable, readCatalog } from "./catalog.ts";
import { type Proposal, proposalsFor } from "./proposals.ts";

const NO_CHECKS = [
  comment("Nothing in its columns suggests a rule that Postgres does not enforce already."),
  comment("Until you add an invariant() or a shadow(), only races and repeats are tried here."),
  "checks: [],",
];

/** Gives the lines to show. */
export async function draftStations(options: CommonOptions): Promise<string[]> {
  const project = await loadProject(options.config);
  const result = await lastWalk(project.root);
  const registry = new Registry(project.stations);
  const isUnclaimed = ({ name, tables }: StationResult): boolean =>
    tables.every((table) => !new NameHints().suggests("bookkeeping", table) && registry.ownersOf(table).length === 0) &&
    !project.stations.some((station) => station.name === name);
  const stations = result.stations.filter((station) => station.discovered && isUnclaimed(station));
  if (stations.length === 0) return [`Nothing to draft: the run ${result.run} wrote no table that lacks a station.`];

  const catalog = await inSetting(project, { ...options, target: result.target, needsApp: false }, catalogOf);
  const lines = [`From the run ${result.run}:`];
  for (const station of stations) {
    const proposals = catalog
      .filter(({ name }) => station.tables.includes(name))
      .flatMap((table) => proposalsFor(table, catalog, rowsWritten(result, table.name)));
    const file = join("stations", `${station.name.match(/[\p{L}\p{N}]+/gu)?.join("-") ?? "table"}.ts`);
    const isNew = await createFile(project.root, file, stationSource(station, routesOf(result, station), proposals));
    lines.push(
      isNew ? `Wrote ${file}, with ${count(proposals.length, "check")}` : `Kept ${file}, which is there already`,
    );
    if (isNew) lines.push(...indent(proposals.map(({ name }) => name)));
  }
  return [
    ...lines,
    "",
    "The checks are guessed from column names. Delete any that is not a rule of your app.",
    "Next: npx gauntlet sweep",
  ];
}

async function lastWalk(root: string): Promise<Result> {
  for (const { folder } of (await finishedRuns(root)).reverse()) {
    const result = await readResult(join(folder, RESULT_FILE));
    if (result.steps.length > 0) return result;
  }
  throw new UsageError({
    seen: "There is no run to draft stations from.",
    fix: "Run `gauntlet sweep` or `gauntlet watch` first.",
  });
}

async function catalogOf(setting: Setting): Promise<CatalogTable[]> {
  if (setting.target.isolation === "throwaway") return rehearse(setting, ({ pool }) => readCatalog(pool));
  const database = await openDatabase(setting.target, { signal: setting.signal });
  return readCatalog(database.pool).finally(database.close);
}

function rowsWritten({ steps }: Result, table: string): RowImage[] {
  const changes = steps.flatMap((step) => step.changes).filter((change) => change.table === table);
  return changes.flatMap(({ rows }) => rows.map(({ after }) => after)).filter((row) => row !== null);
}

function routesOf({ steps }: Result, station: StationResult): string[] {
  const events = steps.filter(({ title }) => station.steps.includes(title)).flatMap((step) => step.events);
  const routes = events.flatMap((event) =>
    event.kind === "request" && isWriteRequest(event) && !event.background ? routePerOperation(event.route) : [],
  );
  return [...new Set(routes)].filter((route) => /^[A-Z]+ \/[^\s[\]]*( \S+)?$/.test(route));
}

function stationSource({ name, tables, stakes }: StationResult, routes: string[], proposals: Proposal[]): string {
  const checks = proposals.flatMap(({ name, over, holds }) => [
    `invariant(${literal(name)}, {`,
    ...indent([`over: ${literal(over)},`, `holds: (row) => ${holds},`]),
    "}),",
  ]);
  const body = [
    `tables: [${tables.map(literal).join(", ")}],`,
    ...(routes.length > 0 ? [`routes: [${routes.map(literal).join(", ")}],`] : []),
    `stakes: ${literal(stakes)},`,
    ...(checks.length > 0 ? ["checks: [", ...indent(checks), "],"] : NO_CHECKS),
  ];
  return `// Drafted by \`gauntlet init --stations\`. Keep the checks that are rules of your app, and add those that matter more.
import { defineStation${checks.length > 0 ? ", invariant" : ""} } from "gauntlet-harness";

export default defineStation(${literal(name)}, {
${indent(body).join("\n")}
});
`;
}
