/**
 * The jobs in Redis. Queues are recognised by the commands that the app sends, and each is counted again whenever one of
 * its keys is written. So a job that waits, runs or is about to be retried is known without asking.
 */
import { now } from "../../../model/clock.ts";
import type { Recorder } from "../../../model/events.ts";
import type { Gap } from "../../../model/result.ts";
import type { Command, Connection } from "../connection.ts";
import { keyId } from "../entries.ts";
import type { Heard, Monitor } from "../monitor.ts";
import { BullQueue, bullPrefixIn } from "./bull.ts";
import { ListQueue, queueListsIn } from "./list.ts";
import type { Ask, Job, Pending, Queue } from "./queue.ts";
import { groupStreamsIn, StreamQueue } from "./stream.ts";

const MAX_QUEUES = 200;
const MAX_REMEMBERED_JOBS = 1000;
const NO_WORKER = "No worker asked for them. Start one in `app.workers`.";
const POSTPONED = "Some were put off for longer than `settle.lateWriteMs`, and were not waited for.";
const HURRIED = { retries: 2, waitMs: 250 };

export interface JobsOptions {
  /** For reading. The monitor does not pass on what is sent here. */
  own: Connection;
  /** For writing, as if the app had. */
  asApp: Connection;
  monitor: Monitor;
  record: Recorder;
  /** A retry that is due within this time is work under way. */
  horizonMs: number;
}

export interface QueuedJob extends Job {
  /** Queues it again. False when it never ran, so that there is nothing to repeat. */
  deliverAgain(): Promise<boolean>;
}

interface Watched {
  database: number;
  queue: Queue;
  pending: Pending[];
  /** When a job last came or moved. */
  since: number;
  /** Set while it is being counted. */
  counting?: Promise<void>;
  isStale: boolean;
  hasHadJob: boolean;
  /** It has held a job that was due too late to wait for. */
  hasPostponed?: boolean;
}

export class Jobs {
  readonly #options: JobsOptions;
  readonly #queues = new Map<string, Watched>();
  #queued: QueuedJob[] = [];
  #hurriesRetries = false;

