/**
 * A lost update can hide behind rows that look serial. Two people claim one seat, both are told yes, and the second
 * write replaces the first: the rows are just those of the second claim alone. Who committed what tells the two apart.
 */

import { type Commits, commitsTo } from "../../record/attribution/jobs.ts";
import type { EffectComparer } from "./comparer.ts";
import type { Effect } from "./effect.ts";

export interface Outcome {
  effect: Effect;
  commits: Commits;
  answers: { event: { status: number | null } }[];
}

export interface SerialOutcomes {
  /** Each of the two requests alone, in the order in which they are raced. */
  alone: [Outcome, Outcome];
  /** Both, one after the other. */
  inTurn: Outcome[];
}

/** The request whose work is gone, although both committed all that they do alone and were answered as usual. */
export function overwrittenIn(
  raced: Outcome,
  { alone, inTurn }: SerialOutcomes,
  comparer: EffectComparer,
): Outcome | undefined {
  const [first, second] = alone;
  const isLike = ({ effect }: Outcome): boolean => comparer.areAlike(effect, raced.effect);
  const sum = [...first.commits, ...second.commits];
  const bothWrote = ({ commits }: Outcome): boolean =>
    comparer.tables.every((table) => commitsTo(table, commits) === commitsTo(table, sum));
  const bothWereAccepted = alone.every(
    ({ answers }, side) => answers[0]?.event.status === raced.answers[side]?.event.status,
  );
  if (!alone.some(isLike) || !bothWrote(raced) || !bothWereAccepted) return undefined;

  const hadNothingToLose = [...alone, ...inTurn].every(isLike);
  const lastWriterAlwaysWins = inTurn.some((pair) => isLike(pair) && bothWrote(pair));
  if (hadNothingToLose || lastWriterAlwaysWins) return undefined;
  return isLike(second) ? first : second;
}
