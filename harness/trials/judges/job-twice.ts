/**
 * A job that comes twice may leave a second line in a log, or count a second attempt. It does harm when an amount moves
 * again, a provider acts again, or a second row holds the same money.
 */
import type { RowImage } from "../../model/tables.ts";
import { amountsIn, isAmount, movesIn, timesMade } from "../effects/amounts.ts";
import { symptomOf } from "../effects/changes.ts";
import type { EffectComparer } from "../effects/comparer.ts";
import { describeEffect, type Effect, insertsTo } from "../effects/effect.ts";
import type { Attempt } from "../replayer.ts";
import type { Evidence, Judgement, TrialCase } from "../trial.ts";
import { type Harm, harmOfRepeat } from "./late.ts";

/** Its one clean run is the request, sent once. */
export interface JobCase extends TrialCase {
  wasDelivered(): boolean;
  /** Set when the queue may never deliver a job twice. */
  question?: string;
}

export function judgeJobTwice(evidence: Evidence, played: Pick<JobCase, "wasDelivered" | "question">): Judgement {
  const { attempt, serials, comparer, hints, request, checksHeld } = evidence;
  const once = serials[0] as Attempt;
  const usual = once.effect;
  if (!played.wasDelivered()) return { verdict: "unverified", reason: "job-never-ran" };
  if (comparer.areAlike(usual, attempt.effect)) {
    if (mailsIn(attempt) > mailsIn(once))
      return {
        verdict: "unverified",
        reason: "half-done",
        detail: "Its mail went twice.",
        smell: "its mail went twice",
      };
    const isSeen =
      request.workload.late.length > 0 || once.events.some(({ kind }) => kind === "outbound" || kind === "mail");
    return isSeen
      ? { verdict: "held", reason: "added-nothing" }
      : { verdict: "unverified", reason: "job-wrote-nothing" };
  }

  const repeat = { attempt, usual, base: usual, comparer, hints };
  const harms = [
    ...movedFurther(usual, attempt.effect, comparer),
    ...doubledInNewRows(usual, attempt.effect, comparer),
    harmOfRepeat(repeat, { because: "webhook", isCertain: true, typed: [] }) ?? [],
  ].flat();
  const harm = harms.find(({ isSure }) => isSure) ?? harms[0];
  if (harm) {
    const question = harm.isSure ? played.question : "May this job take effect again when it is delivered twice?";
    const symptom = { ...symptomOf(usual, attempt.effect, comparer), reality: harm.reality, question };
    return { verdict: "broken", reason: "second-effect", symptom };
  }
  const tables = comparer.differences(usual, attempt.effect);
  const left = describeEffect(attempt.effect.filter(({ table }) => tables.includes(table)));
  const said = { detail: `The two runs left ${left}.`, smell: `the two runs left ${left}` };
  return checksHeld
    ? { verdict: "held", reason: "checks-held", ...said }
    : { verdict: "unverified", reason: "half-done", ...said };
}

function mailsIn({ events }: Attempt): number {
  return events.filter(({ kind }) => kind === "mail").length;
}

/** The request may have moved the same number, so the second move need not be as large as the first. */
function movedFurther(usual: Effect, effect: Effect, comparer: EffectComparer): Harm[] {
  const moves = movesIn(effect, comparer);
  return movesIn(usual, comparer)
    .filter((move) => isAmount(move) && ![0, 1].includes(timesMade(move, moves)))
    .map((move) => ({ ...move, twice: moves.find(({ place }) => place === move.place)?.by ?? 0 }))
    .filter(({ by, twice }) => twice - by !== 1)
    .map(({ table, column, by, twice }) => ({
      reality: `${table}.${column} moved by ${twice}, not by ${by}.`,
      // A number that goes down by one may count the tries that are left.
      isSure: twice === by * 2 && by !== -1,
    }));
}

/** The job adds to a row that its own request made, so no number is seen to move. */
function doubledInNewRows(usual: Effect, effect: Effect, comparer: EffectComparer): Harm[] {
  return comparer.differences(usual, effect).flatMap((table) => {
    const [once, twice] = [insertsTo(table, usual), insertsTo(table, effect)];
    if (once.length !== twice.length) return [];
    return comparer.numbersOf(table).flatMap((column): Harm[] => {
      const sumOf = (rows: RowImage[]): number => rows.reduce((sum, row) => sum + Number(row[column] ?? 0), 0);
      const [due, found] = [sumOf(once), sumOf(twice)];
      const holdsAmount = once.some((row) => amountsIn(table, { [column]: row[column] ?? null }, comparer).length > 0);
      // One attempt for each of several rows doubles too, and none of those is an amount.
      return holdsAmount && found === due * 2
        ? [{ reality: `${table}.${column} came to ${found}, not to ${due}.`, isSure: true }]
        : [];
    });
  });
}
