/**
 * The bench is where one tap is tried: rewind, send, settle, look. No trial runs before a control has shown that the
 * rewound tap, sent once, does what it did in the journey.
 */

import type { StationCheck } from "../checks/stations/station-check.ts";
import type { Moment, Rig } from "../journey/rig/rig.ts";
import type { Walk } from "../journey/walk.ts";
import type { HistoryEvent } from "../model/events.ts";
import type { Exchange, RawRequest } from "../record/http/exchange.ts";
import { skipIds } from "../stores/postgres/faults/nudge.ts";
import type { Commit, Position } from "../stores/postgres/journal/journal.ts";
import { poll } from "../support/process/poll.ts";
import { providerActs, providerTable } from "./effects/effect.ts";
import { type Commits, jobsAreDone, tellingTables } from "./effects/jobs.ts";
import { Lens } from "./effects/lens.ts";
import type { Outcome } from "./effects/overwrite.ts";
import type { Symptom } from "./report.ts";
import { JOB_QUIET_MS, quietMsAfter, ROWS_PER_TRIAL, type Tap } from "./tap.ts";

const MIN_ANSWER_WAIT_MS = 5_000;
const JOB_POLL_MS = 10;

export interface Attempt extends Outcome {
  answers: Exchange[];
  events: HistoryEvent[];
}

/** What a trial does between the rewind and the look. */
export type Play = () => Promise<Exchange[]>;

export interface BenchOptions {
  walk: Walk;
  tap: Tap;
  /** The app keeps state in memory, so each rewind restarts it. */
  restarts: boolean;
  /** Where each attempt starts from. Default: just before the tap. */
  from?: Moment;
  /** Changes the rewound state before each attempt. */
  prepare?(): Promise<void>;
  /** Waits for jobs as long as any write may be late, whatever has been written. */
  isPatient?: boolean;
}

/** Where an attempt began, in the journal and among the calls to providers. */
interface Start {
  from: Position;
  calls: number;
}

export class Bench {
  readonly walk: Walk;
  readonly rig: Rig;
  readonly tap: Tap;
  readonly restarts: boolean;
  readonly lens: Lens;
  /** The checks that held after the control. */
  checks: StationCheck[];
  /** Tables that were written long after a rewind, by jobs that the journey never saw. */
  readonly strays: string[];
  readonly #options: BenchOptions;
  #start: Start | undefined;
  /** All the jobs that are due have been seen to commit, so their long silences need not be sat out. */
  #isWorkedOff = false;

  constructor(options: BenchOptions, parent?: Bench) {
    const { walk, tap, restarts } = options;
    this.#options = options;
    this.walk = walk;
    this.rig = walk.rig;
    this.tap = tap;
    this.restarts = restarts;
    const providers = Object.keys(this.rig.target.providers ?? {}).map(providerTable);
    this.lens = parent?.lens.copy() ?? new Lens(this.rig.shapes(), [...tap.tables, ...providers]);
    this.checks = parent?.checks ?? [];
    this.strays = parent?.strays ?? [];
  }

