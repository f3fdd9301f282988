/**
 * What a finding costs. It is read from the evidence that the finding holds, so it is a view: it sees only redacted
 * text, and works on the results of any release. The headline says the harm, and `reality` says how it was found.
 */

import { wordsIn } from "../model/name-hints.ts";
import type { Finding, FindingKind, Result, Sample } from "../model/result.ts";
import type { TrialKind } from "../model/trial-codes.ts";
import { isEpoch } from "../model/values.ts";
import { uniqueBy } from "../support/group.ts";
import { oneLine } from "../support/text/escape.ts";
import { withoutHex } from "./wording.ts";

/** The worst first. */
const CONSEQUENCES = ["wrong amount", "access", "wrong data", "error", "extra row"] as const;
export type Consequence = (typeof CONSEQUENCES)[number];

const CONSEQUENCE_OF: Partial<Record<FindingKind, Consequence>> = {
  "trusted-price": "wrong amount",
  "wrong-person": "access",
  unsaved: "wrong data",
  wiped: "wrong data",
  mangled: "wrong data",
  "shifted-day": "wrong data",
  "hidden-error": "error",
  crash: "error",
  corpus: "wrong data",
  rig: "error",
};

/** Their headline is made from their rows. The `reality` of the others opens with the harm, unless a check broke. */
const TOLD_BY_ROWS: FindingKind[] = ["race", "duplicate", "torn-write", "wrong-person", "wrong-time"];

type Cause = (step: string, other: string) => string;

const CAUSES: Partial<Record<TrialKind | FindingKind, Cause>> = {
  race: (step) => `${step} twice at once`,
  "two-values": (step) => `${step} twice at once`,
  rivals: (step) => `${step} by two people at once`,
  pair: (step, other) => `${step} at the same time as ${other}`,
  "early-job": (step) => `A job that runs before ${step} has committed`,
  "late-job": (step, other) => `Doing ${other} while the job of ${step} runs`,
  "double-tap": (step) => `A double click on ${step}`,
  retry: (step) => `Repeating ${step}`,
  "bad-value": (step) => `A wrong value in ${step}`,
  duplicate: (step) => `Repeating ${step}`,
  "out-of-order": (step) => `A late delivery after ${step}`,
  "second-thought": (step) => `Changing a value after ${step}`,
  shortfall: (step) => `${step} with too little left`,
  "wrong-time": (step) => `Sending ${step} too late`,
  "wrong-person": (step) => `A stranger's ${step}`,
  "broken-handoff": (step) => `A failed write in ${step}`,
  "provider-fault": (step) => `A provider's fault in ${step}`,
  "lost-commit": (step) => `A lost answer to the commit of ${step}`,
  "job-twice": (step) => `A second delivery of the job of ${step}`,
  "killed-worker": (step) => `A worker that dies after ${step}`,
  "torn-write": (step) => `A failure half-way through ${step}`,
};

const MAX_VALUE_LENGTH = 40;
const MAX_NAMED_VALUES = 2;

/** One sentence, which is never cut short. */
export function headlineOf(finding: Finding): string {
  const { kind, step, check, samples } = finding;
  const [sample] = samples.toSorted(
    (a, b) => rankOf(consequenceIn(a)) - rankOf(consequenceIn(b)) || Number(isUndeleted(b)) - Number(isUndeleted(a)),
  );
  const isToldByRows = TOLD_BY_ROWS.includes(kind) || (check !== null && kind !== "corpus");
  if (finding.class === "rig" || !sample || !isToldByRows) return firstSentenceOf(finding.reality);
  // A rule's own words come with its broken row, and a row that merely differs speaks for itself.
  const broken = samples.find(({ problem }) => problem === "violates");
  const harm = broken && check ? sayBrokenRule(check, samples) : sayHarm(sample);
  const cause = causeByTrial(finding) ?? causeByKind(finding);
  const quotedStep = step === null ? "The data as it stands" : `"${step}"`;
  const other = finding.trial?.with ? `"${finding.trial.with}"` : "another request";
  return oneLine(`${cause?.(quotedStep, other) ?? quotedStep} ${harm}.`);
}

