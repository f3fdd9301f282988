import { createHash } from "node:crypto";
import * as fc from "fast-check";
import { decodeInput, encodeInput } from "../../findings/repro/inputs.ts";
import type { Move } from "../../findings/repro/recipe.ts";
import type { Deep } from "../../project/station.ts";

const DEFAULT_ACTORS = 20;
const DEFAULT_VOLUME = 500;
const MAX_LISTED_MOVES = 20;

export function crowdSize(deep: Deep): number {
  return deep.actors ?? DEFAULT_ACTORS;
}

/** The same seed and station always give the same moves. */
export function planMoves(deep: Deep, station: string, seed: number): Move[] {
  const actions = Object.entries(deep.actions).map(([action, { input }]) =>
    fc.record({ action: fc.constant(action), input }),
  );
  const move = fc.tuple(fc.noBias(fc.integer({ min: 1, max: crowdSize(deep) })), fc.oneof(...actions));
  const ownSeed = createHash("sha256").update(`${seed}/${station}`).digest().readInt32BE(0);
  const numRuns = deep.volume ?? Math.max(DEFAULT_VOLUME, crowdSize(deep));
  return fc.sample(move, { seed: ownSeed, numRuns }).map(([actor, { action, input }]) => ({ actor, action, input }));
}

/** The last moves are the ones that matter, so it is the first that are left out. */
export function listMoves(moves: Move[]): string[] {
  const listed = moves.slice(-MAX_LISTED_MOVES).map(describeMove);
  return moves.length > listed.length ? [`${moves.length - listed.length} earlier actions`, ...listed] : listed;
}

function describeMove({ actor, action, input }: Move): string {
  // As its repro keeps it, which is without the null prototypes that fast-check gives some records.
  return `actor ${actor}: ${action}(${fc.stringify(decodeInput(encodeInput(input)))})`;
}
