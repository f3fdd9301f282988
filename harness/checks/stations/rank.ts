/** Ranks the stations by risk, and decides which get the depth. */

import type { Depth, Finding, Handoff, Smell } from "../../model/result.ts";
import type { PlayedStep } from "../../record/attribution/played-step.ts";
import { smellsOf } from "../../record/attribution/smells.ts";
import { groupBy, uniqueBy } from "../../support/group.ts";
import type { Registered, Registry } from "./registry.ts";
import { riskOf } from "./risk.ts";

const CROWDS_BY_DEFAULT = 5;
export const IN_ANOTHER_SHARD = "It belongs to another shard.";

export interface Ranked {
  station: Registered;
  /** The steps that touched it. With none, it was not reached. */
  steps: PlayedStep[];
  smells: Smell[];
  risk: number;
  reasons: string[];
}

export function rankStations(
  registry: Registry,
  steps: PlayedStep[],
  handoffs: Handoff[],
  findings: Finding[],
): Ranked[] {
  const touches = steps.flatMap((step) => {
    const smells = smellsOf(step);
    return registry.touchedByStep(step).map((station) => ({ station, step, smells }));
  });
  const touchesAt = groupBy(touches, ({ station }) => station);
  const handoffsFrom = groupBy(handoffs, ({ from }) => from);

  const ranked = registry.stations.map((station): Ranked => {
    const own = touchesAt.get(station) ?? [];
    const smells = uniqueBy(
      own.flatMap((touch) => touch.smells),
      ({ kind, detail }) => `${kind} ${detail.replace(/\d+/g, "")}`,
    );
    const risk = riskOf({
      stakes: station.stakes,
      dependents: (handoffsFrom.get(station.name) ?? []).map(({ to }) => to),
      changes: own.flatMap(({ step }) => step.changes).filter(({ table }) => station.tables.includes(table)),
      smells,
      hasOnceStep: own.some(({ step }) => step.options.once),
      hasFinding: findings.some((finding) => finding.station === station.name && finding.class !== "rig"),
    });
    return { station, steps: own.map(({ step }) => step), smells, ...risk };
  });
  return ranked.sort((left, right) => right.risk - left.risk);
}

export interface Steering {
  depth: Depth;
  stations: string[];
  steps: string[];
  shard?: { index: number; total: number };
}

/** Why a station gets no deep pass, or nothing if it gets one. */
export function whyNotDeep(ranking: Ranked[], { depth, stations, shard }: Steering): Map<Ranked, string | undefined> {
  const reached = ranking.filter(({ steps }) => steps.length > 0);
  // Ranks can differ between shards, and names do not.
  const byName = reached.map(({ station }) => station.name).sort();
  const reasonFor = (ranked: Ranked): string | undefined => {
    const { name } = ranked.station;
    if (ranked.steps.length === 0) return "No step touched it.";
    if (stations.length > 0 && !stations.includes(name)) return "--station names others.";
    if (stations.length === 0 && depth === "surface") return "--depth is surface.";
    if (shard && (byName.indexOf(name) % shard.total) + 1 !== shard.index) return IN_ANOTHER_SHARD;
    return undefined;
  };
  return new Map(ranking.map((ranked) => [ranked, reasonFor(ranked)]));
}

/** Trials are tried at every station, and by default only the riskiest few get their crowd. */
export function whyNoCrowd(
  ranked: Ranked,
  ranking: Ranked[],
  { depth, stations, steps }: Steering,
): string | undefined {
  if (steps.length > 0) return "--step asks for trials only.";
  const isFavoured = favouredOf(ranking.filter((one) => one.steps.length > 0)).includes(ranked);
  return isFavoured || depth === "all" || stations.length > 0
    ? undefined
    : `It ranks below the top ${CROWDS_BY_DEFAULT}.`;
}

/** The riskiest few. A step marked `once` is a claim of the user's, so one of its stations is added if none is there. */
function favouredOf(reached: Ranked[]): Ranked[] {
  const favoured = reached.slice(0, CROWDS_BY_DEFAULT);
  const isUntriedClaim = (step: PlayedStep): boolean =>
    step.options.once === true && !favoured.some(({ steps }) => steps.includes(step));
  for (const ranked of reached) if (ranked.steps.some(isUntriedClaim)) favoured.push(ranked);
  return favoured;
}

/** What a gap is called when a station was not swept deeply. Shards are matched up by it. */
export function deepPassOf(station: string): string {
  return `A deep pass of ${station}`;
}

/** Likewise, when no step reached the station. */
export function wholeStation(station: string): string {
  return `The station ${station}`;
}
