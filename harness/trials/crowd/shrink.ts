/** Finds a smaller sequence of moves with the same failure. `fails` looks for that one failure and no other. */
import * as fc from "fast-check";
import type { Move } from "../../findings/repro/recipe.ts";
import type { Deep } from "../../project/station.ts";

const MAX_ATTEMPTS = 120;
const MAX_SHRINK_MS = 30_000;
/** Inputs are made simpler only in a sequence that is short enough to read. */
const MAX_MOVES_TO_SIMPLIFY = 8;

type Fails = (moves: Move[]) => Promise<boolean>;

export async function shrinkMoves(moves: Move[], deep: Deep, fails: Fails): Promise<Move[]> {
  const deadline = performance.now() + MAX_SHRINK_MS;
  let attempts = 0;
  const stillFails: Fails = async (candidate) =>
    ++attempts <= MAX_ATTEMPTS && performance.now() < deadline && fails(candidate);

  let smallest = await dropMoves(moves, stillFails);
  if (smallest.length > MAX_MOVES_TO_SIMPLIFY) return smallest;
  for (const [index, move] of smallest.entries()) {
    const current = smallest;
    const withInput = (input: unknown): Move[] => current.with(index, { ...move, input });
    smallest = withInput(
      await simplify(deep.actions[move.action]?.input, move.input, (input) => stillFails(withInput(input))),
    );
  }
  return smallest;
}

/** Takes out ever smaller stretches, for as long as the failure stays. */
async function dropMoves(moves: Move[], fails: Fails): Promise<Move[]> {
  if (moves.length > 0 && (await fails([]))) return [];
  let kept = moves;
  for (
    let size = Math.ceil(kept.length / 2);
    size >= 1 && kept.length > 1;
    size = size === 1 ? 0 : Math.ceil(size / 2)
  ) {
    for (let end = kept.length; end > 0 && kept.length > 1; end -= size) {
      const candidate = [...kept.slice(0, Math.max(0, end - size)), ...kept.slice(end)];
      if (candidate.length > 0 && (await fails(candidate))) kept = candidate;
    }
  }
  return kept;
}

async function simplify(
  arbitrary: fc.Arbitrary<unknown> | undefined,
  input: unknown,
  fails: (input: unknown) => Promise<boolean>,
): Promise<unknown> {
  if (!arbitrary) return input;
  const passes = async (candidate: unknown): Promise<boolean> => candidate !== input && !(await fails(candidate));
  const { counterexample } = await fc.check(fc.asyncProperty(arbitrary, passes), { examples: [[input]], numRuns: 1 });
  return counterexample ? counterexample[0] : input;
}