/** A trial's clean runs may break a check too, and then no overlap or fault was needed. */
function causeByTrial({ kind, trial }: Finding): Cause | undefined {
  if (!trial) return undefined;
  if (kind === "duplicate" && trial.kind === "race") return CAUSES.duplicate;
  if (kind !== "invariant" || trial.kind === "shortfall") return CAUSES[trial.kind];
  if (trial.kind === "rivals") return (step) => `${step} by two people, one after the other,`;
  return (step, other) => (trial.with ? `${step} and ${other} in a row` : `${step} twice in a row`);
}

function causeByKind({ kind, actions }: Finding): Cause | undefined {
  if (kind === "race") return (step) => `A race at ${step}`;
  return actions?.length ? (step) => `Further use after ${step}` : CAUSES[kind];
}

/** How it was found. Empty where the headline has said it all. */
export function methodOf(finding: Finding): string {
  const reality = withoutHex(finding.reality).trim();
  const headline = headlineOf(finding);
  return reality.startsWith(headline) ? reality.slice(headline.length).trim() : reality;
}

/** A full stop inside quotes ends nothing. */
function firstSentenceOf(text: string): string {
  const whole = oneLine(withoutHex(text)).trim();
  const unquoted = whole.replace(/"[^"]*"|«[^»]*»|“[^”]*”/g, (quote) => "_".repeat(quote.length));
  const end = unquoted.search(/\. [\p{Lu}\d]/u);
  return end < 0 ? whole : whole.slice(0, end + 1);
}

function sayHarm(sample: Sample): string {
  const { problem, table = "its rows", expected, actual } = sample;
  const amounts = amountsIn(sample);
  if (problem === "extra" || problem === "missing" || isUndeleted(sample)) {
    const row = actual ?? expected ?? {};
    const texts = Object.keys(row).filter((column) => !isLink(column, sample) && isTelling(row[column]));
    const held = [...new Set([...amounts, ...texts])]
      .slice(0, MAX_NAMED_VALUES)
      .map((column) => `${column} ${sayValue(row[column])}`);
    const values = held.length > 0 ? `, with ${held.join(" and ")}` : "";
    if (isProviderCall(sample)) return `calls the ${table} once too ${problem === "extra" ? "often" : "few"}${values}`;
    if (isUndeleted(sample)) return `keeps a row of ${table} that should be gone${values}`;
    return problem === "extra" ? `adds a row too many to ${table}${values}` : `loses a row of ${table}${values}`;
  }
  const column = amounts[0] ?? wrongColumnsOf(sample).find((name) => isShort(actual?.[name]));
  const [any = "a row"] = wrongColumnsOf(sample);
  if (column === undefined) return `leaves the wrong ${any} in ${table}`;
  const due = expected && isShort(expected[column]) ? `, not ${sayValue(expected[column])}` : "";
  return `leaves ${placeOf(sample, column)} at ${sayValue(actual?.[column])}${due}`;
}

function isUndeleted({ problem, expected, actual }: Sample): boolean {
  return problem === "differs" && expected === null && actual !== null;
}

function sayBrokenRule(check: string, samples: Sample[]): string {
  // Where a row holds many numbers, nothing says which of them is to blame.
  const amounts = samples
    .filter((sample) => sample.problem === "violates" && amountsIn(sample).length <= MAX_NAMED_VALUES)
    .flatMap((sample) => amountsIn(sample).map((column) => [placeOf(sample, column), sample.actual?.[column]]));
  const named = uniqueBy(amounts, ([place]) => place).map(([place, value]) => `${place} at ${value}`);
  if (named.length === 0) return `breaks the rule "${check}"`;
  return `leaves ${named.slice(0, MAX_NAMED_VALUES).join(" and ")}, against the rule "${check}"`;
}

