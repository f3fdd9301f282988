/**
 * Sends the first request alone and holds it in the SQL proxy. Then sends the second, lets it run until it ends or can
 * get no further, and releases the first.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { now } from "../../model/clock.ts";
import type { SqlEvent } from "../../model/events.ts";
import type { Interleaved } from "../../model/result.ts";
import type { Schedule, StatementSchedule } from "../../model/schedule.ts";
import { isControl } from "../../record/sql/hold-point.ts";
import type { SqlControl } from "../../record/sql/sql-control.ts";
import { waitersBehind } from "../../stores/postgres/faults/overlap.ts";
import { schedulesFor, withoutBackground } from "./hold-points.ts";
import { LockScheduler, patienceFor } from "./lock-scheduler.ts";
import type { HoldEnd, Overlap, Scheduler, SchedulerOptions, Send, Solo } from "./scheduler.ts";
import { isSentBy, keyOf, sortIntoSides, type Timeline } from "./sides.ts";

const LOOK_EVERY_MS = 2;
const MS_TO_JOIN_A_QUEUE = 100;
const MAX_STATEMENTS = 20_000;

/** A side that was sent. `over` never rejects. */
interface Flight<Answer> {
  answer: Promise<Answer>;
  over: Promise<undefined>;
  answeredAt: number;
}

function launch<Answer>(send: Send<Answer>): Flight<Answer> {
  const answer = (async () => send())();
  const land = (): undefined => {
    flight.answeredAt = now();
  };
  const flight: Flight<Answer> = { answer, over: answer.then(land, land), answeredAt: Infinity };
  return flight;
}

/** What the app's own process sent. A worker's statements are the job's. */
export function ofRequest(solo: Solo): Solo {
  return withoutBackground({ ...solo, statements: solo.statements.filter(({ process }) => process === "app") });
}

export class ProxyScheduler implements Scheduler {
  readonly #sql: SqlControl;
  readonly #options: SchedulerOptions;
  /** The pairs whose second side once sent nothing for a whole hold. They are not given so long again. */
  readonly #queuedPairs = new Set<string>();

  constructor(sql: SqlControl, options: SchedulerOptions) {
    this.#sql = sql;
    this.#options = options;
  }

  holdPoints(first: Solo, second: Solo): Schedule[] {
    return schedulesFor(ofRequest(first), ofRequest(second));
  }

  async run<First, Second>(
    schedule: Schedule,
    sendFirst: Send<First>,
    sendSecond: Send<Second>,
  ): Promise<Overlap<First, Second>> {
    if (schedule.by === "lock") return new LockScheduler(this.#options).run(schedule, sendFirst, sendSecond);
    this.#options.signal.throwIfAborted();
    const events: SqlEvent[] = [];
    const stopListening = this.#sql.listen((event) => events.length < MAX_STATEMENTS && events.push(event));
    const hold = this.#sql.hold(schedule.hold);
    try {
      const first = launch(sendFirst);
      const heldConnection = await this.#untilHeld(hold.reached, first, schedule.lateMs);
      if (heldConnection === undefined) hold.release();
      const lastBeforeHold = events.findLast(({ connection }) => connection === heldConnection);

      const secondSentAt = now();
      const second = launch(sendSecond);
      const holdEnd =
        heldConnection === undefined
          ? "not-reached"
          : await this.#untilStopped(schedule, second, events, heldConnection);
      const releasedAt = now();
      hold.release();
      await Promise.all([first.over, second.over]);
      const answers: [First, Second] = [await first.answer, await second.answer];
      if (heldConnection !== undefined && schedule.lateMs > 0) await this.#untilIdle(heldConnection);

      if (schedule.hold.before === "commit" && lastBeforeHold) addImplicitCommit(events, lastBeforeHold, releasedAt);
      const answeredAt = { first: schedule.lateMs > 0 ? Infinity : first.answeredAt, second: second.answeredAt };
      const timeline: Timeline = { secondSentAt, releasedAt, answeredAt, heldConnection };
      const interleaving = sortIntoSides(events, schedule, timeline);
      return { answers, overlapped: didOverlap(holdEnd, schedule, interleaving), holdEnd, interleaving };
    } finally {
      hold.release();
      stopListening();
    }
  }

  /** The held connection, or nothing when the first side ended without coming to the hold. */
  async #untilHeld(reached: Promise<number>, first: Flight<unknown>, lateMs: number): Promise<number | undefined> {
    const { signal } = this.#options;
    for (;;) {
      const connection = await Promise.race([reached, sleep(LOOK_EVERY_MS, undefined)]);
      signal.throwIfAborted();
      if (connection !== undefined || now() > first.answeredAt + lateMs) return connection;
    }
  }

