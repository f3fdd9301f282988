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
  uncheckedColumnsOf,
} from "../findings/wording.ts";
import type { CheckResult, Result, StationResult } from "../model/result.ts";
import { groupBy } from "../support/group.ts";
import { count } from "../support/text/words.ts";
import { claimingLines } from "./claims.ts";
import { sayTimeSpent } from "./time-spent.ts";

export interface CheckRow {
  station: StationResult;
  check: CheckResult;
}

export interface Fact {
  label: string;
  text: string;
  /** Said in its place where the text does not fit. */
  brief?: string;
  isWarning?: boolean;
}

/** Highest risk first. */
export function checkRowsOf(result: Result): CheckRow[] {
  return result.stations.flatMap((station) => station.checks.map((check) => ({ station, check })));
}

export function sumOf(amounts: readonly number[]): number {
  return amounts.reduce((sum, amount) => sum + amount, 0);
}

export type Planting = Pick<CheckResult, "planted" | "caught">;

/** Checks that miss most of their planted faults show little by holding. */
export function isWeak({ planted, caught }: Planting): boolean {
  return caught < planted / 2;
}

export function plantedIn({ stations }: Pick<Result, "stations">): Planting {
  const checks = stations.flatMap((station) => station.checks);
  return { planted: sumOf(checks.map((check) => check.planted)), caught: sumOf(checks.map((check) => check.caught)) };
}

export function factsOf(result: Result): Fact[] {
  const isSweep = result.journey !== null;
  const { doubts, replays, restore, coverage } = result;
  const facts: Fact[] = [
    { label: "Dismissed", text: sayDismissed(result) },
    { label: "No check", text: sayUnchecked(result) },
    { label: "Not run", text: sayNotReplayable(result), isWarning: true },
    { label: "Cut short", text: sayCutShort(result), isWarning: true },
    { label: "Half-done", text: sayHalfDone(result), isWarning: true },
    { label: "Corpus", text: sayCorpora(result) },
    { label: "Tolerance", text: sayTolerances(result) },
    { label: "Planted", text: isSweep ? sayPlanting(result) : NO_FAULTS_PLANTED, isWarning: isWeak(plantedIn(result)) },
    { label: "Tried", text: isSweep ? sayDeep(result) : "", brief: sayDeep(result).replace(/ at .*/s, "") },
    { label: "Time", ...sayTimeSpent(result) },
    { label: "Coverage", text: sayCoverage(result) },
    { label: "Weakest", text: sayWeakest(result), brief: `${coverage.weakest} (${SAID_AS[coverage.weakest]})` },
    { label: "Gaps", text: sayGaps(result) },
    { label: "Replays", text: replays.map(sayReplay).join("; "), brief: sayReplayCounts(result) },
    { label: count(doubts.length, "doubt"), text: doubts.join(" "), isWarning: true },
    { label: "Restore", text: isSweep ? sayLeftovers(result) : "", isWarning: restore.status === "incomplete" },
    { label: "To claim", text: sayClaims(result) },
  ];
  return facts.filter((fact) => fact.text !== "");
}

function namesOf(items: readonly { name: string }[]): string {
  return items.map((item) => item.name).join(", ");
}

function sayReplayCounts({ replays }: Result): string {
  const outcomes = [...groupBy(replays, ({ outcome }) => outcome)];
  return outcomes.map(([outcome, alike]) => `${figure(alike.length)} ${outcome.replace("-", " ")}`).join(", ");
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
  return `${count(details.length, "step")} left part of the work after a failure, and no check objected. ${details.join("; ")}`;
}

function sayNotReplayable({ coverage }: Result): string {
  const gaps = coverage.notWalked.filter(({ isNotReplayable }) => isNotReplayable);
  return gaps.length === 0 ? "" : `${gaps.map(({ what }) => what).join("; ")}. ${gaps[0]?.why}`;
}

function sayCutShort({ coverage }: Result): string {
  const titles = [...new Set(coverage.notWalked.flatMap(({ cutStep }) => cutStep ?? []))];
  if (titles.length === 0) return "";
  return `--budget left trials of ${count(titles.length, "step")} unrun: ${titles.map((title) => `"${title}"`).join(", ")}`;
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
  if (deep.length === 0) return "only the journey: no trials and no crowd";
  const actions = sumOf(stations.flatMap((station) => Object.values(station.crowd?.actions ?? {})));
  // A request's trials are listed at every station that it writes to, deep or not. Two of them may read alike.
  const lists = stations.flatMap(({ trials }) => [...groupBy(trials, ({ step, what }) => `${step}\n${what}`)]);
  const trials = [...new Map(lists.toSorted(([, a], [, b]) => a.length - b.length)).values()].flat();
  const unverified = trials.filter((trial) => trial.verdict === "unverified").length;
  const tried = count(trials.length, "trial") + (unverified > 0 ? ` (${figure(unverified)} unverified)` : "");
  return `${actions > 0 ? `${count(actions, "crowd action")} and ` : ""}${tried} at ${namesOf(deep)}`;
}

/** Counts come first, so that a line which is cut short still owns up to every kind of gap. */
function sayGaps({ stations, coverage, journey, findings }: Result): string {
  const unreached = stations.filter((station) => station.depth === "unreached");
  const unobserved = journey === null ? [] : coverage.sources.filter((source) => !source.observed);
  const columns = uncheckedColumnsOf(stations, findings);
  const gaps = [
    coverage.notWalked.length > 0 && `${count(coverage.notWalked.length, "thing")} not tried`,
    coverage.sideDoors.length > 0 && count(coverage.sideDoors.length, "crowd-only route"),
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
