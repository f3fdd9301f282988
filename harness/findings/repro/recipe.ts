import type { Finding } from "../../model/result.ts";
import type { Schedule } from "../../model/schedule.ts";
import type { TrialKind } from "../../model/trial-codes.ts";

/** One action of one actor in a crowd. */
export interface Move {
  /** The actor's place in the crowd, from 1. */
  actor: number;
  action: string;
  input: unknown;
}

/**
 * How to meet a finding again, once the journey has been played with the same seed. `lastOf` is the `table.column` that
 * was lowered for a race.
 */
export type Recipe =
  | { how: "journey" }
  | TrialRecipe
  | { how: "crowd"; station: string; moves: Move[]; lastTwoAtOnce?: boolean; lastOf?: string };

export interface TrialRecipe {
  how: "trial";
  trial: TrialKind;
  route: string;
  body?: string;
  /** The tables that came out wrong. */
  tables?: string[];
  /** The route of the other request, where it takes two different ones. */
  with?: string;
  schedule?: Schedule;
  lastOf?: string;
  /** Who sent it in place of the actor. */
  sender?: "nobody" | "second actor";
  /** The later step after which it was sent again. */
  after?: string;
}

/** A finding, with the way to it. */
export interface Reproducible {
  finding: Finding;
  seed: number;
  recipe: Recipe;
}
