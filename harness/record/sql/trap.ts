/** A trap waits for one hold point. Every connection of the point's process shows it each statement before sending it. */
import type { HoldPoint } from "../../model/schedule.ts";
import { shapeOf } from "./hold-point.ts";
import { factsOf, mayWrite } from "./statement-facts.ts";

/** `send` lets the held statement go on. `drop` ends its connection, and the server never sees it. */
export type Fate = "send" | "drop";

export type Action =
  { type: "hold"; onHeld(connection: number): void; fate: Promise<Fate> } | { type: "lose-answer"; onLost(): void };

export interface AnyTrap {
  readonly action: Action;
  springsAt(connection: number, text: string): boolean;
  awaitsCommitOf(connection: number): boolean;
}

/** It springs before a transaction too, so that none is left open while its write is held. */
export function trapForWrites(action: Action): AnyTrap {
  return {
    action,
    springsAt: (_, text) => mayWrite(text) || factsOf(text).control === "begin",
    awaitsCommitOf: () => false,
  };
}

export class Trap implements AnyTrap {
  readonly point: HoldPoint;
  readonly action: Action;
  #seen = 0;
  /** The connection whose next commit is the point. */
  #committing: number | undefined;

  constructor(point: HoldPoint, action: Action) {
    this.point = point;
    this.action = action;
  }

  /** Counts the statement, and says whether the point is just before it. That is so at most once. */
  springsAt(connection: number, text: string): boolean {
    if (this.awaitsCommitOf(connection)) {
      const { control } = factsOf(text);
      if (control === "commit" || control === "rollback") this.#committing = undefined;
      return control === "commit";
    }
    const { shape, occurrence, before } = this.point;
    if (this.#seen >= occurrence || shapeOf(text) !== shape || ++this.#seen < occurrence) return false;
    if (before === "commit") this.#committing = connection;
    return before === "statement";
  }

  awaitsCommitOf(connection: number): boolean {
    return this.#committing === connection;
  }
}