function placeOf({ table }: Sample, column: string): string {
  return table ? `${table}.${column}` : column;
}

function isShort(value: string | null | undefined): boolean {
  return withoutHex(value ?? "") === (value ?? "") && (value ?? "").length <= MAX_VALUE_LENGTH;
}

/** Not a flag, a time of day, a token or a document. */
function isTelling(value: string | null | undefined): boolean {
  return isShort(value) && /^[\p{L}\d][^:]+$/u.test(value ?? "") && !/[\da-f-]{16}|^\d+$/i.test(value ?? "");
}

function isLink(column: string, { key }: Sample): boolean {
  return Object.hasOwn(key, column) || wordsIn(column).at(-1) === "id";
}

function sayValue(value: string | null | undefined): string {
  return value === null || value === undefined ? "NULL" : isNumber(value) ? value : `"${value}"`;
}

function isNumber(value: string | null | undefined): boolean {
  return /^-?\d{1,18}(\.\d{1,12})?$/.test(value ?? "") && !isEpoch(value ?? "");
}

function isProviderCall({ table }: Sample): boolean {
  return table?.startsWith("provider ") ?? false;
}

function wrongColumnsOf({ expected, actual }: Sample): string[] {
  const columns = Object.keys({ ...expected, ...actual });
  return expected && actual ? columns.filter((column) => expected[column] !== actual[column]) : columns;
}

/** The wrong numbers that are no key, link or time, the furthest off first. */
function amountsIn(sample: Sample): string[] {
  const { expected, actual } = sample;
  const offBy = (column: string): number => Math.abs(Number(actual?.[column] ?? 0) - Number(expected?.[column] ?? 0));
  // In a whole row that should or should not be there, one digit is as likely to be a position or a code.
  const isDigit = (column: string): boolean =>
    !(expected && actual) && /^\d$/.test((actual ?? expected)?.[column] ?? "");
  return wrongColumnsOf(sample)
    .filter((column) => !isLink(column, sample) && [expected, actual].every((row) => !row || isNumber(row[column])))
    .filter((column) => sample.problem === "violates" || (offBy(column) > 0 && !isDigit(column)))
    .sort((a, b) => offBy(b) - offBy(a));
}

function consequenceIn(sample: Sample): Consequence {
  if (isProviderCall(sample) || amountsIn(sample).length > 0) return "wrong amount";
  return sample.problem === "extra" ? "extra row" : "wrong data";
}

function rankOf(consequence: Consequence): number {
  return CONSEQUENCES.indexOf(consequence);
}

export function consequenceOf({ kind, samples, check }: Finding): Consequence {
  const shown = samples.map(consequenceIn);
  if (check !== null || shown.length === 0) shown.push("wrong data");
  return CONSEQUENCE_OF[kind] ?? (CONSEQUENCES.find((one) => shown.includes(one)) as Consequence);
}

/** Whether the first rows show a worse kind of harm than the second, as a payment of 50 does beside one of 0. */
export function isCostlier(samples: Sample[], others: Sample[]): boolean {
  const worstOf = (some: Sample[]): number => Math.min(...some.map((sample) => rankOf(consequenceIn(sample))));
  return worstOf(samples) < worstOf(others);
}

/** What is new comes before what is known. Then the surest, regressions, the costliest, and the riskiest station. */
export function byUrgency({ findings, stations }: Pick<Result, "findings" | "stations">): Finding[] {
  const ranks: ((finding: Finding) => number | boolean)[] = [
    (finding) => finding.class === "rig",
    ({ status }) => status === "known",
    (finding) => ["confirmed", "suspected", "unconfirmed"].indexOf(finding.class),
    ({ status }) => status !== "regression",
    (finding) => rankOf(consequenceOf(finding)),
    ({ station }) => -(stations.find(({ name }) => name === station)?.risk ?? 0),
  ];
  return findings.toSorted((a, b) => ranks.map((rank) => Number(rank(a)) - Number(rank(b))).find(Boolean) ?? 0);
}
