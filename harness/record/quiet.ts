/**
 * The one place that says when the app is done. `settle` waits until nothing is in flight and nothing new happens.
 * `drain` also waits for what gives no sign before it writes: a timer, or a worker that has yet to poll.
 */

import type { Sandbox } from "../app/sandbox.ts";
import { now } from "../model/clock.ts";
import type { Progress } from "../model/progress.ts";
import { isWriteRequest } from "../model/route.ts";
import { lateWriteMsOf, type Target } from "../project/target.ts";
import type { Position } from "../stores/postgres/journal/journal.ts";
import { poll } from "../support/process/poll.ts";
import type { Timesheet } from "../support/timesheet.ts";
import type { Traffic } from "./http/traffic.ts";
import type { Observers } from "./observers.ts";
import { PollWatch } from "./poll-watch.ts";
import type { EventStream } from "./recording.ts";
import { Settler, type Shortcut } from "./settler.ts";
import type { WorkerWatch } from "./worker-watch.ts";

const DEFAULT_TIMEOUT_MS = 15_000;
/** Where the SQL is not seen, only requests show that the app is busy. */
const UNSEEN_QUIET_MS = 60;
const POLL_MS = 40;
const JOB_POLL_MS = 10;
/** The same tables written more often than this, with nobody there, is a cron job. */
const WRITES_TO_BE_BACKGROUND = 2;

export interface QuietOptions {
  target: Target;
  sandbox: Sandbox;
  observers: Observers;
  traffic: Traffic;
  events: EventStream;
  workers: WorkerWatch;
  progress: Progress;
  timesheet: Timesheet;
  signal: AbortSignal;
}

export class Quiet {
  readonly lateWriteMs: number;
  readonly timeoutMs: number;
  /** The tables that the app has been seen to poll while nobody used it. */
  readonly polledTables = new Set<string>();
  readonly #options: QuietOptions;
  readonly #settler: Settler;
  readonly #polls = new PollWatch();
  readonly #silentWorkers: string[] = [];
  #isStuck = false;
  #lastWriteRequestAt = 0;

