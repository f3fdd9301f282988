/** The rig is everything that stands around the app during a run: the sandbox, the observers and the browser. */

import type { Browser, BrowserContextOptions } from "playwright";
import type { Checkpoint, Sandbox } from "../../app/sandbox.ts";
import { type Registry, tableName } from "../../checks/stations/registry.ts";
import { now } from "../../model/clock.ts";
import type { NameHints } from "../../model/name-hints.ts";
import type { Progress } from "../../model/progress.ts";
import { isWriteRequest } from "../../model/route.ts";
import type { TableChange, TableShape } from "../../model/tables.ts";
import { lateWriteMsOf, type Target } from "../../project/target.ts";
import { ScratchTables } from "../../record/attribution/scratch.ts";
import type { Traffic } from "../../record/http/traffic.ts";
import type { Observers } from "../../record/observers.ts";
import { Postbox, type Sent } from "../../record/postbox.ts";
import type { EventStream } from "../../record/recording.ts";
import { Settler } from "../../record/settler.ts";
import type { WorkerWatch } from "../../record/worker-watch.ts";
import type { Secrets } from "../../secrets/secrets.ts";
import type { ChangeQuery } from "../../stores/postgres/journal/journal.ts";
import { poll } from "../../support/process/poll.ts";
import type { Actors } from "../actors.ts";
import { Stage } from "../browser/stage.ts";
import { Members } from "../members.ts";

const DEFAULT_TIMEOUT_MS = 15_000;
/** With no tap, only requests show that the app is busy. */
const UNTAPPED_QUIET_MS = 60;
const DRAIN_POLL_MS = 40;
/** The same tables written more often than this, with nobody there, is a cron job. */
const WRITES_TO_BE_BACKGROUND = 2;

export interface RigParts {
  target: Target;
  registry: Registry;
  hints: NameHints;
  sandbox: Sandbox;
  observers: Observers;
  browser: Browser;
  contextOptions: BrowserContextOptions;
  traffic: Traffic;
  events: EventStream;
  workers: WorkerWatch;
  secrets: Secrets;
  actors: Actors;
  progress: Progress;
  signal: AbortSignal;
}

/** A state that the rig can return to. */
export interface Moment {
  checkpoint: Checkpoint;
  sent: Sent;
}

export class Rig {
  readonly target: Target;
  readonly registry: Registry;
  readonly hints: NameHints;
  readonly scratch: ScratchTables;
  readonly sandbox: Sandbox;
  readonly observers: Observers;
  readonly traffic: Traffic;
  readonly events: EventStream;
  readonly secrets: Secrets;
  readonly actors: Actors;
  readonly progress: Progress;
  readonly signal: AbortSignal;
  readonly postbox = new Postbox();
  readonly lateWriteMs: number;
  readonly timeoutMs: number;
  /** Tables that a cron job or a poll keeps writing. */
  readonly noisyTables = new Set<string>();
  /** The queries of checks that the database refused. Its log shows those too, and they are not the app's. */
  readonly ownErrors: { at: number; reason: string }[] = [];

  /** Workers that did not look at the database in the time that they were waited for. */
  readonly silentWorkers: string[] = [];
  readonly #parts: RigParts;
  readonly #settler: Settler;
  readonly #workers: WorkerWatch;
  readonly #open = new Set<Stage | Members>();
  /** The app was left with work that never ended, such as an open transaction. */
  #isStuck = false;
  #start: Moment | undefined;
  #lastWriteRequestAt = 0;

