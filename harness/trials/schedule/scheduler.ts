/**
 * A scheduler makes two requests overlap in a way that can be repeated. `holdPoints` lists the ways that are worth
 * trying, from what each request did alone, and `run` plays one. Rewinding and judging are the caller's.
 */
import type pg from "pg";
import type { SqlEvent } from "../../model/events.ts";
import type { Interleaved } from "../../model/result.ts";
import type { Schedule } from "../../model/schedule.ts";
import type { TableShape } from "../../model/tables.ts";

/** What one request, or one job, did when it ran alone. */
export interface Solo {
  /** In order and not folded. Those marked `background` are ignored. Empty where the SQL is not seen. */
  statements: SqlEvent[];
  /** The tables that it changed, by the journal. That includes the work of triggers and functions. */
  written: string[];
  /** When the request was sent, and how long its answer took. For a job: until the job's last statement. */
  at: number;
  durationMs: number;
}

/** Sends a request and gives its answer. It must end by itself, by a timeout if need be. */
export type Send<Answer> = () => Promise<Answer>;

/**
 * Why the hold ended. The second side `ended`, or was `blocked` by a lock, or was `queued` in the app or for its pool.
 * With `not-reached`, the first side never came to the hold, and the two ran in a row.
 */
export type HoldEnd = "ended" | "blocked" | "queued" | "not-reached";

export interface Overlap<First, Second = First> {
  answers: [First, Second];
  /** False when the two ran one after the other after all. Such a run has tested nothing. */
  overlapped: boolean;
  holdEnd: HoldEnd;
  /** The statements of both sides, in order of time, with the held one marked. */
  interleaving: Interleaved[];
}

export interface Scheduler {
  /** The schedules that hold `first`, likeliest first. Ask again with the two swapped for the other order. */
  holdPoints(first: Solo, second: Solo): Schedule[];
  run<First, Second>(schedule: Schedule, first: Send<First>, second: Send<Second>): Promise<Overlap<First, Second>>;
}

export interface SchedulerOptions {
  /** Gauntlet's own connections to the app's database. */
  pool: pg.Pool;
  shapes(): ReadonlyMap<string, TableShape>;
  signal: AbortSignal;
}
