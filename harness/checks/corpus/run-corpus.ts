/** Puts every labelled case to the system, and holds the scores against the gates. Its notes say what they cover. */
import type pg from "pg";
import type { CheckContext, Corpus } from "../../project/check.ts";
import { type Case, readCorpus } from "../../project/read-corpus.ts";
import { clip, count } from "../../support/text/words.ts";
import { Evidence } from "../compare/evidence.ts";
import { type CheckEnvironment, type CheckOutcome, unverified } from "../outcome.ts";
import { lendContext } from "../read/lend-context.ts";
import { type Answer, answerOf, baselinesOf, countLabels, describeScore, missedGates, p95, scoreOf } from "./score.ts";

const MAX_LABELS_LISTED = 10;

interface Attempt {
  name: string;
  label: Answer;
  answer: Answer;
  durationMs: number;
}

export async function runCorpus(
  corpus: Corpus,
  client: pg.PoolClient,
  environment: CheckEnvironment,
): Promise<CheckOutcome> {
  const file = await readCorpus(environment.root, corpus.cases);
  const { value: attempts } = await lendContext(client, environment, (context) =>
    attemptAll(corpus, file.cases, context, environment.signal),
  );
  const labels = attempts.map(({ label }) => label);
  const answers = attempts.map(({ answer }) => answer);
  const score = scoreOf(labels, answers);
  const p95Ms = p95(attempts.map(({ durationMs }) => durationMs));
  const { constant, random } = await baselinesOf(labels);
  const notes = [
    `Score: ${describeScore(score)}, p95 ${p95Ms.toFixed(1)} ms.`,
    ...[constant, random].map((baseline) => `${baseline.name}: ${describeScore(baseline.score)}.`),
    `Labels (${file.labels}): ${describeLabels(labels)}.`,
    `Timed: ${corpus.timed}.`,
    `Preparation that the real path does not get: ${corpus.prepared.join("; ") || "none"}.`,
  ];

  const missed = missedGates(corpus.gates, score, p95Ms);
  if (missed.size === 0 && missedGates(corpus.gates, constant.score, 0).size === 0) {
    const reason = "One constant answer would pass its gates too. Tighten them, or add cases with other labels.";
    return { ...unverified(reason), notes };
  }
  if (missed.size === 0 && score.accepted === 0) {
    return { ...unverified("It passed its gates without one right answer. Set `minAcceptRate`."), notes };
  }

  const evidence = new Evidence();
  const blamed = attempts.filter(({ label, answer, durationMs }) => {
    if (missed.has("maxP95Ms") && durationMs > (corpus.gates.maxP95Ms ?? Infinity)) return true;
    return answer !== label && (missed.has("minAcceptRate") || (missed.has("maxFalseAccepts") && answer !== null));
  });
  for (const attempt of blamed) if (!evidence.isFull) keepCase(evidence, attempt);
  return {
    verdict: missed.size === 0 ? "held" : "broken",
    rows: attempts.length,
    wrong: blamed.length,
    summary: [...missed.values()].join("; ") || describeScore(score),
    samples: evidence.samples(),
    wrongRows: evidence.identities,
    disputed: [],
    notes,
  };
}

/** One at a time, so that no case's clock includes another's work. */
async function attemptAll(
  corpus: Corpus,
  cases: Case[],
  context: CheckContext,
  signal: AbortSignal,
): Promise<Attempt[]> {
  const attempts: Attempt[] = [];
  for (const { name, input, label } of cases) {
    signal.throwIfAborted();
    const startedAt = performance.now();
    const answer = await corpus.answer(input, context);
    const durationMs = performance.now() - startedAt;
    attempts.push({ name, label: answerOf(label), answer: answerOf(answer), durationMs });
  }
  return attempts;
}

function keepCase(evidence: Evidence, { name, label, answer, durationMs }: Attempt): void {
  const isOnlySlow = answer === label;
  const problem = isOnlySlow ? "violates" : answer === null ? "missing" : "differs";
  const actual: Record<string, Answer> = isOnlySlow ? { ms: durationMs.toFixed(1) } : { answer };
  evidence.add(
    [name],
    { problem, key: { case: name }, expected: isOnlySlow ? null : { answer: label }, actual },
    answer,
  );
}

function describeLabels(labels: Answer[]): string {
  const counts = countLabels(labels);
  const listed = counts
    .slice(0, MAX_LABELS_LISTED)
    .map(([label, times]) => `${times} × ${clip(label ?? "decline", 40)}`);
  const more = counts.length - listed.length;
  return [...listed, ...(more > 0 ? [count(more, "more label")] : [])].join(", ");
}