  constructor(options: JobsOptions) {
    this.#options = options;
    options.monitor.listen((heard) => this.#notice(heard));
  }

  /** Those that the app has queued since the latest rewind, in order. */
  async queued(): Promise<QueuedJob[]> {
    await this.#options.monitor.catchUp();
    return [...this.#queued];
  }

  underWay(): { kind: "job"; description: string; since: number }[] {
    return [...this.#queues.values()].flatMap(({ queue, pending, since, counting }) => {
      const job = pending.find((one) => one.state !== "delayed" && this.#isSoon(one));
      if (!queue.hasWorker || !(job || counting)) return [];
      return [{ kind: "job", description: `a ${job?.state ?? "new"} job in the queue ${queue.name}`, since }];
    });
  }

  /** What was seen in the queues and cannot be judged, as things stand. */
  gaps(): Gap[] {
    return [...this.#queues.values()].flatMap(({ queue, hasHadJob, hasPostponed }) => {
      const why = queue.hasWorker ? (queue.limit?.() ?? (hasPostponed && POSTPONED)) : NO_WORKER;
      return hasHadJob && why ? [{ what: `Jobs in the queue ${queue.name}`, why }] : [];
    });
  }

  isWaitingIn(name: string): boolean {
    return [...this.#queues.values()].some(
      ({ queue, pending }) => queue.name === name && pending.some(({ state }) => state === "waiting"),
    );
  }

  /** Until the returned function is called, a job's first retries come soon, whatever their backoff. */
  hurryRetries(): () => void {
    this.#hurriesRetries = true;
    return () => {
      this.#hurriesRetries = false;
    };
  }

  /** Call it when a worker has been killed. */
  async recover(): Promise<void> {
    for (const watched of this.#queues.values()) {
      const running = (await watched.queue.pending(this.#ask(watched))).filter(({ state }) => state === "running");
      await this.#write(watched, watched.queue.recover?.(running) ?? []);
    }
  }

  /** To run in the rewind's own transaction, since a worker takes a restored job at once. */
  onRewind(laterMs: number): Command[] {
    return [...this.#queues.values()].flatMap(({ database, queue }) => [
      ["SELECT", database],
      ...(queue.onRewind?.(laterMs) ?? []),
    ]);
  }

  async afterRewind(): Promise<void> {
    await this.#options.monitor.catchUp();
    this.#queued = [];
    await Promise.all([...this.#queues.values()].map((watched) => this.#count(watched)));
  }

  #notice(heard: Heard): void {
    this.#recognise(heard);
    const written = this.#options.monitor.keysWrittenBy(heard);
    for (const watched of this.#queues.values()) {
      if (watched.database !== heard.database) continue;
      const job = watched.queue.hear(heard);
      if (job) this.#add(watched, job);
      if (written.some((key) => watched.queue.keys.includes(key))) void this.#count(watched);
    }
  }

  #recognise(heard: Heard): void {
    const watch = (key: string, create: () => Queue): void => {
      const { database } = heard;
      const id = keyId(database, key);
      if (this.#queues.has(id) || this.#queues.size >= MAX_QUEUES) return;
      this.#queues.set(id, { database, queue: create(), pending: [], since: 0, isStale: false, hasHadJob: false });
    };
    const prefix = bullPrefixIn(heard);
    if (prefix === undefined) {
      for (const list of queueListsIn(heard)) watch(list, () => new ListQueue(list));
      for (const stream of groupStreamsIn(heard)) watch(stream, () => new StreamQueue(stream));
      return;
    }
    // A job's key does not show where its queue's name ends, so a queue that is known has the first claim on it.
    const key = keyId(heard.database, heard.args[0] ?? "");
    const isClaimed = [...this.#queues.keys()].some((id) => id.endsWith(":") && key.startsWith(id));
    if (!isClaimed) watch(prefix, () => new BullQueue(prefix));
  }

  #add(watched: Watched, job: Job): void {
    watched.hasHadJob = true;
    watched.since = now();
    this.#options.record({ kind: "job", at: now(), queue: job.queue, name: job.name, library: job.library });
    const deliverAgain = async (): Promise<boolean> => {
      const commands = job.again();
      watched.since = now();
      await this.#write(watched, commands);
      return commands.length > 0;
    };
    if (this.#queued.length < MAX_REMEMBERED_JOBS) this.#queued.push({ ...job, deliverAgain });
  }

  #count(watched: Watched): Promise<void> {
    const untilCurrent = async (): Promise<void> => {
      while (watched.isStale) {
        watched.isStale = false;
        const pending = await watched.queue.pending(this.#ask(watched));
        if (JSON.stringify(pending) !== JSON.stringify(watched.pending)) watched.since = now();
        watched.pending = pending;
        if (this.#hurriesRetries) await this.#hurry(watched);
        else watched.hasPostponed ||= pending.some((job) => job.state === "delayed" && !this.#isSoon(job));
      }
    };
    watched.isStale = true;
    // A lost connection is reported by the next snapshot or rewind.
    watched.counting ??= untilCurrent()
      .catch(() => {})
      .finally(() => {
        watched.counting = undefined;
        if (watched.isStale) void this.#count(watched);
      });
    return watched.counting;
  }

  #hurry(watched: Watched): Promise<void> {
    const soon = Date.now() + HURRIED.waitMs;
    const slow = watched.pending.filter(
      ({ state, dueAt = 0, failures = 0 }) => state === "retrying" && failures <= HURRIED.retries && dueAt > soon + 1,
    );
    return this.#write(
      watched,
      slow.flatMap((retry) => watched.queue.hurry?.(retry, soon) ?? []),
    );
  }

  #isSoon({ dueAt = 0 }: Pending): boolean {
    return dueAt - Date.now() <= this.#options.horizonMs;
  }

  #ask({ database }: Watched): Ask {
    return (commands) => this.#options.own.inDatabase(database, commands);
  }

  async #write({ database }: Watched, commands: Command[]): Promise<void> {
    if (commands.length === 0) return;
    await this.#options.asApp.inDatabase(database, commands);
    await this.#options.monitor.catchUp();
  }
}