  constructor(options: QuietOptions) {
    const { target, traffic, observers, events, signal } = options;
    this.#options = options;
    this.lateWriteMs = lateWriteMsOf(target);
    this.timeoutMs = target.settle?.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    this.#settler = new Settler({
      requests: () => [...traffic.inFlight].map(({ event }) => ({ event, writes: isWriteRequest(event) })),
      work: () => [...observers.inFlight(), ...(options.sandbox.redis?.jobs.underWay() ?? [])],
      signal,
    });
    events.listen((event) => {
      this.#settler.notice(event);
      this.#polls.notice(event);
      if (event.kind === "request" && isWriteRequest(event)) this.#lastWriteRequestAt = now();
    });
  }

  /** The app was left with work that never ended, such as an open transaction. */
  get isStuck(): boolean {
    return this.#isStuck;
  }

  /** Workers that did not look at the database in the time that they were waited for. */
  get silentWorkers(): readonly string[] {
    return this.#silentWorkers;
  }

  /** Whatever is under way now was not set off by what comes next. */
  startOver(): void {
    this.#isStuck = false;
    this.#settler.ignoreEarlierWork();
  }

  /** Waits until the machinery has been quiet for `quietMs`. Says what was still going on if it never was. */
  async settle(quietMs: number, timeoutMs: number = this.timeoutMs, shortcut?: Shortcut): Promise<string | undefined> {
    const { sandbox, timesheet } = this.#options;
    const needed = (ms: number): number => (sandbox.ownsApp ? ms : Math.max(ms, UNSEEN_QUIET_MS));
    const sooner = shortcut && { ...shortcut, afterMs: needed(shortcut.afterMs) };
    const stuck = await timesheet.during("waits", () => this.#settler.settle(needed(quietMs), timeoutMs, sooner));
    if (stuck) this.#isStuck = true;
    return stuck;
  }

  /** Waits for the writes that may still follow from what happened at `since`. */
  async drain(since: number = now()): Promise<void> {
    await this.#options.timesheet.during("waits", async () => {
      await this.#awaitWorkers(Math.min(since, this.#lastWriteRequestAt));
      await this.#watchForLateWrites(since, this.#options.signal);
      await this.settle(0);
      for (const table of this.#polls.liveAt(now()).flatMap(({ tables }) => tables)) this.polledTables.add(table);
    });
  }

  /** Waits until each poll has looked at what was written to its tables since `from`. Says whether any had yet to. */
  async awaitPolls(from: Position): Promise<boolean> {
    const { sandbox, timesheet, signal } = this.#options;
    const since = this.#lastWriteRequestAt;
    const behind = this.#polls.liveAt(now()).filter((one) => one.periodMs <= this.lateWriteMs && one.askedAt() < since);
    const written = behind.length > 0 ? (await sandbox.journal.commits(from)).flatMap(({ tables }) => tables) : [];
    const due = behind.filter(({ tables }) => tables.some((table) => written.includes(table)));
    if (due.length === 0) return false;
    const timeoutMs = 2 * Math.max(...due.map(({ periodMs }) => periodMs));
    const haveAsked = (): boolean => due.every((one) => one.askedAt() >= since);
    await timesheet.during("waits", () => poll(haveAsked, { timeoutMs, everyMs: JOB_POLL_MS, signal }));
    return true;
  }

  /** Waits for a job that is due, which takes `tailMs` when all goes well. Says whether `isOver` came true. */
  awaitJob(isOver: () => Promise<boolean>, tailMs: number): Promise<boolean | undefined> {
    const { timesheet, signal } = this.#options;
    const options = { timeoutMs: this.lateWriteMs + tailMs, everyMs: JOB_POLL_MS, signal };
    return timesheet.during("waits", () => poll(isOver, options));
  }

  /** A worker has no `ready` path, and what it writes as it boots is not the first step's doing. */
  async awaitBoot(): Promise<void> {
    const { target, sandbox, signal } = this.#options;
    if (!target.app.workers) return;
    // A rewind would take away what a worker sets up in Redis, and it does that only once.
    const timeoutMs = sandbox.redis ? this.timeoutMs : this.lateWriteMs;
    const isUp = (): boolean => this.#workersBehind(1).length === 0 || !sandbox.appIsRunning();
    await poll(isUp, { timeoutMs, everyMs: POLL_MS, signal });
    await this.#settler.settle(UNSEEN_QUIET_MS, this.lateWriteMs);
  }

  /** For the end of a run, so it goes on after Ctrl-C too. */
  async awaitWriteRequests(): Promise<void> {
    const isWriting = (): boolean => [...this.#options.traffic.inFlight].some(({ event }) => isWriteRequest(event));
    await poll(() => !isWriting(), {
      timeoutMs: this.timeoutMs,
      everyMs: POLL_MS,
      signal: new AbortController().signal,
    });
  }

  /** Likewise. */
  awaitLastWrites(): Promise<void> {
    return this.#watchForLateWrites(this.#lastWriteRequestAt, new AbortController().signal);
  }

  /** A worker that waits in Redis is woken by its job. */
  #workersBehind(moment: number): string[] {
    const { workers, sandbox } = this.#options;
    return workers.behind(moment).filter((name) => !sandbox.redis?.listeners.has(name));
  }

  async #awaitWorkers(since: number): Promise<void> {
    const { workers, progress, signal } = this.#options;
    const [worker] = this.#workersBehind(since);
    if (worker === undefined) return;
    progress.say(`Waiting for ${worker} to look for work`);
    await poll(() => this.#workersBehind(since).length === 0, { timeoutMs: this.timeoutMs, everyMs: POLL_MS, signal });
    for (const name of this.#workersBehind(since)) {
      workers.excuse(name);
      this.#silentWorkers.push(name);
    }
    await this.settle(UNSEEN_QUIET_MS);
  }

  /** Watches the journal for as long as a write may be late. */
  async #watchForLateWrites(since: number, signal: AbortSignal): Promise<void> {
    const { journal } = this.#options.sandbox;
    const seen = new Map<string, number>();
    let from = await journal.position();
    let lastWriteAt = since;
    const isDrained = async (): Promise<boolean> => {
      const to = await journal.position();
      for (const tables of new Set((await journal.commits(from, to)).map((commit) => commit.tables.join()))) {
        seen.set(tables, (seen.get(tables) ?? 0) + 1);
        if ((seen.get(tables) ?? 0) <= WRITES_TO_BE_BACKGROUND) lastWriteAt = now();
      }
      from = to;
      return now() - lastWriteAt >= this.lateWriteMs;
    };
    await poll(isDrained, { timeoutMs: this.lateWriteMs + this.timeoutMs, everyMs: POLL_MS, signal });
  }
}
