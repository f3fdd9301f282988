/** The right outcomes of a race: each request alone, and both in either order. */
import type { RawRequest } from "../record/http/exchange.ts";
import type { Attempt, Bench } from "./bench.ts";

export type Pair = [RawRequest, RawRequest];

export interface Serial {
  order: RawRequest[];
  attempt: Attempt;
}

export interface Serials {
  alone: [Serial, Serial];
  inTurn: [Serial, ...Serial[]];
}

/** Afterwards the bench keeps only the checks that hold in every order, since a race is not to blame for the others. */
export async function playSerials(bench: Bench, [ours, theirs]: Pair): Promise<Serials> {
  const serialOf = async (...order: RawRequest[]): Promise<Serial> => {
    const attempt = await bench.attempt(bench.inTurn(...order));
    await bench.keepChecksThatHold(bench.checks);
    return { order, attempt };
  };
  const first = await serialOf(ours);
  if (ours === theirs) return { alone: [first, first], inTurn: [await serialOf(ours, ours)] };
  return {
    alone: [first, await serialOf(theirs)],
    inTurn: [await serialOf(ours, theirs), await serialOf(theirs, ours)],
  };
}

export function allOf({ alone, inTurn }: Serials): Serial[] {
  return [...new Set([...alone, ...inTurn])];
}
