/**
 * A replayer sends one recorded request again and again from one state: rewind, play, settle, look. What a clean run of
 * some requests leaves is played once and kept, so that every trial of the request shares it.
 */

import type { StationCheck } from "../checks/stations/station-check.ts";
import type { Outcomes } from "../journey/inspector.ts";
import type { JourneyRun } from "../journey/journey-run.ts";
import type { SavedState } from "../journey/rig/app-state.ts";
import type { Rig } from "../journey/rig/rig.ts";
import type { HistoryEvent } from "../model/events.ts";
import { isWrite } from "../model/route.ts";
import { type Commits, commitsTo, type Workload } from "../record/attribution/jobs.ts";
import type { Exchange, RawRequest } from "../record/http/exchange.ts";
import { skipIds } from "../stores/postgres/faults/nudge.ts";
import type { Commit, Position } from "../stores/postgres/journal/journal.ts";
import { EffectComparer } from "./effects/comparer.ts";
import { type Effect, providerActs, providerTable } from "./effects/effect.ts";
import { keepTypedTimesInView } from "./effects/typed-times.ts";
import { isLimited, type Probe, RateLimit } from "./rate-limit.ts";
import { JobWait } from "./requests/job-wait.ts";
import { type Pace, paceOfBoth } from "./requests/pace.ts";
import { ROWS_PER_TRIAL, type WriteRequest } from "./requests/write-request.ts";

const MIN_ANSWER_WAIT_MS = 5_000;

/** What some requests left behind, and how. */
export interface Attempt {
  effect: Effect;
  commits: Commits;
  answers: Exchange[];
  events: HistoryEvent[];
  /** After a fault: what the user is told once their browser has followed the first answer. */
  told?: Told;
}

/** A clean run of some requests, one after another. */
export interface Serial extends Attempt {
  order: RawRequest[];
  /** What the checks said of it. */
  outcomes: Outcomes;
}

/** `success` is just what they are told when it works. `other` has the usual status, and words of its own. */
export interface Told {
  tone: "success" | "failure" | "other";
  text: string;
}

/** What a case does between the rewind and the look. The runner may hand it a more patient replayer than its own. */
export type Play = (replayer: Replayer) => Promise<Exchange[]>;

export function inTurn(...requests: RawRequest[]): Play {
  return async (replayer) => {
    const answers: Exchange[] = [];
    for (const request of requests) answers.push(await replayer.sendAndWait(await replayer.ready(request)));
    return answers;
  };
}

/** Gives a request what it needs anew after every rewind. */
export interface Renewal {
  of: "form token" | "session";
  apply(request: RawRequest, replayer: Replayer): Promise<RawRequest>;
}

export interface ReplayerOptions {
  journeyRun: JourneyRun;
  request: WriteRequest;
  /** The app keeps state in memory, so each rewind restarts it. */
  restarts?: boolean;
  renewal?: Renewal;
  /** Where each attempt starts from. Default: just before the request. */
  from?: SavedState;
  /** Another request of the journey that is sent too. Its tables are then compared, and its jobs waited for. */
  beside?: WriteRequest;
  /** Changes the rewound state before each attempt. */
  prepare?(): Promise<void>;
  /** Waits for jobs as long as any write may be late, whatever has been written. */
  isPatient?: boolean;
}

export class Replayer {
  readonly options: ReplayerOptions;
  readonly rig: Rig;
  readonly request: WriteRequest;
  readonly comparer: EffectComparer;
  /** What replays have shown of the request's jobs. Its variants share it. */
  pace: Pace;
  /** The checks that can judge an attempt from this state. */
  checks: StationCheck[];
  /** What a renewal has replaced since the latest rewind. Its variants share it, since they rewind the same rows. */
  readonly renewed: Map<string, string>;
  readonly rateLimit: RateLimit;
  /** The one that its variants came from. */
  readonly #original: Replayer;
  readonly #serials: Serial[] = [];
  readonly #jobs: JobWait;
  #start: { from: Position; calls: number } | undefined;
  #hasSent = false;
  #hasWritten = false;

