/** Runs a journey's own code or a spec, and records each step as it goes. */
import { setTimeout as sleep } from "node:timers/promises";
import { now } from "../model/clock.ts";
import { isWriteRequest } from "../model/route.ts";
import { stepSchema } from "../project/definition-schemas.ts";
import type { JourneyContext, StepOptions } from "../project/journey.ts";
import { isSpec } from "../project/spec-test.ts";
import { validate } from "../project/validate.ts";
import { type Exchange, isFromPage } from "../record/http/exchange.ts";
import type { ProxyHooks } from "../record/http/http-proxy.ts";
import { GauntletError, Refusal, UsageError } from "../support/errors.ts";
import { abortable } from "../support/process/abortable.ts";
import { poll } from "../support/process/poll.ts";
import { startWait } from "./bounded-wait.ts";
import type { Glance } from "./browser/glance.ts";
import { confirmDatabase } from "./confirm-database.ts";
import { failureOf, UnmetExpectation } from "./failure.ts";
import type { JourneyRun, RecordedStep } from "./journey-run.ts";
import type { SavedState } from "./rig/app-state.ts";
import { directDb } from "./rig/direct-db.ts";
import { CLICK_GRACE_MS, type OpenStep, QUIET_MS, type Source } from "./source.ts";
import { SpecSource } from "./spec/play-spec.ts";

const MAX_SAVES_PER_STEP = 10;
export const ROWS_PER_TABLE = 200;

export interface PlayOptions {
  /** The title of the last step to play. */
  until?: string;
  photographs?: boolean;
  /** Leaves out steps that move everyone's state, for a second actor in a world where they have been taken. */
  skipsGlobal?: boolean;
  /** Goes on after this many failed steps. A second actor may well be refused what the first took the last of. */
  bearsFailures?: number;
  /** More proxy hooks, by the title of the step that is under way. */
  hooksFor?(title: string): ProxyHooks | undefined;
  afterStep?(step: RecordedStep): Promise<void>;
}

/** Thrown through the journey's code to end it early. */
class JourneyEnded extends Error {}

export function play(journeyRun: JourneyRun, options: PlayOptions = {}): Promise<void> {
  return new Player(journeyRun, options).play();
}

class Player {
  readonly #journeyRun: JourneyRun;
  readonly #options: PlayOptions;
  /** What happens between two steps belongs to the one before, and what happens before the first, to the first. */
  #current: Pick<RecordedStep, "calls" | "queries" | "sends"> = { calls: [], queries: [], sends: [] };
  readonly #source: Source;
  #running: OpenStep | undefined;
  #gesturesBefore = 0;
  /** No more steps are taken. */
  #ended = false;
  /** Nobody waits for the journey's code any more. */
  #isOver = false;
  /** Fires when the journey's own code has taken too long, in a step or between two. */
  readonly #overdue = { inStep: new AbortController(), betweenSteps: new AbortController() };
  #endWait = (): void => {};
  readonly #titles: string[] = [];

