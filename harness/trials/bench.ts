/**
 * The bench is where one tap is tried: rewind, send, settle, look. No trial runs before a control has shown that the
 * rewound tap, sent once, does what it did in the journey.
 */

import { skipIds } from "../drive/faults/nudge.ts";
import type { Exchange, RawRequest } from "../drive/gate/exchange.ts";
import type { Walk } from "../journey/walk.ts";
import { describeEffect, type Effect, isBookkeeping, providerActs, providerTable } from "../judge/effects/effect.ts";
import { Lens } from "../judge/effects/lens.ts";
import type { Outcome } from "../judge/effects/overwrite.ts";
import type { StationCheck } from "../judge/stations/station-check.ts";
import type { HistoryEvent } from "../observe/history.ts";
import { poll } from "../process/poll.ts";
import type { Moment, Rig } from "../rig/rig.ts";
import type { Sighting, Symptom } from "./report.ts";
import { quietMsAfter, ROWS_PER_TRIAL, type Tap } from "./tap.ts";

const MIN_ANSWER_WAIT_MS = 5_000;
const TRIES_TO_COME_BACK = 3;
const ENOUGH_RETURNS = 2;

export interface Attempt extends Outcome {
  answers: Exchange[];
  events: HistoryEvent[];
}

/** What a trial does between the rewind and the look. */
export type Play = () => Promise<Exchange[]>;
export type Judge = (attempt: Attempt) => Promise<Symptom | undefined> | Symptom | undefined;

export interface BenchOptions {
  walk: Walk;
  tap: Tap;
  /** The app keeps state in memory, so each rewind restarts it. */
  restarts: boolean;
  /** Where each attempt starts from. Default: just before the tap. */
  from?: Moment;
  /** Changes the rewound state before each attempt. */
  prepare?(): Promise<void>;
}

type Look = () => Promise<Pick<Attempt, "effect" | "commits">>;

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
  #look: Look | undefined;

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
  variant(changes: Pick<BenchOptions, "from" | "prepare">): Bench {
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
      }
      return answers;
    };
  }

  async attempt(play: Play): Promise<Attempt> {
    const { rig } = this;
    const { journal } = rig.sandbox;
    await this.rewind();
    const from = await journal.position();
    const recording = rig.events.startRecording();
    const callsBefore = rig.postbox.outbound.calls().length;
    this.#look = async () => {
      const [rows, commits] = await Promise.all([
        rig.changes({ from, rowLimit: ROWS_PER_TRIAL }),
        journal.commits(from),
      ]);
      const acts = providerActs(rig.postbox.outbound.calls().slice(callsBefore));
      return { effect: [...rows, ...acts], commits: commits.map(({ tables }) => tables) };
    };
    try {
      const answers = await play();
      await this.settle();
      const statuses = answers.map(({ event }) => event.status);
      return { ...(await this.#look()), answers, statuses, events: recording.events };
    } finally {
      recording.stop();
    }
  }

  /** An attempt that goes on until the tap's jobs have written too, however long the queue makes them wait. */
  async fullAttempt(play: Play): Promise<Attempt> {
    const attempt = await this.attempt(play);
    const look = this.#look as Look;
    const isWhole = ({ effect }: { effect: Effect }): boolean =>
      this.tap.tables.every((table) => effect.some((change) => change.table === table));
    if (this.tap.tailMs === 0 || attempt.effect.length === 0 || isWhole(attempt)) return attempt;

    const began = performance.now();
    const { lateWriteMs, signal } = this.rig;
    if (!(await poll(async () => isWhole(await look()), { timeoutMs: lateWriteMs, everyMs: 20, signal })))
      return attempt;
    this.tap.silenceMs += performance.now() - began;
    await this.settle();
    return { ...attempt, ...(await look()) };
  }

  /** Runs `play` again with new ids, and teaches the lens what varies. */
  async learnFrom(play: Play, earlier: Attempt): Promise<void> {
    const again = await this.fullAttempt(async () => {
      await skipIds(this.rig.sandbox.pool);
      return play();
    });
    this.lens.learn(earlier.effect, again.effect);
  }

  /** Makes an attempt. A symptom counts only if it outlasts the wait for late writes, and is then tried for again. */
  async probe(play: Play, judge: Judge): Promise<{ attempt: Attempt; sighting?: Sighting }> {
    const first = await this.attempt(play);
    const look = this.#look as Look;
    if (!(await judge(first))) return { attempt: first };
    await this.rig.drain();
    const attempt = { ...first, ...(await look()) };
    const symptom = await judge(attempt);
    if (!symptom) return { attempt };
    if (this.#noticeStrays(first.effect, attempt.effect)) {
      await this.rig.drain();
      return this.probe(play, judge);
    }
    if (symptom.check && !(await this.#holdsUndisturbed(symptom.check))) return this.probe(play, judge);

    const recurrence = { tries: 0, seen: 0 };
    while (recurrence.tries < TRIES_TO_COME_BACK && recurrence.seen < ENOUGH_RETURNS) {
      recurrence.tries++;
      if (await judge(await this.fullAttempt(play))) recurrence.seen++;
    }
    return { attempt, sighting: { ...symptom, recurrence } };
  }

  /** The app's memory may have drifted from the rewound rows since the control. A check that breaks by that is dropped. */
  async #holdsUndisturbed(check: StationCheck): Promise<boolean> {
    await this.fullAttempt(this.inTurn(this.tap.exchange.request));
    await this.keepChecksThatHold(this.checks);
    return this.checks.includes(check);
  }

  /** Such a job may be an earlier attempt's, and then this one shows nothing. From here on, every attempt waits for them. */
  #noticeStrays(early: Effect, late: Effect): boolean {
    if (this.strays.length > 0) return false;
    const { tap, rig } = this;
    const isUnknown = (table: string): boolean =>
      rig.shapes().has(table) && !tap.tables.includes(table) && !rig.noisyTables.has(table) && !isBookkeeping(table);
    const before = new Set(early.map((change) => describeEffect([change])));
    const strays = late.filter((change) => isUnknown(change.table) && !before.has(describeEffect([change])));
    this.strays.push(...strays.map(({ table }) => table));
    if (this.strays.length === 0) return false;
    tap.tailMs = Math.max(tap.tailMs, rig.lateWriteMs * 2);
    tap.silenceMs = Math.max(tap.silenceMs, rig.lateWriteMs * 2);
    return true;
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
    return this.rig.settle(quietMsAfter([this.tap]), this.answerWaitMs);
  }
}
