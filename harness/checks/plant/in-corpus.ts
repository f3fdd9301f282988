/** A corpus is only as strong as its gates, so its faults are systems that are plainly bad. None is really run. */
import type { Corpus } from "../../project/check.ts";
import { readCorpus } from "../../project/read-corpus.ts";
import { answerOf, missedGates, scoreOf } from "../corpus/score.ts";
import type { Planting } from "../outcome.ts";

const WRONG_ANSWER = "not JSON, so never a label";
const HOUR_MS = 3_600_000;

export async function plantInCorpus(corpus: Corpus, root: string): Promise<Planting> {
  const labels = (await readCorpus(root, corpus.cases)).cases.map(({ label }) => answerOf(label));
  const badSystems = [
    { answers: labels.map(() => WRONG_ANSWER), p95Ms: 0 },
    { answers: labels.map(() => null), p95Ms: 0 },
    { answers: labels, p95Ms: HOUR_MS },
  ];
  const caught = badSystems.filter(
    ({ answers, p95Ms }) => missedGates(corpus.gates, scoreOf(labels, answers), p95Ms).size > 0,
  );
  return { planted: badSystems.length, caught: caught.length, reads: [], defends: [] };
}