  constructor(journeyRun: JourneyRun, options: PlayOptions) {
    this.#journeyRun = journeyRun;
    this.#options = options;
    const { journey } = journeyRun.runOptions;
    this.#source = isSpec(journey)
      ? new SpecSource(journeyRun, journey, {
          take: (step, action) => this.#step(step, action),
          current: () => this.#current,
        })
      : { play: () => journey.play(this.#context()) };
  }

  async play(): Promise<void> {
    const { rig, browserSession, members, runOptions, steps } = this.#journeyRun;
    await rig.sandbox.confirmWorkers();
    browserSession.proxy.hooks = {
      beforeRequest: (exchange) => this.#beforeRequest(exchange),
      beforeAnswer: (exchange) => this.#extraHooks()?.beforeAnswer?.(exchange),
    };
    members.proxy.hooks = { beforeRequest: (exchange) => void this.#current.calls.push(exchange) };
    try {
      this.#waitFor("The code before the first step", this.#overdue.betweenSteps);
      const playing = abortable(this.#source.play(), this.#overdue.betweenSteps.signal);
      await abortable(playing, rig.signal);
    } catch (error) {
      rig.signal.throwIfAborted();
      if (error instanceof GauntletError) throw error;
      if (!this.#ended) await this.#failBetweenSteps(error);
    } finally {
      this.#endWait();
      this.#ended = true;
      this.#isOver = true;
      await this.#source.close?.();
    }
    if (this.#running !== undefined) throw this.#overlap(this.#running.title);
    if (steps.length > 0) return;
    throw new UsageError({
      seen: `${runOptions.journey.file} took no step.`,
      fix: 'Wrap what the actor does in `await step("Title", …)`.',
    });
  }

  #waitFor(what: string, overdue: AbortController): void {
    const { rig } = this.#journeyRun;
    this.#endWait();
    this.#endWait = startWait({
      what,
      limitMs: rig.target.settle?.stepTimeoutMs,
      unanswered: () => [...rig.traffic.inFlight].map(({ event }) => event.route),
      say: (line) => rig.progress.done(line),
      giveUp: (reason) => overdue.abort(reason),
    });
  }

  #context(): JourneyContext {
    const { rig, browserSession, actor } = this.#journeyRun;
    return {
      step: (title, action, options = {}) => this.#step({ title, options }, action),
      page: browserSession.page,
      request: browserSession.context.request,
      actor,
      db: directDb(rig.sandbox.userPool, rig.signal, (query) => this.#current.queries.push(query)),
      crowd: (size) => this.#journeyRun.bringCompanions(size),
      mail: rig.postbox.mailbox(actor.email, { timeoutMs: rig.quiet.timeoutMs, signal: rig.signal }),
      outbound: rig.postbox.outbound,
    };
  }

  async #step<T>(open: OpenStep, action: () => T | Promise<T>): Promise<T> {
    const { options } = open;
    if (this.#ended) throw new JourneyEnded();
    this.#admit(open.title, action, options);
    const { rig, steps } = this.#journeyRun;
    if (options.global && this.#options.skipsGlobal) {
      this.#titles.push(open.title);
      return undefined as T;
    }

    rig.progress.say(`Step ${steps.length + 1}: ${this.#titleOf(open)}`);
    if (steps.length > 0) this.#current = { calls: [], queries: [], sends: [] };
    this.#running = open;
    this.#gesturesBefore = this.#journeyRun.browserSession.gestures.count;
    const startedAt = now();
    let value: T | undefined;
    let failure: RecordedStep["failure"];
    try {
      this.#waitFor(`The step "${this.#titleOf(open)}"`, this.#overdue.inStep);
      value = await abortable(abortable(action(), this.#overdue.inStep.signal), rig.signal);
      this.#endWait();
      if (options.until) await this.#awaitRow(options.until);
    } catch (error) {
      rig.signal.throwIfAborted();
      if (error instanceof GauntletError) throw error;
      failure = failureOf(error, rig.target.root);
      this.#endWait();
    }
    const title = this.#titleOf(open);
    const step = await this.#record({ title, options, startedAt, failure });
    await this.#options.afterStep?.(step);
    this.#titles.push(open.title);
    this.#running = undefined;
    const failures = steps.filter((played) => played.failure).length;
    // The code of an overdue step is still running, so no other step may follow it.
    this.#ended ||= this.#overdue.inStep.signal.aborted;
    this.#ended ||= failures > (this.#options.bearsFailures ?? 0) || title === this.#options.until;
    if (!this.#isOver) this.#waitFor(`The code after the step "${title}"`, this.#overdue.betweenSteps);
    if (this.#ended) throw new JourneyEnded();
    return value as T;
  }

  /** A title that has been used before is numbered. */
  #titleOf({ title }: OpenStep): string {
    const uses = this.#titles.filter((used) => used === title).length + 1;
    return uses > 1 ? `${title} (${uses})` : title;
  }

  #admit(title: string, action: unknown, options: StepOptions): void {
    const { rig, runOptions } = this.#journeyRun;
    validate(stepSchema, { title, action, options }, `${runOptions.journey.file}, step ${JSON.stringify(title)}`);
    if (this.#running !== undefined) throw this.#overlap(this.#running.title);
    if (!options.global || rig.state.canRewind || rig.target.allow?.global) return;
    throw new Refusal({
      seen: `The step "${title}" is marked \`global\`, and "${rig.target.name}" is a shared database.`,
      why: "It would move other people's state, which Gauntlet cannot put back.",
      fix: "Run this journey on a throwaway target, or set `allow: { global: true }` on this one.",
    });
  }

  #overlap(title: string): UsageError {
    return new UsageError({
      seen: `${this.#journeyRun.runOptions.journey.file} went on while the step "${title}" was still under way.`,
      why: "Rows and requests could not be tied to their step.",
      fix: "Put `await` before every step(), and do not nest them.",
    });
  }

  async #awaitRow(until: NonNullable<StepOptions["until"]>): Promise<void> {
    const {
      sandbox,
      quiet: { timeoutMs },
      signal,
    } = this.#journeyRun.rig;
    const query = typeof until === "string" ? { text: until } : until;
    const hasRow = async (): Promise<boolean> => (await sandbox.pool.query(query)).rows.length > 0;
    if (await poll(hasRow, { timeoutMs, everyMs: 10, signal })) return;
    throw new UnmetExpectation(`No row came in ${timeoutMs} ms for: ${query.text}`);
  }

  async #record(begun: Pick<RecordedStep, "title" | "options" | "startedAt" | "failure">): Promise<RecordedStep> {
    const { rig, browserSession, steps, start } = this.#journeyRun;
    const actedAt = now();
    let stuck = await rig.quiet.settle(QUIET_MS);
    const gestured = browserSession.gestures.count > this.#gesturesBefore;
    if (gestured && !this.#current.sends.some((send) => send.gestured)) {
      await sleep(CLICK_GRACE_MS);
      stuck ??= await rig.quiet.settle(QUIET_MS);
    }
    const before = steps.at(-1)?.after ?? start;
    if (await rig.quiet.awaitPolls(before.checkpoint.journal)) stuck ??= await rig.quiet.settle(QUIET_MS);
    const [seen, after, cookies] = await Promise.all([
      browserSession.screen.glance(),
      rig.state.save(),
      browserSession.screen.cookies(),
    ]);
    const [from, to] = [before.checkpoint.journal, after.checkpoint.journal];
    const changes = await rig.state.changes({ from, to, rowLimit: ROWS_PER_TABLE });
    const step: RecordedStep = {
      ...begun,
      ...this.#current,
      ...{ actedAt, endedAt: now(), stuck, gestured, seen, before, after, cookies, changes },
      ...{ commits: [], lateWrites: [], events: [], eventsLeftOut: 0 },
      presses: browserSession.presses.splice(0),
      schemaChanges: rig.sandbox.journal.schemaChanges(from, to),
    };
    if (this.#options.photographs) step.picture = await this.#picture(step, seen);
    steps.push(step);
    await confirmDatabase(this.#journeyRun, step);
    return step;
  }

  /** A step that never touched the page leaves it as it was. */
  async #picture(step: RecordedStep, seen: Glance): Promise<Buffer | undefined> {
    const { browserSession, steps } = this.#journeyRun;
    const previous = steps.at(-1);
    const isUntouched =
      !step.gestured && previous !== undefined && JSON.stringify(previous.seen) === JSON.stringify(seen);
    return isUntouched ? previous.picture : browserSession.screen.photograph(seen);
  }

  async #failBetweenSteps(error: unknown): Promise<void> {
    const failure = failureOf(error, this.#journeyRun.rig.target.root);
    const last = this.#journeyRun.steps.at(-1);
    if (last) last.failure = failure;
    else await this.#record({ title: "Before the first step", options: {}, startedAt: now(), failure });
  }

  async #beforeRequest(exchange: Exchange): Promise<void> {
    const { rig, browserSession, inspector } = this.#journeyRun;
    const { calls, sends } = this.#current;
    const writes = isWriteRequest(exchange.event);
    // A check may be reading an API or a page, and that is no part of the journey.
    if (inspector.isBusy && !(writes && isFromPage(exchange.request))) exchange.event.background = true;
    calls.push(exchange);
    if (exchange.event.asset || exchange.event.background) return;

    const send: RecordedStep["sends"][number] = {
      exchange,
      gestured: browserSession.gestures.count > this.#gesturesBefore,
    };
    const hasRoom = sends.filter(({ before }) => before).length < MAX_SAVES_PER_STEP;
    sends.push(send);
    await this.#source.beforeRequest?.(exchange);
    if (writes && hasRoom && rig.state.canRewind) send.before = await this.#saveBeforeWrite();
    await this.#extraHooks()?.beforeRequest?.(exchange);
  }

  /** If it cannot be taken, the request still has to reach the app. */
  #saveBeforeWrite(): Promise<SavedState | undefined> {
    return this.#journeyRun.rig.state.save().catch(() => undefined);
  }

  #extraHooks(): ProxyHooks | undefined {
    return this.#running === undefined ? undefined : this.#options.hooksFor?.(this.#titleOf(this.#running));
  }
}