  constructor(parts: RigParts) {
    this.#parts = parts;
    this.#workers = parts.workers;
    this.target = parts.target;
    this.registry = parts.registry;
    this.hints = parts.hints;
    this.scratch = new ScratchTables(parts.target.database.scratch?.map(tableName));
    this.sandbox = parts.sandbox;
    this.observers = parts.observers;
    this.traffic = parts.traffic;
    this.events = parts.events;
    this.secrets = parts.secrets;
    this.actors = parts.actors;
    this.progress = parts.progress;
    this.signal = parts.signal;
    this.lateWriteMs = lateWriteMsOf(parts.target);
    this.timeoutMs = parts.target.settle?.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    this.#settler = new Settler({
      requests: () => [...parts.traffic.inFlight].map(({ event }) => ({ event, writes: isWriteRequest(event) })),
      work: () => parts.observers.inFlight(),
      signal: parts.signal,
    });
    parts.events.listen((event) => {
      this.#settler.notice(event);
      this.postbox.notice(event);
      if (event.kind === "request" && isWriteRequest(event)) this.#lastWriteRequestAt = now();
    });
  }

  get canRewind(): boolean {
    return this.target.isolation !== "shared";
  }

  get hasSavedLogin(): boolean {
    return this.#parts.contextOptions.storageState !== undefined;
  }

  shapes(): Map<string, TableShape> {
    return new Map(this.sandbox.journal.tables().map((table) => [table.name, table]));
  }

  async changes(query: ChangeQuery): Promise<TableChange[]> {
    const changes = await this.sandbox.journal.changes(query);
    this.secrets.learnChanges(changes);
    return changes;
  }

  async moment(): Promise<Moment> {
    return { checkpoint: await this.sandbox.checkpoint(), sent: this.postbox.save() };
  }

  async rewind(to: Moment, options: { restart?: boolean } = {}): Promise<void> {
    this.signal.throwIfAborted();
    await this.sandbox.rewind(to.checkpoint, { restart: this.#isStuck || (options.restart ? "if no reset" : false) });
    this.#isStuck = false;
    this.#settler.ignoreEarlierWork();
    this.postbox.rewind(to.sent);
  }

  /** What a moment comes to once the jobs that were waiting in it have run. */
  async afterJobs(moment: Moment): Promise<Moment> {
    await this.rewind(moment);
    await this.drain();
    return this.moment();
  }

  /** The state before any journey. `restart` also empties the app's memory. On a shared database: the state as it is. */
  async startAfresh(options: { restart: boolean } = { restart: true }): Promise<Moment> {
    if (this.#start && this.canRewind) await this.rewind(this.#start, options);
    else {
      await this.#awaitBoot();
      this.#start = await this.moment();
    }
    this.#settler.ignoreEarlierWork();
    return this.#start;
  }

  /** Waits until the machinery has been quiet for `quietMs`. Says what was still going on if it never was. */
  async settle(quietMs: number, timeoutMs: number = this.timeoutMs): Promise<string | undefined> {
    const stuck = await this.#settler.settle(
      this.sandbox.ownsApp ? quietMs : Math.max(quietMs, UNTAPPED_QUIET_MS),
      timeoutMs,
    );
    if (stuck) this.#isStuck = true;
    return stuck;
  }

  /** Waits for the writes that may still follow from what happened at `since`. */
  async drain(since: number = now()): Promise<void> {
    await this.#awaitWorkers(Math.min(since, this.#lastWriteRequestAt));
    await this.#watchForLateWrites(since, this.signal);
    await this.settle(0);
  }

  /** A worker has no `ready` path, and what it writes as it boots is not the first step's doing. */
  async #awaitBoot(): Promise<void> {
    if (!this.target.app.workers) return;
    await poll(() => this.#workers.haveAllAsked, {
      timeoutMs: this.lateWriteMs,
      everyMs: DRAIN_POLL_MS,
      signal: this.signal,
    });
    await this.#settler.settle(UNTAPPED_QUIET_MS, this.lateWriteMs);
  }

  async #awaitWorkers(since: number): Promise<void> {
    const [worker] = this.#workers.behind(since);
    if (worker === undefined) return;
    this.progress.say(`Waiting for ${worker} to look for work`);
    await poll(() => this.#workers.behind(since).length === 0, {
      timeoutMs: this.timeoutMs,
      everyMs: DRAIN_POLL_MS,
      signal: this.signal,
    });
    for (const name of this.#workers.behind(since)) {
      this.#workers.excuse(name);
      this.silentWorkers.push(name);
    }
    await this.settle(UNTAPPED_QUIET_MS);
  }

  /** A timer or a queue gives no sign before it writes, so this watches the journal for as long as a write may be late. */
  async #watchForLateWrites(since: number, signal: AbortSignal): Promise<void> {
    const { journal } = this.sandbox;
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
    await poll(isDrained, { timeoutMs: this.lateWriteMs + this.timeoutMs, everyMs: DRAIN_POLL_MS, signal });
  }

  async openStage(timeoutMs: number = this.timeoutMs, changes: BrowserContextOptions = {}): Promise<Stage> {
    const { browser, traffic, contextOptions } = this.#parts;
    return this.#keep(await Stage.open({ browser, traffic, context: { ...contextOptions, ...changes }, timeoutMs }));
  }

  async openMembers(): Promise<Members> {
    return this.#keep(await Members.open(this.traffic, this.#parts.contextOptions));
  }

  async dismiss(...used: (Stage | Members)[]): Promise<void> {
    await Promise.all(used.filter((one) => this.#open.delete(one)).map((one) => one.close()));
  }

  /** Stops all traffic. An app that Gauntlet cannot stop gets time to finish its writes, or they would outlive the restore. */
  async wrapUp(): Promise<void> {
    const writing = (): boolean => [...this.traffic.inFlight].some(({ event }) => isWriteRequest(event));
    const regardless = new AbortController().signal;
    for (const { proxy } of this.#open) proxy.shut();
    if (!this.sandbox.ownsApp) {
      await poll(() => !writing(), { timeoutMs: this.timeoutMs, everyMs: DRAIN_POLL_MS, signal: regardless });
    }
    await this.dismiss(...this.#open);
    if (!this.sandbox.ownsApp) await this.#watchForLateWrites(this.#lastWriteRequestAt, regardless);
  }

  #keep<T extends Stage | Members>(opened: T): T {
    this.#open.add(opened);
    return opened;
  }
}