  /** The same tap from another state. What it learns, and the checks that it drops, stay with it. */
  variant(changes: Pick<BenchOptions, "from" | "prepare" | "isPatient">): Bench {
    return new Bench({ ...this.#options, ...changes }, this);
  }

  async rewind(): Promise<void> {
    await this.rig.rewind(this.#options.from ?? this.tap.before, { restart: this.restarts });
    await this.#options.prepare?.();
  }

  /** How long a request may take before the bench stops waiting for it. */
  get answerWaitMs(): number {
    return Math.max(MIN_ANSWER_WAIT_MS, this.tap.exchange.event.durationMs * 4);
  }

  async send(request: RawRequest = this.tap.exchange.request): Promise<Exchange> {
    this.#isWorkedOff = false;
    const giveUp = new AbortController();
    const timer = setTimeout(() => giveUp.abort(), this.answerWaitMs);
    const onInterrupt = (): void => giveUp.abort();
    this.rig.signal.addEventListener("abort", onInterrupt);
    try {
      return await this.rig.traffic.replay(request, giveUp.signal);
    } finally {
      clearTimeout(timer);
      this.rig.signal.removeEventListener("abort", onInterrupt);
    }
  }

  /** A play that sends requests one after another, each once the one before has been worked off. */
  inTurn(...requests: RawRequest[]): Play {
    return async () => {
      const answers: Exchange[] = [];
      for (const request of requests) {
        if (answers.length > 0 && this.tap.tailMs > 0) await this.settle();
        answers.push(await this.send(request));
        await this.awaitJobs();
      }
      return answers;
    };
  }

  async attempt(play: Play): Promise<Attempt> {
    const { rig } = this;
    await this.rewind();
    this.#start = { from: await rig.sandbox.journal.position(), calls: rig.postbox.outbound.calls().length };
    const recording = rig.events.startRecording();
    try {
      const answers = await play();
      await this.settle();
      return { ...(await this.look()), answers, events: recording.events };
    } finally {
      recording.stop();
    }
  }

  /** What the latest attempt has left so far. */
  async look(): Promise<Pick<Attempt, "effect" | "commits">> {
    const { from, calls } = this.#start as Start;
    const [rows, commits] = await Promise.all([this.rig.changes({ from, rowLimit: ROWS_PER_TRIAL }), this.#commits()]);
    return { effect: [...rows, ...providerActs(this.rig.postbox.outbound.calls().slice(calls))], commits };
  }

  /** Waits until the tap's jobs have written what they did in the journey, or `isMoot`. */
  async awaitJobs(isMoot: () => boolean | Promise<boolean> = () => false): Promise<void> {
    const { rig, tap } = this;
    if (this.#options.isPatient) {
      await rig.drain();
      this.#isWorkedOff = true;
      return;
    }
    if (tap.workload.late.length === 0) return;
    const isOver = async (): Promise<boolean> => {
      const commits = await this.#commits();
      const [areDone, moot] = [jobsAreDone(tap.workload, commits), await isMoot()];
      const areCounted = tellingTables(tap.workload).length > 0 && this.strays.length === 0;
      this.#isWorkedOff = areDone && areCounted && (!moot || commits.length === 0);
      return areDone || moot;
    };
    const timeoutMs = rig.lateWriteMs + tap.tailMs;
    await poll(isOver, { timeoutMs, everyMs: JOB_POLL_MS, signal: rig.signal });
  }

  /** Those that the latest attempt has committed so far. */
  transactions(): Promise<Commit[]> {
    return this.rig.sandbox.journal.commits((this.#start as Start).from);
  }

  async #commits(): Promise<Commits> {
    return (await this.transactions()).map(({ tables }) => tables);
  }

  /** Sends `requests` again with new ids, and teaches the lens what varies. */
  async learnFrom(requests: RawRequest[], earlier: Attempt): Promise<void> {
    const again = await this.attempt(async () => {
      await skipIds(this.rig.sandbox.pool);
      return this.inTurn(...requests)();
    });
    this.lens.learn(earlier.effect, again.effect);
  }

  /** The first of the control's checks that no longer holds. */
  readonly brokenCheck = async (): Promise<Symptom | undefined> => {
    for (const [check, outcome] of await this.walk.inspector.run(this.checks)) {
      const { verdict, summary, samples } = outcome;
      if (verdict === "broken")
        return { reality: `"${check.check.name}" broke: ${summary}`, samples, tables: [], check, outcome };
    }
    return undefined;
  };

  /** Keeps those of `candidates` that hold now. */
  async keepChecksThatHold(candidates: StationCheck[]): Promise<void> {
    const outcomes = await this.walk.inspector.run(candidates);
    this.checks = candidates.filter((check) => outcomes.get(check)?.verdict === "held");
  }

  settle(): Promise<unknown> {
    return this.rig.settle(this.#isWorkedOff ? JOB_QUIET_MS : quietMsAfter([this.tap]), this.answerWaitMs);
  }
}
