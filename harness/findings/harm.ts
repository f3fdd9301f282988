/**
 * What a finding costs. It is read from the evidence that the finding holds, so it is a view: it sees only redacted
 * text, and works on the results of any release. The headline says the harm, and `reality` says how it was found.
 */

import type { Finding, FindingKind, Result, Sample } from "../model/result.ts";
import type { TrialKind } from "../model/trial-codes.ts";
import { oneLine } from "../support/text/escape.ts";
import { asSentence } from "../support/text/words.ts";
import { withoutHex } from "./wording.ts";
import { amountsIn, isProviderCall, sayBrokenRule, sayHarm, sayMangling } from "./wrong-rows.ts";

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
  neighbour: (step) => `Somebody else's own ${step}`,
  namesake: (step) => `Somebody else's own ${step}`,
  "due-job": (step) => `A job that falls due after ${step}`,
  "other-row": (step) => `${step}, for a row that was changed before,`,
  "wrong-values": (step) => `A wrong value in ${step}`,
  split: (step, other) => `${step}, after ${other} in two parts,`,
  "other-values": (step) => `Another value in ${step}`,
  "broken-handoff": (step) => `A failed write in ${step}`,
  "provider-fault": (step) => `A provider's fault in ${step}`,
  "lost-commit": (step) => `A lost answer to the commit of ${step}`,
  "job-twice": (step) => `A second delivery of the job of ${step}`,
  "killed-worker": (step) => `A worker that dies after ${step}`,
  "torn-write": (step) => `A failure half-way through ${step}`,
};

/** One sentence, which is never cut short. */
export function headlineOf(finding: Finding): string {
  const harm = harmInRows(finding);
  if (harm === undefined) return firstSentenceOf(finding.reality);
  const cause = causeByTrial(finding) ?? causeByKind(finding);
  const step = finding.step === null ? "The data as it stands" : `"${finding.step}"`;
  const other = finding.trial?.with ? `"${finding.trial.with}"` : "another request";
  return oneLine(`${cause?.(step, other) ?? step} ${harm}.`);
}

function harmInRows({ class: sureness, kind, check, samples }: Finding): string | undefined {
  const [first, ...others] = samples;
  if (sureness === "rig" || !first) return undefined;
  if (kind === "mangled" && check === null) return sayMangling(first);
  if (!TOLD_BY_ROWS.includes(kind) && (check === null || kind === "corpus")) return undefined;
  // A rule's own words come with its broken row, and a row that merely differs speaks for itself.
  const isBroken = check !== null && samples.some(({ problem }) => problem === "violates");
  return isBroken ? sayBrokenRule(check, samples) : sayHarm([first, ...others]);
}

/** A trial's clean runs may break a check too, and then no overlap or fault was needed. */
function causeByTrial({ kind, trial }: Finding): Cause | undefined {
  if (!trial) return undefined;
  if (kind === "duplicate" && trial.kind === "race") return CAUSES.duplicate;
  if (kind !== "invariant" || ["shortfall", "split", "other-row"].includes(trial.kind)) return CAUSES[trial.kind];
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
  return reality.startsWith(headline) ? reality.slice(headline.length).trim() : asSentence(reality);
}

/** A full stop inside quotes ends nothing. */
function firstSentenceOf(text: string): string {
  const whole = oneLine(withoutHex(text)).trim();
  const unquoted = whole.replace(/"[^"]*"|«[^»]*»|“[^”]*”/g, (quote) => "_".repeat(quote.length));
  const end = unquoted.search(/\. [\p{Lu}\d]/u);
  return end < 0 ? whole : whole.slice(0, end + 1);
}

function consequenceIn(sample: Sample): Consequence {
  // A count of other rows can be worked out again, so no money or stock went with it.
  if (sample.rule?.kind === "count") return "wrong data";
  if (isProviderCall(sample) || amountsIn(sample).length > 0) return "wrong amount";
  return sample.problem === "extra" ? "extra row" : "wrong data";
}

function rankOf(consequence: Consequence): number {
  return CONSEQUENCES.indexOf(consequence);
}

export function consequenceOf({ kind, samples, check }: Finding): Consequence {
  const shown = samples.map(consequenceIn);
  if (check !== null || kind === "wrong-time" || shown.length === 0) shown.push("wrong data");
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
