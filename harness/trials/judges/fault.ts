/**
 * After a fault, a request must have done all of its work or none, or get there by the retry that follows. With no check
 * to ask, harm shows in two ways: an amount has moved twice or not at all, or the user is told of success and what they
 * typed is gone. Anything else that is half done is a smell, since a feed entry or a notification may be meant to be lost.
 */
import type { RowImage } from "../../model/tables.ts";
import { wasRefused } from "../../record/http/exchange.ts";
import { amountsIn, isAmount, type Move, movesIn, timesMade } from "../effects/amounts.ts";
import type { EffectComparer } from "../effects/comparer.ts";
import { describeEffect, type Effect, insertsTo, valuesIn } from "../effects/effect.ts";
import type { Attempt } from "../replayer.ts";
import type { Evidence, Judgement, Symptom, TrialCase } from "../trial.ts";
import { lostToFailedSave } from "./emptied.ts";

/** Its first clean run is the request, sent once. */
export interface FaultCase extends TrialCase {
  /** What the fault met in the latest attempt. */
  strike(): Strike | undefined;
  /** The user sent the request again, having not been told of success. The second clean run is then two in a row. */
  isRetried?: boolean;
  /** What the user typed, and the app later showed them. */
  kept: string[];
}

/** A job may be tried again long after any wait, so what it has not done yet is no harm. */
export type Strike = "request" | "job";

type Harm = Pick<Symptom, "reality" | "question">;

export function judgeFault(evidence: Evidence, played: Pick<FaultCase, "strike" | "isRetried" | "kept">): Judgement {
  const { attempt, serials, comparer, checksHeld } = evidence;
  const once = serials[0] as Attempt;
  const strike = played.strike();
  if (!strike) return { verdict: "unverified", reason: "fault-never-fired" };
  if (isMadeUpFor(attempt.effect, once.effect, comparer)) return { verdict: "held", reason: "made-up-for" };

  const loss = lostToFailedSave(evidence);
  if (loss) return { verdict: "broken", reason: "half-done", symptom: loss };
  const harm = played.isRetried
    ? harmAfterRetry(evidence)
    : (doneTwice(evidence) ?? (strike === "request" ? lostBehindSuccess(evidence, played.kept) : undefined));
  if (harm) {
    const tables = comparer.differences(once.effect, attempt.effect);
    const samples = comparer.samples(once.effect, attempt.effect);
    return { verdict: "broken", reason: "half-done", symptom: { ...harm, tables, samples } };
  }

  if (comparer.areAlike([], attempt.effect)) return { verdict: "held", reason: "nothing-left" };
  const smell = `it left ${describeEffect(comparer.inView(attempt.effect))}`;
  const detail = `It left ${describeEffect(comparer.inView(attempt.effect))}.`;
  return checksHeld
    ? { verdict: "held", reason: "checks-held", detail, smell }
    : { verdict: "unverified", reason: "half-done", detail, smell };
}

/**
 * The same rows as a clean run, but for notes of the trouble: a count that is higher by a few, or an error's text where
 * there was none. Those stand in rows that the request made, since a queue notes them on the job.
 */
export function isMadeUpFor(effect: Effect, usual: Effect, comparer: EffectComparer): boolean {
  const lenient = comparer.copy();
  for (const table of comparer.differences(usual, effect)) {
    const [clean, faulty] = [usual, effect].map((some) => insertsTo(table, some)) as [RowImage[], RowImage[]];
    if (clean.length === 0 || clean.length !== faulty.length) continue;
    for (const column of comparer.differingColumns(table, usual, effect)) {
      const isCount = comparer.numbersOf(table).includes(column);
      const isNote = (row: RowImage, index: number): boolean => {
        const [was, is] = [clean[index]?.[column], row[column]];
        return was === is || (isCount ? Number(was) <= 1 && Number(is) > Number(was) : !was);
      };
      if (faulty.every(isNote)) lenient.ignore(table, column, { evenIfNull: true });
    }
  }
  return lenient.areAlike(usual, effect);
}

