/** What the trials' reports come to: findings, and each station's trials, properties and smells. */

import type { Registered, Registry } from "../checks/stations/registry.ts";
import type { Suspect } from "../findings/repro/recipe.ts";
import type { CheckResult, Smell, TrialKind, TrialResult } from "../model/result.ts";
import { uniqueBy } from "../support/group.ts";
import type { Planted } from "./effects/plant.ts";
import { type Report, type Sighting, suspectOf } from "./report.ts";
import type { Trials } from "./trials.ts";

export interface TrialFacts {
  trials: TrialResult[];
  properties: CheckResult[];
  smells: Smell[];
}

const PROPERTIES: [name: string, kinds: TrialKind[]][] = [
  ["two at once give a serial outcome", ["race", "rivals"]],
  ["a repeat adds nothing", ["retry", "double-tap"]],
];

export function trialSuspects(trials: Trials, registry: Registry, seed: number): Suspect[] {
  return [...trials.reports].flatMap(([tap, reports]) => {
    const suspects = reports.flatMap((report) => suspectOf(tap, report, registry, seed) ?? []);
    const isOpen = trials.openToDoubleTap.has(tap);
    return uniqueBy(suspects, ({ finding }) => finding.fingerprint).map((suspect) => {
      const byPerson = isOpen && suspect.finding.trigger === "replay";
      return byPerson ? { ...suspect, finding: { ...suspect.finding, trigger: "person" as const } } : suspect;
    });
  });
}

/** Whether some trial left one of the station's tables wrong. */
export function cameOutWrong(station: Registered, trials: Pick<Trials, "reports">): boolean {
  const reports = [...trials.reports.values()].flat();
  return reports.some(({ sighting }) => sighting?.tables.some((table) => station.tables.includes(table)));
}

export function trialFactsAt(station: Registered, trials: Pick<Trials, "reports">): TrialFacts {
  const own = [...trials.reports].filter(([tap]) => tap.stations.includes(station));
  const reach = own.flatMap(([tap]) => tap.stations);
  const reports = own.flatMap(([tap, all]) => all.map((report) => ({ ...report, step: tap.step.title })));
  return {
    trials: reports.map(({ kind, step, what, verdict, outcome, told }) => ({
      kind,
      step,
      what,
      verdict,
      outcome,
      told,
    })),
    properties: PROPERTIES.flatMap(([name, kinds]) => {
      const relevant = reports.filter(({ kind }) => kinds.includes(kind));
      return propertyOf(name, relevant, station, reach) ?? [];
    }),
    smells: uniqueBy(
      reports.filter(({ smell }) => smell),
      ({ step }) => step,
    ).map(({ step, what, smell }) => ({
      kind: "half-done-write",
      detail: `${step}: ${what}, and ${smell}`,
    })),
  };
}

/** A trial speaks for a station only where its comparison could have caught a fault in that station's own rows. */
function propertyOf(
  name: string,
  reports: Report[],
  station: Registered,
  reach: Registered[],
): CheckResult | undefined {
  const isOwn = (table: string): boolean => station.tables.length === 0 || station.tables.includes(table);
  const measuredHere = (report: Report): Planted[] => report.measured?.filter(({ table }) => isOwn(table)) ?? [];
  const judged = reports.filter((report) =>
    report.sighting ? isAbout(report.sighting, station, reach) : measuredHere(report).some(({ caught }) => caught > 0),
  );
  if (judged.length === 0) return undefined;
  const wrong = judged.filter(({ sighting }) => sighting).length;
  const total = (part: keyof Planted): number => judged.flatMap(measuredHere).reduce((sum, one) => sum + one[part], 0);
  const verdict = wrong > 0 ? "broken" : "held";
  return {
    name,
    strength: "property",
    verdict,
    rows: judged.length,
    wrong,
    planted: total("planted"),
    caught: total("caught"),
  };
}

/** What came out wrong speaks against the stations that own it, and against all of the request's only if none does. */
function isAbout({ tables, check }: Sighting, station: Registered, reach: Registered[]): boolean {
  const owns = (one: Registered): boolean =>
    one === check?.station || tables.some((table) => one.tables.includes(table));
  return owns(station) || station.tables.length === 0 || !reach.some(owns);
}
