/** A sandbox is a guarded database, the app that runs on it, and the means to put both back. */
import type pg from "pg";
import type { Recorder } from "../model/events.ts";
import type { Restore } from "../model/result.ts";
import type { SqlWitness } from "../model/sql-witness.ts";
import type { TableChange } from "../model/tables.ts";
import type { Target } from "../project/target.ts";
import type { Journal, JournalCheckpoint } from "../stores/postgres/journal/journal.ts";
import type { RedisStore } from "../stores/redis/redis-store.ts";
import type { Store } from "../stores/store.ts";

/** Every store at one moment. */
export interface Checkpoint {
  readonly snapshots: ReadonlyMap<Store, unknown>;
  /** The database's snapshot, which the journal's read methods take. */
  readonly journal: JournalCheckpoint;
}

/** Variables that put the observers between a process (`app`, or a worker's name) and the world. */
export type Instrument = (
  process: string,
  databaseUrl: string,
  witness?: SqlWitness,
) => Promise<Record<string, string>>;

export interface SandboxOptions {
  target: Target;
  instrument: Instrument;
  /** Takes the log lines and unexpected exits of the app and its workers. */
  record: Recorder;
  /** Says what is being waited for. */
  progress(message: string): void;
  /** Says what must stay on the screen. */
  announce(message: string): void;
  /** Told when a restart begins. What it gives is called when the app is up again. */
  onRestart?(): () => void;
  /** Stops the opening. Whatever was started is then put back. */
  signal: AbortSignal;
}

/** `if no reset` asks only for an empty memory, which `app.reset` gives where there is one. */
export type Restart = boolean | "if no reset";

export interface WriteOutcome {
  /** The request must have written, so it gets no benefit of the doubt. */
  signedUp?: boolean;
  /** The app said no, so that nothing was written says nothing about its database. */
  turnedDown?: boolean;
}

export interface Sandbox {
  readonly appUrl: string;
  /** Gauntlet's own connections. They do not pass the proxy. */
  readonly pool: pg.Pool;
  /** The one connection behind `db`, so that a user's BEGIN or SET never reaches the journal's. */
  readonly userPool: pg.Pool;
  readonly journal: Journal;
  /** The throwaway Redis, where the target has one. */
  readonly redis: RedisStore | undefined;
  /** True when Gauntlet started the app, and so can restart it. */
  readonly ownsApp: boolean;
  /** What a Playwright spec gets, so that its own queries reach the sandbox and no other database. */
  environmentOfSpec(): Promise<Record<string, string | undefined>>;
  /** Kills a worker with no warning, and starts another. */
  replaceWorker(name: string): Promise<void>;
  /** False once the app or a worker has exited by itself. */
  appIsRunning(): boolean;
  /** Throws a RigFault that names a worker which died as it started, or does within `waitMs`. Only the first call looks. */
  confirmWorkers(waitMs?: number): Promise<void>;
  /**
   * Call it after each step in which the app took a write request. It throws a Refusal when the start-up probe could
   * not tell which database the app uses, and the app has still shown no sign of using this one. Once there has been
   * a sign, it costs nothing.
   */
  confirmDatabase(outcome?: WriteOutcome): Promise<void>;
  checkpoint(): Promise<Checkpoint>;
  /** What differs in any store since the checkpoint. */
  changes(from: Checkpoint, rowLimit: number): Promise<TableChange[]>;
  /** With `restart`, or when a process has died, the app is stopped first and started again on the same port. */
  rewind(to: Checkpoint, options?: { restart?: Restart }): Promise<void>;
  /** Stops the app, restores, verifies and lets everything go, on a deadline of its own. It never throws. */
  close(): Promise<Restore>;
}