  constructor(options: ReplayerOptions, parent?: Replayer) {
    const { journeyRun, request } = options;
    const { workload, tailMs, silenceMs } = request;
    this.options = options;
    this.rig = journeyRun.rig;
    this.request = request;
    const providers = Object.keys(this.rig.target.providers ?? {}).map(providerTable);
    this.comparer =
      parent?.comparer.copy() ?? new EffectComparer(this.rig.state.shapes(), [...request.tables, ...providers]);
    if (!parent) keepTypedTimesInView(this.comparer, request);
    this.pace = parent?.pace ?? { workload, tailMs, silenceMs, strays: [] };
    this.checks = parent?.checks ?? [];
    this.renewed = parent?.renewed ?? new Map();
    this.rateLimit = RateLimit.of(this.rig);
    this.#original = parent ? parent.#original : this;
    this.#jobs = new JobWait({
      rig: this.rig,
      pace: () => this.pace,
      workloadsAt: (route) => this.#workloadsAt(route),
      commits: () => this.#commits(),
    });
  }

  /** The same request from another state. What it learns, and the checks that it sets aside, stay with it. */
  variant(changes: Pick<ReplayerOptions, "from" | "beside" | "prepare" | "isPatient" | "renewal">): Replayer {
    const variant = new Replayer({ ...this.options, ...changes }, this);
    if (changes.beside) {
      variant.comparer.include(changes.beside.tables.filter((table) => !this.request.tables.includes(table)));
      variant.pace = paceOfBoth(this.pace, changes.beside);
    }
    return variant;
  }

  get hasJobs(): boolean {
    return this.pace.tailMs > 0;
  }

  /** It has sent nothing but reads since its latest rewind, and the app has not been restarted for it. */
  get isAsRewound(): boolean {
    return !this.#hasWritten && !this.options.restarts;
  }

  /** How long a request may take before it is given up. */
  get answerWaitMs(): number {
    return Math.max(MIN_ANSWER_WAIT_MS, this.request.exchange.event.durationMs * 4);
  }

  async rewind(): Promise<void> {
    const { from = this.request.before, restarts, prepare } = this.options;
    await this.rig.state.rewind(from, { restart: restarts });
    this.renewed.clear();
    this.#hasWritten = false;
    await prepare?.();
  }

  attempt(play: Play): Promise<Attempt> {
    const work = (): Promise<Attempt> => this.#attempt(play);
    return this.options.restarts ? work() : this.rateLimit.getPast(work, this.probe);
  }

  get probe(): Probe {
    const original = this.#original;
    const recorded = original.request.exchange;
    const send: Probe["send"] = async ({ restart }) => {
      if (restart) await this.rig.state.rewind(original.request.before, { restart });
      const { answers, commits } = await original.#attempt(inTurn(recorded.request));
      const didItsPart = original.request.promptTables.every((table) => commitsTo(table, commits) > 0);
      return { answer: answers[0] as Exchange, didItsPart };
    };
    return { recorded, send };
  }

  async #attempt(play: Play): Promise<Attempt> {
    const { rig } = this;
    await this.rewind();
    this.#start = { from: await rig.sandbox.journal.position(), calls: rig.postbox.outbound.calls().length };
    this.#hasSent = false;
    const recording = rig.events.startRecording();
    this.#jobs.events = recording.events;
    try {
      const answers = await play(this);
      await this.settle();
      return { ...(await this.look()), answers, events: recording.events };
    } finally {
      recording.stop();
      this.#jobs.events = [];
    }
  }

  async serial(order: RawRequest[]): Promise<Serial> {
    const isSame = (other: RawRequest[]): boolean =>
      other.length === order.length && other.every((request, index) => request === order[index]);
    const known = this.#serials.find((serial) => isSame(serial.order));
    if (known) return known;
    const attempt = await this.attempt(inTurn(...order));
    const serial = { ...attempt, order, outcomes: await this.options.journeyRun.inspector.run(this.checks) };
    this.#serials.push(serial);
    return serial;
  }

  /** Plays `order` once more with new ids, and teaches the comparer what varies by itself. */
  async learnFrom(order: RawRequest[]): Promise<Attempt> {
    const earlier = await this.serial(order);
    const again = await this.attempt(async () => {
      await skipIds(this.rig.sandbox.pool);
      return inTurn(...order)(this);
    });
    this.comparer.learn(earlier.effect, again.effect);
    return again;
  }

  /** Call it before `send`, and before anything is held: it may have to ask the app for a token. */
  async ready(request: RawRequest = this.request.exchange.request): Promise<RawRequest> {
    const { renewal } = this.options;
    if (!renewal) return request;
    const start = this.#start;
    const isFirstPage =
      start && renewal.of === "form token" && !this.#hasWritten && (await this.transactions()).length === 0;
    const renewed = await renewal.apply(request, this);
    // What the app writes as it serves the page with the token, such as "seen", is none of the request's work.
    if (isFirstPage) start.from = await this.rig.sandbox.journal.position();
    return renewed;
  }

  async send(given: RawRequest): Promise<Exchange> {
    // A session that was renamed is gone under its old name, for reads too.
    const request = this.options.renewal?.of === "session" ? await this.ready(given) : given;
    this.#jobs.isWorkedOff = false;
    this.#hasWritten ||= isWrite(request.method);
    const giveUp = new AbortController();
    const timer = setTimeout(() => giveUp.abort(), this.answerWaitMs);
    const onInterrupt = (): void => giveUp.abort();
    this.rig.signal.addEventListener("abort", onInterrupt);
    const answer = await this.rig.traffic.replay(request, giveUp.signal).finally(() => {
      clearTimeout(timer);
      this.rig.signal.removeEventListener("abort", onInterrupt);
    });
    if (isLimited(answer)) this.rateLimit.hits++;
    return answer;
  }

  /** Sends a request once the one before it has been worked off, and waits for its jobs. */
  async sendAndWait(request: RawRequest): Promise<Exchange> {
    if (this.#hasSent && this.hasJobs) await this.settle();
    this.#hasSent = true;
    const answer = await this.send(request);
    await this.awaitJobs();
    return answer;
  }

  /** What the latest attempt has left so far. */
  async look(): Promise<Pick<Attempt, "effect" | "commits">> {
    const { from, calls } = this.#start as { from: Position; calls: number };
    const { rig } = this;
    const [rows, commits] = await Promise.all([rig.state.changes({ from, rowLimit: ROWS_PER_TRIAL }), this.#commits()]);
    return { effect: [...rows, ...providerActs(rig.postbox.outbound.calls().slice(calls), rows, rig.hints)], commits };
  }

  /** Those that the app has committed in the latest attempt so far. */
  async transactions(): Promise<Commit[]> {
    const commits = await this.rig.sandbox.journal.commits((this.#start as { from: Position }).from);
    return commits.filter(({ direct }) => !direct);
  }

  /** Waits until the request's jobs have written what they usually do, or `isMoot`. */
  async awaitJobs(isMoot: () => boolean | Promise<boolean> = () => false): Promise<void> {
    if (!this.options.isPatient) return this.#jobs.awaitDue(isMoot);
    await this.rig.quiet.drain();
    this.takeAsWorkedOff();
  }

  settle(): Promise<unknown> {
    return this.#jobs.settle(this.answerWaitMs);
  }

  /** For a play that has sat out the jobs' silence itself, and has seen nothing happen since. */
  takeAsWorkedOff(): void {
    this.#jobs.isWorkedOff = true;
  }

  /** The journey's record of a request is no measure of its jobs where they were entangled with another's. */
  #workloadsAt(route: string): Workload[] {
    const { request, beside } = this.options;
    const own = request.exchange.event.route === route ? [this.#original.pace.workload] : [];
    if (beside?.exchange.event.route !== route) return own;
    return beside.isEntangled ? [] : [...own, beside.workload];
  }

  async #commits(): Promise<Commits> {
    return (await this.transactions()).map(({ tables }) => tables);
  }
}
