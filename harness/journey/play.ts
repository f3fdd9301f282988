/** Runs a journey's own code, and records each step as it goes. */
import { setTimeout as sleep } from "node:timers/promises";
import { now } from "../model/clock.ts";
import { isWriteRequest } from "../model/route.ts";
import { stepSchema } from "../project/definition-schemas.ts";
import type { JourneyContext, StepOptions } from "../project/journey.ts";
import { validate } from "../project/validate.ts";
import { type Exchange, isFromPage } from "../record/http/exchange.ts";
import type { ProxyHooks } from "../record/http/http-proxy.ts";
import { GauntletError, Refusal, UsageError } from "../support/errors.ts";
import { abortable } from "../support/process/abortable.ts";
import { poll } from "../support/process/poll.ts";
import { startWait } from "./bounded-wait.ts";
import { glanceAt, photograph } from "./browser/glance.ts";
import { confirmDatabase } from "./confirm-database.ts";
import { failureOf, UnmetExpectation } from "./failure.ts";
import { directDb } from "./rig/direct-db.ts";
import type { Moment } from "./rig/rig.ts";
import type { Walk, WalkedStep } from "./walk.ts";

const QUIET_MS = 25;
/** A page may wait this long after a click before it sends anything, as a debounce does. */
const CLICK_GRACE_MS = 150;
const MAX_MOMENTS_PER_STEP = 10;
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
  afterStep?(step: WalkedStep): Promise<void>;
}

/** Thrown through the journey's code to end it early. */
class JourneyEnded extends Error {}

export function play(walk: Walk, options: PlayOptions = {}): Promise<void> {
  return new Player(walk, options).play();
}

class Player {
  readonly #walk: Walk;
  readonly #options: PlayOptions;
  /** What happens between two steps belongs to the one before, and what happens before the first, to the first. */
  #current: Pick<WalkedStep, "calls" | "queries" | "sends"> = { calls: [], queries: [], sends: [] };
  #running: string | undefined;
  #gesturesBefore = 0;
  /** No more steps are taken. */
  #ended = false;
  /** Nobody waits for the journey's code any more. */
  #isOver = false;
  /** Fires when the journey's own code has taken too long, in a step or between two. */
  readonly #overdue = { inStep: new AbortController(), betweenSteps: new AbortController() };
  #endWait = (): void => {};
  readonly #titles = new Map<string, number>();

  constructor(walk: Walk, options: PlayOptions) {
    this.#walk = walk;
    this.#options = options;
  }

