/** Every part of a journey checks every station on the surface, and one of them goes deep there. */

import { strengthOf } from "../../checks/stations/strength.ts";
import type { CheckResult, StationResult } from "../../model/result.ts";
import { groupBy, uniqueBy } from "../../support/group.ts";

const DEEPEST_FIRST: StationResult["depth"][] = ["deep", "surface", "unreached"];

export function combineStations(stations: StationResult[]): StationResult[] {
  const combined = [...groupBy(stations, ({ name }) => name).values()].map(combineStation);
  return combined.sort((left, right) => right.risk - left.risk);
}

function combineStation(all: StationResult[]): StationResult {
  const views = all.toSorted((left, right) => DEEPEST_FIRST.indexOf(left.depth) - DEEPEST_FIRST.indexOf(right.depth));
  const deepest = views[0] as StationResult;
  const isReached = deepest.depth !== "unreached";
  const witnesses = isReached ? views.filter(({ depth }) => depth !== "unreached") : views;
  const byName = groupBy(
    witnesses.flatMap(({ checks }) => checks),
    ({ name }) => name,
  );
  const checks = [...byName.values()].map(weightiest);
  return {
    ...deepest,
    ...strengthOf(isReached ? checks : []),
    checks,
    unchecked: deepest.unchecked.filter((column) => witnesses.every(({ unchecked }) => unchecked.includes(column))),
    smells: uniqueBy(
      views.flatMap(({ smells }) => smells),
      // Timings and counts differ from one machine to the next.
      ({ kind, detail }) => `${kind} ${detail.replace(/\d+/g, "")}`,
    ),
  };
}

function weightiest(checks: CheckResult[]): CheckResult {
  return checks.toSorted((left, right) => weightOf(right) - weightOf(left) || right.rows - left.rows)[0] as CheckResult;
}

/**
 * A check that lacked rows or planted faults in one part may get them from another part's crowd. One that had both,
 * and is still unverified, threw later on, and its holding elsewhere must not hide that.
 */
function weightOf({ verdict, rows, caught, isUntried }: CheckResult): number {
  if (verdict === "broken") return 3;
  if (verdict === "held") return 1;
  if (isUntried) return 0.5;
  return rows > 0 && caught > 0 ? 2 : 0;
}
