/** What the trials' reports come to: findings, doubts, and each station's trials, properties and smells. */

import type { Registered } from "../checks/stations/registry.ts";
import type { Candidate } from "../findings/candidate.ts";
import { bySureness } from "../findings/one-cause.ts";
import type { CheckResult, Smell, TrialResult } from "../model/result.ts";
import { groupBy, uniqueBy } from "../support/group.ts";
import { formerFingerprint } from "./defects.ts";
import type { Planted } from "./effects/plant.ts";
import type { Tried } from "./runner.ts";
import { gapOf } from "./schedule/window.ts";
import type { Report, Symptom } from "./trial.ts";
import { valueSmells } from "./value-smells.ts";

export interface TrialFacts {
  trials: TrialResult[];
  properties: CheckResult[];
  smells: Smell[];
}

export function candidatesOf({ request, reports }: Tried): Candidate[] {
  const all = [...new Set(reports.flatMap(({ candidate }) => candidate ?? []))];
  const surest = uniqueBy(
    all.toSorted((left, right) => bySureness(left.finding, right.finding)),
    ({ finding }) => finding.fingerprint,
  );
  const personCanRepeat = reports.some(({ provesTrigger }) => provesTrigger);
  return surest.map((candidate) => {
    const { kind, trigger } = candidate.finding;
    // Release 0.1.0 kept one finding of a kind for a request: the first.
    const isFirst = surest.find(({ finding }) => finding.kind === kind) === candidate;
    const finding = {
      ...candidate.finding,
      trigger: personCanRepeat && trigger === "replay" ? "person" : trigger,
      formerFingerprints: isFirst ? [formerFingerprint(request, kind)] : undefined,
    } as const;
    return { ...candidate, finding };
  });
}

/** One gap between two statements is one defect, whichever request slipped into it. The others are named in its blast. */
export function onePerWindow(candidates: Candidate[]): Candidate[] {
  const keyOf = ({ finding: { window, fingerprint, class: sureness } }: Candidate): string =>
    window && sureness === "confirmed" ? gapOf(window) : fingerprint;
  return [...groupBy(candidates, keyOf).values()].map(([first, ...others]) => {
    const { finding } = first as Candidate;
    const steps = new Set(
      others.flatMap((other) => (other.finding.step === finding.step ? [] : `"${other.finding.step}"`)),
    );
    const blast = steps.size > 0 ? `${finding.blast} The same gap shows at ${[...steps].join(", ")}.` : finding.blast;
    return { ...(first as Candidate), finding: { ...finding, blast } };
  });
}

/** Why a request's trials have judged nothing, or less than they seem to. */
export function whyUnjudged({ reports, obstacle }: Tried): string | undefined {
  if (obstacle) return obstacle;
  if (reports.some(({ verdict }) => verdict !== "unverified")) return undefined;
  return [...new Set(reports.map(({ outcome }) => outcome))].join(" ") || "No trial applies to it.";
}

/** Whether some trial left one of the station's tables wrong. */
export function cameOutWrong(station: Registered, tried: Tried[]): boolean {
  const symptoms = tried.flatMap(({ reports }) => reports.flatMap(({ symptom }) => symptom ?? []));
  return symptoms.some(({ tables }) => tables.some((table) => station.tables.includes(table)));
}

export function trialFactsAt(station: Registered, tried: Tried[]): TrialFacts {
  const own = tried.filter(({ request }) => request.stations.includes(station));
  const reach = own.flatMap(({ request }) => request.stations);
  const reports = own.flatMap(({ request, reports }) => reports.map((one) => ({ ...one, step: request.step.title })));
  const halfDone = uniqueBy(
    reports.filter(({ smell }) => smell),
    ({ step }) => step,
  ).filter(({ step }) => !reports.some((one) => one.step === step && one.candidate?.finding.kind === "torn-write"));
  return {
    trials: reports.map(({ kind, step, what, verdict, reason, outcome, told }) => {
      return { kind, step, what, verdict, reason, outcome, told };
    }),
    properties: [...groupBy(reports, ({ property }) => property)].flatMap(
      ([name, alike]) => (name && propertyOf(name, alike, station, reach)) || [],
    ),
    smells: [
      ...halfDone.map(
        ({ step, what, smell }): Smell => ({ kind: "half-done-write", detail: `${step}: ${what}, and ${smell}` }),
      ),
      ...valueSmells(own.flatMap(({ request, reports }) => (request.stations[0] === station ? reports : []))),
    ],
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
    report.symptom ? isAbout(report.symptom, station, reach) : measuredHere(report).some(({ caught }) => caught > 0),
  );
  if (judged.length === 0) return undefined;
  const wrong = judged.filter(({ symptom }) => symptom).length;
  const total = (part: "planted" | "caught"): number =>
    judged.flatMap(measuredHere).reduce((sum, one) => sum + one[part], 0);
  return {
    name,
    strength: "property",
    verdict: wrong > 0 ? "broken" : "held",
    rows: judged.length,
    wrong,
    planted: total("planted"),
    caught: total("caught"),
  };
}

/** What came out wrong speaks against the stations that own it, and against all of the request's only if none does. */
function isAbout({ tables, broken }: Symptom, station: Registered, reach: Registered[]): boolean {
  const owns = (one: Registered): boolean =>
    one === broken?.check.station || tables.some((table) => one.tables.includes(table));
  return owns(station) || station.tables.length === 0 || !reach.some(owns);
}
