import type { HistoryEvent, RequestEvent } from "../../model/events.ts";
import type { LateWrite, Seen } from "../../model/result.ts";
import type { TableChange } from "../../model/tables.ts";
import type { StepOptions } from "../../project/journey.ts";

/** A request and the start of its answer. */
export interface Call {
  event: RequestEvent;
  answer: string;
}

/** A statement that the journey ran itself, through `db`. */
export interface DirectQuery {
  text: string;
  at: number;
  endedAt: number;
  writes: boolean;
}

export interface Transaction {
  /** The journey wrote it itself, with `db.query`. */
  direct?: boolean;
  transaction: string;
  at: number;
  tables: string[];
}

export interface StepFailure {
  /** `expectation`: the step ran, and what it expected of the app was not so. `rig`: it could not be carried out. */
  kind: "expectation" | "rig";
  message: string;
}

/** All that is known about one step once the journey has been played. */
export interface PlayedStep {
  title: string;
  options: StepOptions;
  startedAt: number;
  /** When the step's own code returned. */
  actedAt: number;
  /** When its machinery had gone quiet. */
  endedAt: number;
  failure?: StepFailure;
  /** What was still going on when the wait for quiet ran out. */
  stuck?: string;
  /** The actor clicked or pressed Enter. */
  gestured: boolean;
  seen: Omit<Seen, "screenshot"> & { busy: boolean; forms: string[] };
  /** The actor's requests, and those of the people that the journey brought along. */
  calls: Call[];
  queries: DirectQuery[];
  /** The transactions that it caused, in order. */
  commits: Transaction[];
  changes: TableChange[];
  /** What changed in Redis. */
  keys?: TableChange[];
  lateWrites: LateWrite[];
  schemaChanges: string[];
  events: HistoryEvent[];
  eventsLeftOut: number;
}
