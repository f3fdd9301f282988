/** Scores answers against labels. A score means little until it stands beside what guessing would get. */

import type { Corpus } from "../../project/check.ts";
import { count } from "../../support/text/words.ts";
import { jsonText } from "../compare/cell.ts";

const RANDOM_SEED = 1;

/** An answer or a label as JSON text, or null for declining. */
export type Answer = string | null;

export interface Score {
  /** The cases that have a right answer, and how many of them got it. */
  answerable: number;
  accepted: number;
  /** Answers that are not the label, on any case. */
  falseAccepts: number;
}

/** An accent may be part of its letter or a character of its own. Both look alike, and are the same answer. */
export function answerOf(value: unknown): Answer {
  if (value === undefined || value === null) return null;
  return jsonText(JSON.parse(jsonText(value) ?? "null", (_, part: unknown) => composed(part)));
}

function composed(part: unknown): unknown {
  if (typeof part === "string") return part.normalize("NFC");
  if (typeof part !== "object" || part === null || Array.isArray(part)) return part;
  return Object.fromEntries(Object.entries(part).map(([key, value]) => [key.normalize("NFC"), value]));
}

export function scoreOf(labels: Answer[], answers: Answer[]): Score {
  return {
    answerable: labels.filter((label) => label !== null).length,
    accepted: answers.filter((answer, index) => answer !== null && answer === labels[index]).length,
    falseAccepts: answers.filter((answer, index) => answer !== null && answer !== labels[index]).length,
  };
}

function acceptRate({ accepted, answerable }: Score): number {
  return answerable === 0 ? 0 : accepted / answerable;
}

export function describeScore(score: Score): string {
  const rate = `${score.accepted} of ${score.answerable} accepted (${percent(acceptRate(score))})`;
  return `${rate}, ${count(score.falseAccepts, "false accept")}`;
}

/** Each gate that is missed, in words. */
export function missedGates(gates: Corpus["gates"], score: Score, p95Ms: number): Map<keyof Corpus["gates"], string> {
  const { minAcceptRate = 0, maxFalseAccepts = Infinity, maxP95Ms = Infinity } = gates;
  const missed = new Map<keyof Corpus["gates"], string>();
  if (acceptRate(score) < minAcceptRate) {
    missed.set("minAcceptRate", `${percent(acceptRate(score))} accepted, below the gate of ${percent(minAcceptRate)}`);
  }
  if (score.falseAccepts > maxFalseAccepts) {
    missed.set("maxFalseAccepts", `${count(score.falseAccepts, "false accept")}, above the gate of ${maxFalseAccepts}`);
  }
  if (p95Ms > maxP95Ms) missed.set("maxP95Ms", `p95 of ${p95Ms.toFixed(1)} ms, above the gate of ${maxP95Ms} ms`);
  return missed;
}

/** The commonest first. */
export function countLabels(labels: Answer[]): [Answer, number][] {
  const counts = new Map<Answer, number>();
  for (const label of labels) counts.set(label, (counts.get(label) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a);
}

export interface Baseline {
  name: string;
  score: Score;
}

export async function baselinesOf(labels: Answer[]): Promise<{ constant: Baseline; random: Baseline }> {
  const { constantFrom, sample } = await import("fast-check");
  const choices = countLabels(labels).map(([label]) => label);
  const commonest = choices.find((label) => label !== null) ?? null;
  const same = labels.map(() => commonest);
  const drawn = sample(constantFrom(...choices), { seed: RANDOM_SEED, numRuns: labels.length, unbiased: true });
  return {
    constant: { name: `Constant baseline (always ${commonest})`, score: scoreOf(labels, same) },
    random: { name: `Random baseline (any label, seed ${RANDOM_SEED})`, score: scoreOf(labels, drawn) },
  };
}

/** By nearest rank, so it is a time that was really measured. */
export function p95(durationsMs: number[]): number {
  return durationsMs.toSorted((a, b) => a - b)[Math.ceil(durationsMs.length * 0.95) - 1] ?? 0;
}

function percent(rate: number): string {
  return `${Number((rate * 100).toFixed(1))}%`;
}
