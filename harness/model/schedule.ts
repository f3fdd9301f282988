/** A schedule says how two requests are made to overlap. It is plain data, so a repro can store it. */

/**
 * A place in what one process sends to Postgres. It is found by the statement's shape, which is its text without its
 * values, so that whatever else the process sends meanwhile does not move it.
 */
export interface HoldPoint {
  /** `app`, or a worker's name. */
  process: string;
  shape: string;
  /** Among the statements of that shape, counting from 1. */
  occurrence: number;
  /** Just before that statement, or just before the commit of its transaction. */
  before: "statement" | "commit";
}

/** The SQL proxy holds the first side at a point, while the second runs. */
export interface StatementSchedule {
  by: "statement";
  hold: HoldPoint;
  /** The table that makes this hold worth trying. */
  table: string;
  /** Digests of the shapes that each side sent when it ran alone. They tell its statements from a poller's. */
  shapes: { first: string; second: string };
  /** How long the second side took alone. */
  secondMs: number;
  /** How long after the first side's answer the hold may still be reached. */
  lateMs: number;
  /** Set when one side is a job. */
  job?: "first" | "second";
  /** Worth running only if another schedule of the pair found the second side queued, as behind a pool of one. */
  onlyIfQueued?: boolean;
}

/** A table lock stops both sides at their write to that table. */
export interface LockSchedule {
  by: "lock";
  table: string;
  /** How long a side may take to reach the lock. */
  patienceMs: number;
}

export type Schedule = StatementSchedule | LockSchedule;
