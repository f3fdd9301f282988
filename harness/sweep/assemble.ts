/** Puts what a run learned into the shape of a result. */

import { computedColumns } from "../checks/stations/computed-columns.ts";
import type { Ranked } from "../checks/stations/rank.ts";
import { strengthOf } from "../checks/stations/strength.ts";
import { doubtsAbout } from "../findings/exit-code.ts";
import { bySureness } from "../findings/one-cause.ts";
import type { Reproducible } from "../findings/repro/recipe.ts";
import type { RecordedStep } from "../journey/journey-run.ts";
import type { CheckResult, Coverage, Handoff, Result, StationResult, StepResult } from "../model/result.ts";
import { foldEvents } from "../record/attribution/fold.ts";
import { smellsOf } from "../record/attribution/smells.ts";
import { uniqueBy } from "../support/group.ts";
import { bypassedRoads, routeCoverage, weakestReached } from "./coverage.ts";
import type { Run } from "./phases.ts";
import { withoutUntriedFloors } from "./untried-floors.ts";

const KEYS_NOT_COMPARED = {
  what: "The values of keys in Redis",
  why: "They are rewound and shown, but trials and checks judge only rows.",
};
const OUTSIDE_REDIS = {
  what: "Redis",
  why: "`allow.outsideRedis` is set, so its keys were not rewound or put back, and its jobs were not watched.",
};
const KEPT_ROWS_PER_TABLE = 20;

export type Findings = Pick<
  Result,
  "actor" | "steps" | "stations" | "handoffs" | "findings" | "replays" | "coverage" | "doubts"
>;

/** One for each fingerprint: the surest, and of equally sure ones this run's own. */
export function reproduciblesOf({ reproducibles }: Run): Reproducible[] {
  return uniqueBy(
    reproducibles.toSorted((left, right) => bySureness(left.finding, right.finding)),
    ({ finding }) => finding.fingerprint,
  );
}

export function assemble(run: Run): Findings {
  const findings = reproduciblesOf(run).map(({ finding }) => finding);
  if (run.ranking.length === 0) run.rank(findings);
  const steps = run.journeyRun?.steps ?? [];
  const computed = computedColumns(steps, run.rig.state.shapes(), run.rig.hints);
  const plantings = run.board.checks
    .filter((check) => run.board.resultOf(check, true).verdict === "held")
    .flatMap((check) => run.board.plantingOf(check) ?? []);
  const defended = new Set(plantings.flatMap(({ defends }) => defends));
  const honest = withoutUntriedFloors(run);
  const stations = run.ranking.map((ranked) => {
    const unchecked = ranked.station.tables
      .flatMap((table) => [...(computed.get(table) ?? [])])
      .filter((column) => !defended.has(column));
    const checks = run.board.resultsAt(ranked.station, true).map((check) => honest(ranked.station.name, check));
    return stationResult(run, ranked, checks, unchecked);
  });
  const handoffs = handoffsTried(run);
  const blocked = steps.flatMap(({ events }) =>
    events.flatMap((event) =>
      event.kind === "browser" && event.type === "blocked" && event.level === "error" ? [event.text] : [],
    ),
  );
  const actor = run.journeyRun?.actor;
  return {
    actor: actor ? { name: actor.name, email: actor.email } : null,
    steps: steps.map((step, index) => stepResult(run, step, index)),
    stations,
    handoffs,
    findings,
    replays: run.reruns.map(({ id, fingerprint, outcome, reason }) => ({ id, fingerprint, outcome, reason })),
    coverage: coverageOf(run, stations, handoffs, new Set(plantings.flatMap(({ reads }) => reads))),
    doubts: [...new Set([...run.doubts, ...blocked, ...doubtsAbout(stations)])],
  };
}

export function screenshotName(index: number): string {
  return `steps/${String(index + 1).padStart(3, "0")}.jpg`;
}

