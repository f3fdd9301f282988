/** Pure: the parts of one journey become the result that one machine would have given. The first part tells the story. */

import { deepPassOf, IN_ANOTHER_SHARD, wholeStation } from "../../checks/stations/rank.ts";
import { doubtsAbout } from "../../findings/exit-code.ts";
import { bySureness } from "../../findings/one-cause.ts";
import type { Coverage, Gap, Handoff, Restore, Result, StationResult } from "../../model/result.ts";
import { groupBy, uniqueBy } from "../../support/group.ts";
import { weakestReached } from "../coverage.ts";
import { combineStations } from "./combine-stations.ts";
import type { Part } from "./shard-file.ts";

const WORST_RESTORE_FIRST: Restore["status"][] = ["incomplete", "owned", "exact"];

export function combine(parts: [Part, ...Part[]]): Part {
  const [first] = parts;
  const results = parts.map(({ result }) => result);
  const reproducibles = uniqueBy(
    parts.flatMap((part) => part.reproducibles).sort((left, right) => bySureness(left.finding, right.finding)),
    ({ finding }) => finding.fingerprint,
  );
  // The merge's own ledger says which of them are dismissed.
  const met = results.flatMap(({ findings, dismissed = [] }) => [
    ...findings,
    ...dismissed.map(({ why: _, ...one }) => one),
  ]);
  const findings = uniqueBy(met.sort(bySureness), (one) => one.fingerprint);
  const stations = combineStations(results.flatMap((part) => part.stations));
  const handoffs = combineHandoffs(results.flatMap((part) => part.handoffs));
  const { gaps, orphans } = combineGaps(results, stations);
  const doubts = [
    ...results.flatMap(doubtsAboutTheRun),
    ...orphans.map(({ what }) => `${what} fell to no shard, because their journeys reached different stations.`),
    ...doubtsAbout(stations),
  ];
  const result: Result = {
    ...first.result,
    shard: undefined,
    // The latest, so that beside the parts' own reports the merged one is the newest.
    startedAt: results
      .map(({ startedAt }) => startedAt)
      .sort()
      .at(-1) as string,
    durationMs: Math.max(...results.map(({ durationMs }) => durationMs)),
    time: results.reduce((slowest, one) => (one.durationMs > slowest.durationMs ? one : slowest)).time,
    stations,
    handoffs,
    findings,
    dismissed: undefined,
    replays: results.flatMap(({ replays }) => replays),
    coverage: combineCoverage(results, { stations, handoffs, gaps }),
    restore: combineRestores(results.map(({ restore }) => restore)),
    doubts: [...new Set(doubts)],
  };
  return { result, reproducibles, pictures: first.pictures };
}

/** Doubts about checks are left out, because another part may have settled them. */
function doubtsAboutTheRun({ doubts, stations }: Result): string[] {
  const aboutChecks = new Set(doubtsAbout(stations));
  return doubts.filter((doubt) => !aboutChecks.has(doubt));
}

function combineHandoffs(handoffs: Handoff[]): Handoff[] {
  const triedFirst = (alike: Handoff[]): Handoff => alike.find(({ tried }) => tried) ?? (alike[0] as Handoff);
  return [...groupBy(handoffs, ({ from, to, step }) => JSON.stringify([from, to, step])).values()].map(triedFirst);
}

/** An orphan is a deep pass that every part left to another. */
function combineGaps(results: Result[], stations: StationResult[]): { gaps: Gap[]; orphans: Gap[] } {
  const taken = new Set(results.flatMap(deepPassesTaken));
  const reached = new Set(stations.filter(isReached).map(({ name }) => wholeStation(name)));
  const open = distinctGaps(results.flatMap(({ coverage }) => coverage.notWalked)).filter(
    ({ what }) => !taken.has(what) && !reached.has(what),
  );
  const explained = new Set(open.filter(({ why }) => why !== IN_ANOTHER_SHARD).map(({ what }) => what));
  const gaps = open.filter(({ what, why }) => why !== IN_ANOTHER_SHARD || !explained.has(what));
  return { gaps, orphans: gaps.filter(({ why }) => why === IN_ANOTHER_SHARD) };
}

/** A part lists every deep pass that it did not make, so it made the rest. */
function deepPassesTaken({ stations, coverage }: Result): string[] {
  const skipped = new Set(coverage.notWalked.map(({ what }) => what));
  return stations
    .filter(isReached)
    .map(({ name }) => deepPassOf(name))
    .filter((what) => !skipped.has(what));
}

function isReached({ depth }: StationResult): boolean {
  return depth !== "unreached";
}

function distinctGaps(gaps: Gap[]): Gap[] {
  return uniqueBy(gaps, ({ what, why }) => `${what}\n${why}`);
}

function combineCoverage(
  results: Result[],
  { stations, handoffs, gaps }: { stations: StationResult[]; handoffs: Handoff[]; gaps: Gap[] },
): Coverage {
  const all = results.map(({ coverage }) => coverage);
  const first = all[0] as Coverage;
  const union = (listOf: (coverage: Coverage) => string[]): string[] => [...new Set(all.flatMap(listOf))].sort();
  return {
    tables: {
      total: first.tables.total,
      written: union(({ tables }) => tables.written),
      checked: union(({ tables }) => tables.checked),
      untouched: first.tables.untouched?.filter((table) => all.every(({ tables }) => !tables.written.includes(table))),
    },
    routes: {
      walked: union(({ routes }) => routes.walked),
      notWalked: first.routes.notWalked.filter((route) => all.every(({ routes }) => routes.notWalked.includes(route))),
    },
    handoffs: { total: handoffs.length, tried: handoffs.filter(({ tried }) => tried).length },
    notWalked: gaps,
    sideDoors: distinctGaps(all.flatMap(({ sideDoors }) => sideDoors)),
    sources: first.sources,
    scratch: first.scratch,
    guesses: first.guesses,
    weakest: weakestReached(stations),
  };
}

function combineRestores(restores: Restore[]): Restore {
  return {
    status: WORST_RESTORE_FIRST.find((worst) => restores.some(({ status }) => status === worst)) ?? "exact",
    left: restores.flatMap(({ left }) => left),
  };
}
