/** A queue is a few keys that a job library uses in a known way. Each library's way is one class with this interface. */
import type { Command, Reply } from "../connection.ts";
import type { Heard } from "../monitor.ts";

/** A job that was seen being queued. */
export interface Job {
  queue: string;
  name: string;
  library: string;
  /** Whether its library may hand it out twice. `unknown` leaves it untried, and `if set` depends on a setting. */
  comesTwice: "yes" | "if set" | "no" | "unknown";
  /** A worker can be seen to begin and end it. */
  isWatched: boolean;
  /** The commands that queue it again, as its library does when no worker says that it is done. None if it never ran. */
  again(): Command[];
}

/** A job that is in a queue now. */
export interface Pending {
  id: string;
  state: "waiting" | "running" | "retrying" | "delayed";
  /** For one that is not due yet. */
  dueAt?: number;
  failures?: number;
}

export type Ask = (commands: Command[]) => Promise<Reply[]>;

export interface Queue {
  readonly name: string;
  /** A write to one of these changes what is pending. */
  readonly keys: string[];
  /** A worker has asked it for a job. */
  hasWorker: boolean;
  /** Takes every command, and gives the job that it queued. */
  hear(heard: Heard): Job | undefined;
  pending(ask: Ask): Promise<Pending[]>;
  /** What Gauntlet cannot do with this queue. */
  limit?(): string | undefined;
  /** The commands that make the restored keys work. `laterMs` is how long ago the snapshot was taken. */
  onRewind?(laterMs: number): Command[];
  /** The commands that give a dead worker's jobs to the next one now, and not when its lock has run out. */
  recover?(running: Pending[]): Command[];
  /** The commands that bring a retry forward. */
  hurry?(retry: Pending, dueAt: number): Command[];
}

/** A queue that is longer than this is busy either way. */
export const MAX_PENDING = 200;