function stepResult({ rig }: Run, step: RecordedStep, index: number): StepResult {
  const { url, title, text, messages } = step.seen;
  const { events, leftOut } = foldEvents(step.events);
  return {
    title: step.title,
    by: step.options.by ?? "actor",
    startedAt: step.startedAt,
    durationMs: Math.round(step.endedAt - step.startedAt),
    error: step.failure?.message,
    seen: { url, title, text, messages, screenshot: step.picture ? screenshotName(index) : null },
    changes: step.changes.map((change) => ({ ...change, rows: change.rows.slice(0, KEPT_ROWS_PER_TABLE) })),
    keys: step.keys,
    lateWrites: step.lateWrites,
    schemaChanges: step.schemaChanges,
    events,
    eventsLeftOut: step.eventsLeftOut + leftOut,
    stations: rig.registry.touchedByStep(step).map(({ name }) => name),
    smells: smellsOf(step),
  };
}

function stationResult(
  { deep }: Run,
  { station, steps, smells, risk, reasons }: Ranked,
  own: CheckResult[],
  unchecked: string[],
): StationResult {
  const facts = deep?.factsAt(station);
  const checks = [...own, ...(facts?.properties ?? [])];
  const isReached = steps.length > 0;
  return {
    name: station.name,
    discovered: station.definition === undefined,
    stakes: station.stakes,
    tables: station.tables,
    steps: steps.map(({ title }) => title),
    risk,
    reasons,
    depth: facts && deep?.isChosen(station) ? "deep" : isReached ? "surface" : "unreached",
    // That a check holds on rows which the journey never touched says nothing of the machine.
    ...strengthOf(isReached ? checks : []),
    checks,
    unchecked,
    crowd: facts?.crowd,
    trials: facts?.trials ?? [],
    smells: [...smells, ...(facts?.smells ?? [])],
  };
}

function handoffsTried({ handoffs, deep, rig }: Run): Handoff[] {
  const failedAt = new Set(
    [...(deep?.failedTables ?? [])].flatMap((table) => rig.registry.ownersOf(table).map(({ name }) => name)),
  );
  return handoffs.map((handoff) => ({ ...handoff, tried: failedAt.has(handoff.to) }));
}

function coverageOf(run: Run, stations: StationResult[], handoffs: Handoff[], read: Set<string>): Coverage {
  const { rig, deep } = run;
  const steps = run.journeyRun?.steps ?? [];
  const written = [...new Set(steps.flatMap(({ changes }) => changes.map(({ table }) => table)))].sort();
  const declared = rig.registry.stations.flatMap(({ routes }) => routes);
  return {
    tables: {
      total: rig.state.shapes().size,
      written,
      checked: written.filter((table) => read.has(table)),
      untouched: [...rig.state.shapes().keys()].filter((table) => !written.includes(table)).sort(),
    },
    routes: routeCoverage({
      steps,
      declared,
      walkedByCrowds: deep?.crowds.routes ?? new Set(),
      isIdentity: (text) => rig.actors.isIdentity(text),
    }),
    handoffs: { total: handoffs.length, tried: handoffs.filter(({ tried }) => tried).length },
    notWalked: [
      ...bypassedRoads(steps),
      ...run.gaps,
      ...rig.quiet.silentWorkers.map((worker) => ({
        what: `Later work of ${worker}`,
        why: "It did not ask the database for any within `settle.timeoutMs`.",
      })),
      ...(rig.sandbox.redis?.jobs.gaps() ?? []),
      ...(steps.some(({ keys }) => keys) ? [KEYS_NOT_COMPARED] : []),
      ...(rig.target.allow?.outsideRedis ? [OUTSIDE_REDIS] : []),
      ...(deep?.gaps ?? []),
    ],
    sideDoors: deep?.crowds.sideDoors ?? [],
    sources: [{ name: "rows", observed: true }, { name: "requests", observed: true }, ...rig.observers.sources()],
    scratch: rig.scratch.all,
    guesses: rig.hints.used,
    weakest: weakestReached(stations),
  };
}