/** A job, or the app itself, tried again and did not know what it had done already. */
function doneTwice({ attempt, serials, comparer }: Evidence): Harm | undefined {
  const once = serials[0] as Attempt;
  const moves = movesIn(attempt.effect, comparer);
  const again = movesIn(once.effect, comparer).find((move) => isAmount(move) && isMultiple(timesMade(move, moves)));
  if (again)
    return harmTo(again, `${nameOf(again)} moved by ${again.by * timesMade(again, moves)}, not by ${again.by}.`);

  for (const { table } of comparer.inView(once.effect)) {
    const [clean, faulty] = [once, attempt].map(({ effect }) => insertsTo(table, effect)) as [RowImage[], RowImage[]];
    const copiesIn = (rows: RowImage[], row: RowImage): number =>
      rows.filter((other) => comparer.columnsBetween(table, row, other).length === 0).length;
    const doubled = clean.find(
      (row) => amountsIn(table, row, comparer).length > 0 && copiesIn(faulty, row) > copiesIn(clean, row),
    );
    if (doubled)
      return {
        reality: `${table} got the same row twice, with its amount of ${amountsIn(table, doubled, comparer)[0]}.`,
      };
  }
  return undefined;
}

function lostBehindSuccess({ attempt, serials, comparer }: Evidence, kept: string[]): Harm | undefined {
  if (attempt.told?.tone !== "success") return undefined;
  const once = serials[0] as Attempt;
  const [due, stored] = [valuesIn(once.effect), valuesIn(attempt.effect)];
  const gone = kept.find((value) => due.has(value) && !stored.has(value));
  if (gone !== undefined)
    return { reality: `the user was told of success, and ${JSON.stringify(gone)} was stored nowhere.` };
  const missing = missingAmount(attempt, once, comparer);
  return missing && { ...missing, reality: `the user was told of success, and ${missing.reality}` };
}

/** Once or twice, an amount has to agree with the others. Twice is wrong too where the first try was said to have failed. */
function harmAfterRetry({ attempt, serials, comparer }: Evidence): Harm | undefined {
  const [once, twice] = serials as [Attempt, Attempt];
  const moves = movesIn(attempt.effect, comparer);
  const again = movesIn(once.effect, comparer).find((move) => isAmount(move) && timesMade(move, moves) === 2);
  const saidToHaveFailed = attempt.answers[0] !== undefined && wasRefused(attempt.answers[0]);
  if (again && (saidToHaveFailed || !comparer.areAlike(twice.effect, attempt.effect))) {
    const reality = `${nameOf(again)} moved by ${again.by * 2}, where one clean run moves it by ${again.by}.`;
    // What a refused repeat leaves alone is no count of tries.
    return timesMade(again, movesIn(twice.effect, comparer)) === 1 ? { reality } : harmTo(again, reality);
  }
  const missing = missingAmount(attempt, once, comparer);
  return missing && { ...missing, reality: `even then ${missing.reality}` };
}

/** One half of a movement is missing where the other half, of the same size, is there. Any other may be a bonus. */
function missingAmount(attempt: Attempt, once: Attempt, comparer: EffectComparer): Harm | undefined {
  const moves = movesIn(attempt.effect, comparer);
  const missing = movesIn(once.effect, comparer).filter((move) => isAmount(move) && timesMade(move, moves) === 0);
  const inserted = comparer
    .inView(attempt.effect)
    .flatMap(({ table }) => insertsTo(table, attempt.effect).flatMap((row) => amountsIn(table, row, comparer)));
  const landed = new Set([...moves.filter(isAmount).map(({ by }) => Math.abs(by)), ...inserted]);
  const half = missing.find(({ by }) => landed.has(Math.abs(by)));
  if (half) return harmTo(half, `${nameOf(half)} did not move by ${half.by}, though the other half of it was written.`);
  const other = missing.find(({ by }) => by !== -1);
  return (
    other && {
      reality: `${nameOf(other)} did not move by ${other.by}.`,
      question: `May the change to ${nameOf(other)} be lost when its write fails?`,
    }
  );
}

/** A number that goes down by one may count the tries that are left. */
function harmTo(move: Move, reality: string): Harm {
  return {
    reality,
    question: move.by === -1 ? `Does ${nameOf(move)} count tries, whether or not they work?` : undefined,
  };
}

function isMultiple(times: number): boolean {
  return Number.isInteger(times) && times > 1;
}

function nameOf({ table, column }: Move): string {
  return `${table}.${column}`;
}
