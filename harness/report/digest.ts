/** What the short views of a result say besides its findings: its checks, and a bounded list of labelled facts. */

import {
  figure,
  NO_FAULTS_PLANTED,
  SAID_AS,
  sayCoverage,
  sayDismissed,
  sayPlanted,
  sayReplay,
  sayRestore,
  sayWeakest,
} from "../findings/wording.ts";
import type { CheckResult, Result, StationResult } from "../model/result.ts";
import { uniqueBy } from "../support/group.ts";
import { count } from "../support/text/words.ts";
import { claimingLines } from "./claims.ts";

export interface CheckRow {
  station: StationResult;
  check: CheckResult;
}

export interface Fact {
  label: string;
  text: string;
  isWarning?: boolean;
  /** It is given more lines than the others. */
  isLong?: boolean;
}

/** Highest risk first. */
export function checkRowsOf(result: Result): CheckRow[] {
  return result.stations.flatMap((station) => station.checks.map((check) => ({ station, check })));
}

export function sumOf(amounts: readonly number[]): number {
  return amounts.reduce((sum, amount) => sum + amount, 0);
}

export function plantedIn(result: Result): Pick<CheckResult, "planted" | "caught"> {
  const checks = checkRowsOf(result).map((row) => row.check);
  return { planted: sumOf(checks.map((check) => check.planted)), caught: sumOf(checks.map((check) => check.caught)) };
}

export function factsOf(result: Result): Fact[] {
  const isSweep = result.journey !== null;
  const facts: Fact[] = [
    { label: "Dismissed", text: sayDismissed(result) },
    { label: "No check", text: sayUnchecked(result) },
    { label: "Not run", text: sayNotReplayable(result), isWarning: true },
    { label: "Half-done", text: sayHalfDone(result), isWarning: true },
    { label: "Corpus", text: sayCorpora(result), isLong: true },
    { label: "Tolerance", text: sayTolerances(result) },
    { label: "Planted", text: isSweep ? sayPlanting(result) : NO_FAULTS_PLANTED },
    { label: "Deep", text: isSweep ? sayDeep(result) : "" },
    { label: "Coverage", text: sayCoverage(result) },
    { label: "Weakest", text: sayWeakest(result) },
    { label: "Gaps", text: sayGaps(result) },
    { label: "Replays", text: result.replays.map(sayReplay).join("; ") },
    { label: count(result.doubts.length, "doubt"), text: result.doubts.join(" "), isWarning: true },
    { label: "Restore", text: isSweep ? sayLeftovers(result) : "", isWarning: result.restore.status === "incomplete" },
    { label: "To claim", text: sayClaims(result), isLong: true },
  ];
  return facts.filter((fact) => fact.text !== "");
}

function namesOf(items: readonly { name: string }[]): string {
  return items.map((item) => item.name).join(", ");
}

function sayPlanting(result: Result): string {
  const planting = plantedIn(result);
  return sayPlanted(planting) + (planting.planted > 0 ? ", put in to test the checks" : "");
}

function sayUnchecked({ stations, journey }: Result): string {
  const bare = stations.filter((station) => station.depth !== "unreached" && station.checks.length === 0);
  if (bare.length === 0) return "";
  return `${count(bare.length, "station")}${journey === null ? "" : ` (${SAID_AS.none})`}: ${namesOf(bare)}`;
}

/** These are no findings, since nothing says that they matter. But a run with no checks must not pass over them. */
function sayHalfDone({ stations }: Result): string {
  const smells = stations.flatMap((station) => station.smells).filter(({ kind }) => kind === "half-done-write");
  const details = [...new Set(smells.map(({ detail }) => detail))];
  if (details.length === 0) return "";
  return `${count(details.length, "step")} did not get over a fault, and no check objected. ${details.join("; ")}`;
}

function sayNotReplayable({ coverage }: Result): string {
  const gaps = coverage.notWalked.filter(({ isNotReplayable }) => isNotReplayable);
  return gaps.length === 0 ? "" : `${gaps.map(({ what }) => what).join("; ")}. ${gaps[0]?.why}`;
}

function sayCorpora(result: Result): string {
  const corpora = checkRowsOf(result).filter(({ check }) => check.isCorpus && check.notes);
  return corpora.map(({ check }) => `${check.name}: ${check.notes?.join(" ")}`).join(" ");
}

function sayTolerances(result: Result): string {
  const tolerances = checkRowsOf(result).flatMap(({ check }) =>
    Object.entries(check.tolerance ?? {}).map(([column, amount]) => `${column} ±${amount} in ${check.name}`),
  );
  return tolerances.join("; ");
}

function sayDeep({ stations }: Result): string {
  const deep = stations.filter((station) => station.depth === "deep");
  if (deep.length === 0) return "no station: this was a surface pass";
  const actions = sumOf(deep.flatMap((station) => Object.values(station.crowd?.actions ?? {})));
  // A trial is listed at every station that its request writes to.
  const trials = uniqueBy(
    deep.flatMap((station) => station.trials),
    ({ step, what }) => `${step}\n${what}`,
  );
  const unverified = trials.filter((trial) => trial.verdict === "unverified").length;
  const tried = count(trials.length, "trial") + (unverified > 0 ? ` (${figure(unverified)} unverified)` : "");
  return `${count(actions, "crowd action")} and ${tried} at ${namesOf(deep)}`;
}

/** Counts come first, so that a line which is cut short still owns up to every kind of gap. */
function sayGaps({ stations, coverage, journey }: Result): string {
  const unreached = stations.filter((station) => station.depth === "unreached");
  const unobserved = journey === null ? [] : coverage.sources.filter((source) => !source.observed);
  const columns = stations.flatMap((station) => station.unchecked);
  const gaps = [
    coverage.notWalked.length > 0 && `${count(coverage.notWalked.length, "road")} not walked`,
    coverage.sideDoors.length > 0 && count(coverage.sideDoors.length, "side door"),
    columns.length > 0 && `${count(columns.length, "column")} unchecked`,
    unreached.length > 0 && `not reached: ${namesOf(unreached)}`,
    unobserved.length > 0 && `not observed: ${namesOf(unobserved)}`,
  ];
  return gaps.filter(Boolean).join("; ");
}

function sayLeftovers({ restore }: Result): string {
  const left = restore.left.map(({ table, key }) => `${table} ${key}`.trim());
  const advice = restore.status === "owned" ? " (the report says why)" : "";
  return sayRestore(restore) + (left.length > 0 ? `${advice}: ${left.join(", ")}` : "");
}

function sayClaims({ restore }: Result): string {
  const lines = claimingLines(restore.left);
  return lines.length > 0 ? `${lines.join(", ")} under database, if no other person's work is in those rows` : "";
}
