/** What trials can do to the SQL that passes through the proxy: hold a statement, and lose an answer. */
import { now } from "../../model/clock.ts";
import type { SqlEvent } from "../../model/events.ts";
import type { HoldPoint } from "../../model/schedule.ts";
import type { Work } from "../in-flight.ts";
import type { ConnectionState, Conversation } from "./conversation.ts";
import { type Action, type AnyTrap, type Fate, Trap, trapForWrites } from "./trap.ts";

export interface Hold {
  /** Settles with the held connection once all that it sent earlier is answered. Never, if the point is not reached. */
  reached: Promise<number>;
  /** Must be called in the end, whether or not the point was reached. Only the first call counts. */
  release(fate?: Fate): void;
}

export interface SqlFault {
  hasFired(): boolean;
  /** Must be called in the end. */
  remove(): Promise<void>;
}

export class SqlControl {
  readonly #conversations: ReadonlySet<Conversation>;
  readonly #traps = new Map<string, Set<AnyTrap>>();
  readonly #listeners = new Set<(event: SqlEvent) => void>();
  readonly #held = new Set<Work>();

  constructor(conversations: ReadonlySet<Conversation>) {
    this.#conversations = conversations;
  }

  /** Occurrences count from now. */
  hold(point: HoldPoint): Hold {
    let onHeld: (connection: number) => void = () => {};
    let decide: (fate: Fate) => void = () => {};
    const reached = new Promise<number>((resolve) => (onHeld = resolve));
    const fate = new Promise<Fate>((resolve) => (decide = resolve));
    const remove = this.#set(point, { type: "hold", onHeld, fate });
    void reached.then(async () => {
      remove();
      const work: Work = { kind: "statement", description: `${point.process}'s held statement`, since: now() };
      this.#held.add(work);
      await fate;
      this.#held.delete(work);
    });
    return {
      reached,
      release(chosen = "send") {
        remove();
        decide(chosen);
      },
    };
  }

  /** Holds all that `process` would write, and tells of the first, until the returned function is called. */
  holdWrites(process: string, onFirst: () => void): () => void {
    let decide: (fate: Fate) => void = () => {};
    let held = 0;
    const fate = new Promise<Fate>((resolve) => (decide = resolve));
    const trap = trapForWrites({ type: "hold", onHeld: () => void (held++ === 0 && onFirst()), fate });
    const traps = this.trapsOf(process).add(trap);
    return () => {
      traps.delete(trap);
      decide("send");
    };
  }

  /** The COMMIT or autocommitted write at `point` succeeds, and the app's connection ends before the answer. */
  loseAnswer(point: HoldPoint): SqlFault {
    let fired = false;
    const remove = this.#set(point, { type: "lose-answer", onLost: () => (fired = true) });
    return { hasFired: () => fired, remove: async () => remove() };
  }

  /**
   * Calls `interrupt`, which may kill the process, at `point`. The statement there is never sent, and its connection
   * ends. `remove` waits for `interrupt`, and throws what it threw.
   */
  interruptAt(point: HoldPoint, interrupt: () => void | Promise<void>): SqlFault {
    const hold = this.hold(point);
    let interrupting: Promise<void> | undefined;
    let isRemoved = false;
    void hold.reached.then(() => {
      if (isRemoved) return;
      interrupting = (async () => interrupt())().finally(() => hold.release("drop"));
      interrupting.catch(() => {});
    });
    return {
      hasFired: () => interrupting !== undefined,
      async remove() {
        isRemoved = true;
        await interrupting;
        hold.release();
      },
    };
  }

  /** Tells `listener` of each statement as it ends, until the returned function is called. */
  listen(listener: (event: SqlEvent) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  connections(): ConnectionState[] {
    return [...this.#conversations].map((conversation) => conversation.state());
  }

  /** The rest is for the proxy. */
  trapsOf(process: string): Set<AnyTrap> {
    const traps = this.#traps.get(process) ?? new Set();
    this.#traps.set(process, traps);
    return traps;
  }

  announce(event: SqlEvent): void {
    for (const listener of this.#listeners) listener(event);
  }

  heldWork(): Work[] {
    return [...this.#held];
  }

  #set(point: HoldPoint, action: Action): () => void {
    const trap = new Trap(point, action);
    const traps = this.trapsOf(point.process).add(trap);
    return () => void traps.delete(trap);
  }
}