  async play(): Promise<void> {
    const { rig, stage, members, casting, steps } = this.#walk;
    await rig.sandbox.confirmWorkers();
    stage.proxy.hooks = {
      beforeRequest: (exchange) => this.#beforeRequest(exchange),
      beforeAnswer: (exchange) => this.#extraHooks()?.beforeAnswer?.(exchange),
    };
    members.proxy.hooks = { beforeRequest: (exchange) => void this.#current.calls.push(exchange) };
    try {
      this.#waitFor("The code before the first step", this.#overdue.betweenSteps);
      const playing = abortable(casting.journey.play(this.#context()), this.#overdue.betweenSteps.signal);
      await abortable(playing, rig.signal);
    } catch (error) {
      rig.signal.throwIfAborted();
      if (error instanceof GauntletError) throw error;
      if (!this.#ended) await this.#failBetweenSteps(error);
    } finally {
      this.#endWait();
      this.#ended = true;
      this.#isOver = true;
    }
    if (this.#running !== undefined) throw this.#overlap(this.#running);
    if (steps.length > 0) return;
    throw new UsageError({
      seen: `${casting.journey.file} took no step.`,
      fix: 'Wrap what the actor does in `await step("Title", …)`.',
    });
  }

  #waitFor(what: string, overdue: AbortController): void {
    const { rig } = this.#walk;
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
    const { rig, stage, actor } = this.#walk;
    return {
      step: (title, action, options = {}) => this.#step(title, action, options),
      page: stage.page,
      request: stage.context.request,
      actor,
      db: directDb(rig.sandbox.userPool, rig.signal, (query) => this.#current.queries.push(query)),
      crowd: (size) => this.#walk.bringCompanions(size),
      mail: rig.postbox.mailbox(actor.email, rig),
      outbound: rig.postbox.outbound,
    };
  }

  async #step<T>(givenTitle: string, action: () => T | Promise<T>, options: StepOptions): Promise<T> {
    if (this.#ended) throw new JourneyEnded();
    this.#admit(givenTitle, action, options);
    const { rig, steps } = this.#walk;
    const uses = (this.#titles.get(givenTitle) ?? 0) + 1;
    this.#titles.set(givenTitle, uses);
    const title = uses > 1 ? `${givenTitle} (${uses})` : givenTitle;
    if (options.global && this.#options.skipsGlobal) return undefined as T;

    rig.progress.say(`Step ${steps.length + 1}: ${title}`);
    if (steps.length > 0) this.#current = { calls: [], queries: [], sends: [] };
    this.#running = title;
    this.#gesturesBefore = this.#walk.stage.gestures.count;
    const startedAt = now();
    let value: T | undefined;
    let failure: WalkedStep["failure"];
    try {
      this.#waitFor(`The step "${title}"`, this.#overdue.inStep);
      value = await abortable(abortable(action(), this.#overdue.inStep.signal), rig.signal);
      this.#endWait();
      if (options.until) await this.#awaitRow(options.until);
    } catch (error) {
      rig.signal.throwIfAborted();
      if (error instanceof GauntletError) throw error;
      failure = failureOf(error, rig.target.root);
      this.#endWait();
    }
    const step = await this.#record({ title, options, startedAt, failure });
    await this.#options.afterStep?.(step);
    this.#running = undefined;
    const failures = steps.filter((played) => played.failure).length;
    // The code of an overdue step is still running, so no other step may follow it.
    this.#ended ||= this.#overdue.inStep.signal.aborted;
    this.#ended ||= failures > (this.#options.bearsFailures ?? 0) || title === this.#options.until;
    if (!this.#isOver) this.#waitFor(`The code after the step "${title}"`, this.#overdue.betweenSteps);
    if (this.#ended) throw new JourneyEnded();
    return value as T;
  }

  #admit(title: string, action: unknown, options: StepOptions): void {
    const { rig, casting } = this.#walk;
    validate(stepSchema, { title, action, options }, `${casting.journey.file}, step ${JSON.stringify(title)}`);
    if (this.#running !== undefined) throw this.#overlap(this.#running);
    if (!options.global || rig.canRewind || rig.target.allow?.global) return;
    throw new Refusal({
      seen: `The step "${title}" is marked \`global\`, and "${rig.target.name}" is a shared database.`,
      why: "It would move other people's state, which Gauntlet cannot put back.",
      fix: "Run this journey on a throwaway target, or set `allow: { global: true }` on this one.",
    });
  }

  #overlap(title: string): UsageError {
    return new UsageError({
      seen: `${this.#walk.casting.journey.file} went on while the step "${title}" was still under way.`,
      why: "Rows and requests could not be tied to their step.",
      fix: "Put `await` before every step(), and do not nest them.",
    });
  }

  async #awaitRow(until: NonNullable<StepOptions["until"]>): Promise<void> {
    const { sandbox, timeoutMs, signal } = this.#walk.rig;
    const query = typeof until === "string" ? { text: until } : until;
    const hasRow = async (): Promise<boolean> => (await sandbox.pool.query(query)).rows.length > 0;
    if (await poll(hasRow, { timeoutMs, everyMs: 10, signal })) return;
    throw new UnmetExpectation(`No row came in ${timeoutMs} ms for: ${query.text}`);
  }

  async #record(begun: Pick<WalkedStep, "title" | "options" | "startedAt" | "failure">): Promise<WalkedStep> {
    const { rig, stage, steps, start } = this.#walk;
    const actedAt = now();
    let stuck = await rig.settle(QUIET_MS);
    const gestured = stage.gestures.count > this.#gesturesBefore;
    if (gestured && !this.#current.sends.some((send) => send.gestured)) {
      await sleep(CLICK_GRACE_MS);
      stuck ??= await rig.settle(QUIET_MS);
    }
    const [seen, after, cookies] = await Promise.all([glanceAt(stage.page), rig.moment(), stage.context.cookies()]);
    const before = steps.at(-1)?.after ?? start;
    const [from, to] = [before.checkpoint.journal, after.checkpoint.journal];
    const changes = await rig.changes({ from, to, rowLimit: ROWS_PER_TABLE });
    const step: WalkedStep = {
      ...begun,
      ...this.#current,
      ...{ actedAt, endedAt: now(), stuck, gestured, seen, before, after, cookies, changes },
      ...{ commits: [], lateWrites: [], events: [], eventsLeftOut: 0 },
      presses: stage.presses.splice(0),
      schemaChanges: rig.sandbox.journal.schemaChanges(from, to),
    };
    if (this.#options.photographs) step.picture = await this.#picture(step, seen);
    steps.push(step);
    await confirmDatabase(this.#walk, step);
    return step;
  }

  /** A step that never touched the page leaves it as it was. */
  async #picture(step: WalkedStep, seen: Awaited<ReturnType<typeof glanceAt>>): Promise<Buffer | undefined> {
    const { rig, stage, steps } = this.#walk;
    const previous = steps.at(-1);
    const isUntouched =
      !step.gestured && previous !== undefined && JSON.stringify(previous.seen) === JSON.stringify(seen);
    return isUntouched ? previous.picture : photograph(stage.page, seen, rig.secrets);
  }

  async #failBetweenSteps(error: unknown): Promise<void> {
    const failure = failureOf(error, this.#walk.rig.target.root);
    const last = this.#walk.steps.at(-1);
    if (last) last.failure = failure;
    else await this.#record({ title: "Before the first step", options: {}, startedAt: now(), failure });
  }

  async #beforeRequest(exchange: Exchange): Promise<void> {
    const { rig, stage, inspector } = this.#walk;
    const { calls, sends } = this.#current;
    const writes = isWriteRequest(exchange.event);
    // A check may be reading an API or a page, and that is no part of the journey.
    if (inspector.isBusy && !(writes && isFromPage(exchange.request))) exchange.event.background = true;
    calls.push(exchange);
    if (exchange.event.asset || exchange.event.background) return;

    const send: WalkedStep["sends"][number] = { exchange, gestured: stage.gestures.count > this.#gesturesBefore };
    const hasRoom = sends.filter(({ before }) => before).length < MAX_MOMENTS_PER_STEP;
    sends.push(send);
    if (writes && hasRoom && rig.canRewind) send.before = await this.#momentBeforeWrite();
    await this.#extraHooks()?.beforeRequest?.(exchange);
  }

  /** If it cannot be taken, the request still has to reach the app. */
  #momentBeforeWrite(): Promise<Moment | undefined> {
    return this.#walk.rig.moment().catch(() => undefined);
  }

  #extraHooks(): ProxyHooks | undefined {
    return this.#running === undefined ? undefined : this.#options.hooksFor?.(this.#running);
  }
}