  /** Patience starts again with each statement that is new for the second side, which a poller's never is. */
  async #untilStopped(
    schedule: StatementSchedule,
    second: Flight<unknown>,
    events: SqlEvent[],
    held: number,
  ): Promise<HoldEnd> {
    const { pool, signal } = this.#options;
    const holders = this.#sql
      .connections()
      .filter(({ connection, inTransaction }) => connection === held || inTransaction);
    const holderPids = holders.flatMap(({ pid }) => pid ?? []);
    const pair = JSON.stringify(schedule.shapes);
    const patienceMs = patienceFor(schedule.secondMs);
    const isKnownToQueue = this.#queuedPairs.has(pair) && !schedule.job;
    const timeToQueueMs = schedule.secondMs + (schedule.onlyIfQueued ? MS_TO_JOIN_A_QUEUE : 0);
    let deadline = now() + (isKnownToQueue ? timeToQueueMs : patienceMs);
    let looked = events.length;
    const seen = new Set<string>();

    for (;;) {
      await Promise.race([second.over, sleep(LOOK_EVERY_MS)]);
      signal.throwIfAborted();
      if (second.answeredAt < Infinity) return "ended";

      const running = this.#sql
        .connections()
        .flatMap(({ process, pid, running }) => running.map((text) => ({ process, pid, text })))
        .filter((statement) => isSentBy("second", schedule, statement));
      const known = seen.size;
      const ended = events.slice(looked).filter((event) => isSentBy("second", schedule, event));
      looked = events.length;
      for (const statement of [...ended, ...running]) seen.add(keyOf(statement));
      if (seen.size > known) {
        deadline = now() + patienceMs;
        this.#queuedPairs.delete(pair);
      }

      const waiters = running.length > 0 ? await waitersBehind(pool, holderPids) : [];
      if (running.some(({ pid }) => pid !== undefined && waiters.includes(pid))) return "blocked";
      if (now() < deadline) continue;
      if (seen.size === 0) this.#queuedPairs.add(pair);
      return running.length > 0 ? "blocked" : "queued";
    }
  }

  /** Work that goes on after the answer is followed to the end of the held transaction. */
  async #untilIdle(held: number): Promise<void> {
    const deadline = now() + patienceFor(0);
    const isBusy = (): boolean =>
      this.#sql
        .connections()
        .some(({ connection, running, inTransaction }) => connection === held && (running.length > 0 || inTransaction));
    do await sleep(LOOK_EVERY_MS);
    while (isBusy() && now() < deadline);
  }
}

/** A statement on its own commits with no COMMIT to show where it was held. */
function addImplicitCommit(events: SqlEvent[], last: SqlEvent, releasedAt: number): void {
  if (events.some((event) => event.transaction === last.transaction && (isControl(event) || event.at >= releasedAt)))
    return;
  events.push({ ...last, at: releasedAt, durationMs: 0, text: "COMMIT", params: [], command: "COMMIT", rows: null });
}

/** A second side that was queued may still have got in between the first's later statements. */
function didOverlap(holdEnd: HoldEnd, { job, onlyIfQueued }: StatementSchedule, interleaving: Interleaved[]): boolean {
  if (holdEnd === "not-reached") return false;
  if (holdEnd === "blocked" || (holdEnd === "ended" && job !== "second" && !onlyIfQueued)) return true;
  const sides = interleaving.map(({ side }) => side);
  const start = sides.indexOf("first");
  return sides.slice(start, sides.lastIndexOf("first")).includes("second");
}
