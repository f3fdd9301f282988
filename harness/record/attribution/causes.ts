/**
 * Which step caused a write or an event. A write made while one of a step's requests was in flight is that step's.
 * Any other is traced back through its spans or through the rows that it touches, and is uncertain when neither tells.
 */
import type { HistoryEvent, SqlEvent } from "../../model/events.ts";
import { isWriteRequest } from "../../model/route.ts";
import { groupBy } from "../../support/group.ts";
import { mayWrite, tablesWrittenBy } from "../sql/statement-facts.ts";
import { type Interval, Intervals } from "./intervals.ts";
import type { PlayedStep, Transaction } from "./played-step.ts";

/** Clocks of different processes agree to about this. */
const SLACK_MS = 3;
/** Work that follows other work this closely carries it on. */
const CARRIES_ON_MS = 120;

/** A statement is taken to be behind a write to its table that is this close, even if the clocks have drifted. */
const NEAR_MS = 25;

type Write = Pick<Transaction, "at" | "tables">;

export interface Cause {
  step: PlayedStep;
  certain: boolean;
}

export class Causes {
  readonly #steps: PlayedStep[];
  readonly #traces = new Map<string, PlayedStep>();
  readonly #flights: Intervals<PlayedStep>;
  readonly #tracedSpans: Intervals<PlayedStep>;
  readonly #isWorkersWrite: (write: Write) => boolean;
  readonly #windows: Intervals<PlayedStep>;
  readonly #statements: SqlEvent[];
  /** The steps that put a job into a Redis queue. */
  readonly #queuers: Set<PlayedStep | undefined>;
  readonly #inBursts = new Map<HistoryEvent, PlayedStep>();
  #bursts = new Intervals<PlayedStep>([]);

  constructor(steps: PlayedStep[], events: HistoryEvent[]) {
    this.#steps = steps;
    this.#statements = events.filter((event) => event.kind === "sql");
    for (const step of steps) {
      for (const { event } of step.calls) if (event.traceId && !event.background) this.#traces.set(event.traceId, step);
    }
    this.#flights = new Intervals(steps.flatMap(flightsOf));
    this.#tracedSpans = new Intervals(
      events.flatMap((event) => {
        const step = event.kind === "span" ? this.#traces.get(event.traceId) : undefined;
        return step && event.kind === "span" ? [during(event, step)] : [];
      }),
    );
    this.#isWorkersWrite = workersWritesIn(events);
    this.#windows = new Intervals(
      steps.map((step, index) => ({ from: index ? step.startedAt : 0, to: Infinity, value: step })),
    );
    this.#queuers = new Set(events.filter(({ kind }) => kind === "job").map(({ at }) => this.#windows.at(at)));
  }

  /** The step that had a request in flight when a transaction first wrote, unless a worker made that write. */
  promptStep(write: Write): PlayedStep | undefined {
    return this.#isWorkersWrite(write) ? undefined : this.#flights.at(write.at);
  }

  /**
   * The cause of a burst of writes outside any request. `links` are the steps whose rows it touches, in order, and
   * `rewritten` is the latest of them whose own row it changes.
   */
  ofBurst(burst: Transaction[], links: PlayedStep[], lateWriteMs: number, rewritten?: PlayedStep): Cause | undefined {
    const first = burst[0] as Transaction;
    const { at } = first;
    const traced = burst.map((commit) => this.#tracedSpans.at(commit.at)).find(Boolean);
    if (traced) return { step: traced, certain: true };

    const acted = this.#steps.filter((step) => step.startedAt <= at && hasActed(step));
    const [latest, previous] = [acted.at(-1), acted.at(-2)];
    if (!latest) {
      const step = this.#windows.at(at);
      return step && { step, certain: false };
    }
    const carriesOn = flightsOf(latest).some(({ from, to }) => at >= from && at <= to + CARRIES_ON_MS);
    const isRecent = (step: PlayedStep | undefined): boolean => step !== undefined && at - step.endedAt <= lateWriteMs;
    // No row leads from a job in Redis to its step, and a step does not end while its job can be seen to run.
    if (this.#queuers.has(latest) && (at <= latest.endedAt || isRecent(latest)))
      return { step: latest, certain: at <= latest.endedAt || !(this.#queuers.has(previous) && isRecent(previous)) };
    const linked = links.at(-1);
    // Two steps in a row may write one row, and a queue may still be working for the earlier one.
    if (linked === latest) return { step: latest, certain: carriesOn || !isRecent(links.at(-2)) };
    // A worker finds its job in a row and marks it done, however long ago that row was written.
    if (rewritten && this.#isWorkersWrite(first)) return { step: rewritten, certain: false };
    if (linked && isRecent(linked) && !carriesOn && (linked === previous || at <= latest.endedAt)) {
      return { step: linked, certain: false };
    }
    return { step: latest, certain: at <= latest.endedAt && !isRecent(previous) };
  }

  /** Lets the events around these bursts follow them to their steps. */
  learnBursts(bursts: { commits: Transaction[]; step: PlayedStep }[]): void {
    this.#bursts = new Intervals(bursts.map(({ commits, step }) => around(commits, step)));
    // A job's failed statement belongs with its writes, however long it took to get there.
    for (const job of jobsIn(this.#statements)) {
      const placed = job.filter(wroteRows).flatMap(({ at, durationMs, transaction }) => {
        const step = this.#bursts.at(at) ?? this.#bursts.at(at + durationMs);
        return step ? [{ at, step, transaction }] : [];
      });
      const stepOf = new Map(placed.map(({ transaction, step }) => [transaction, step]));
      for (const event of job) {
        const nearest = event.error && (placed.findLast(({ at }) => at <= event.at) ?? placed[0]);
        const step = stepOf.get(event.transaction) ?? nearest?.step;
        if (step) this.#inBursts.set(event, step);
      }
    }
  }

  /** The step that is known to have caused an event. */
  ofEvent(event: HistoryEvent): PlayedStep | undefined {
    const traced = event.traceId === undefined ? undefined : this.#traces.get(event.traceId);
    if (traced || event.kind === "span") return traced;
    const prompt = isWorkers(event) ? undefined : this.#flights.at(event.at);
    return prompt ?? this.#tracedSpans.at(event.at) ?? this.#inBursts.get(event) ?? this.#bursts.at(event.at);
  }

  /** Those of a step's events that it has only because of this burst. */
  eventsOf(burst: Transaction[], events: HistoryEvent[]): HistoryEvent[] {
    const { from, to } = around(burst, true);
    const isRequests = (event: HistoryEvent): boolean => !isWorkers(event) && this.#flights.at(event.at) !== undefined;
    return events.filter(
      (event) => event.kind !== "browser" && event.at >= from && event.at <= to && !isRequests(event),
    );
  }

  /** The step that had last begun. */
  stepAt(at: number): PlayedStep | undefined {
    return this.#windows.at(at);
  }
}

/** What the app wrote for a step while none of its requests was in flight. */
export function lateCommitsOf({ commits, calls }: PlayedStep): Transaction[] {
  return commits.filter(({ at, direct }) => !direct && !calls.some(({ event }) => wasInFlight(event, at)));
}

/**
 * Tells whether a write was a worker's: one was writing then, and the app was not. A worker that is woken by its job may
 * write within a millisecond of the app, so it is enough that only a worker was writing those tables.
 */
export function workersWritesIn(events: HistoryEvent[]): (write: Write) => boolean {
  const statements = events.filter((event) => event.kind === "sql");
  const byWorkers = [...groupBy(statements.filter(isWorkers), ({ transaction }) => transaction).values()];
  const workerTransactions = new Intervals(byWorkers.filter((all) => all.some(wroteRows)).map(extentOf));
  // A SELECT may write too, through a function or a WITH.
  const byApp = statements.filter((event) => !isWorkers(event) && (wroteRows(event) || mayWrite(event.text)));
  const appWrites = new Intervals(byApp.map((event) => during(event, true)));
  const [workerWrote, appWrote] = [writersOf(statements.filter(isWorkers).filter(wroteRows)), writersOf(byApp)];
  return (write) =>
    (workerTransactions.at(write.at) !== undefined && appWrites.at(write.at) === undefined) ||
    (workerWrote(write) && !appWrote(write));
}

/** Tells whether one of the statements named a table of a write, at about its time. One that names none may write any. */
function writersOf(statements: SqlEvent[]): (write: Write) => boolean {
  const named = statements.flatMap(({ at, durationMs, text }) => {
    const tables = tablesWrittenBy(text);
    return (tables.length > 0 ? tables : [""]).map((value) => ({
      from: at - NEAR_MS,
      to: at + durationMs + NEAR_MS,
      value,
    }));
  });
  const byTable = new Map([...groupBy(named, ({ value }) => value)].map(([table, all]) => [table, new Intervals(all)]));
  return ({ at, tables }) => [...tables, ""].some((table) => byTable.get(table)?.at(at) !== undefined);
}

/** Statements that one connection ran in one transaction, or without a pause. */
function jobsIn(statements: SqlEvent[]): SqlEvent[][] {
  const jobs: SqlEvent[][] = [];
  for (const own of groupBy(statements, ({ process, connection }) => `${process} ${connection}`).values()) {
    for (const [index, event] of own.entries()) {
      const last = own[index - 1];
      const carriesOn =
        last && (last.transaction === event.transaction || event.at - last.at - last.durationMs <= CARRIES_ON_MS);
      if (carriesOn) jobs.at(-1)?.push(event);
      else jobs.push([event]);
    }
  }
  return jobs;
}

/** Splits transactions, in order of time, wherever they pause or a new step begins. */
export function burstsOf(commits: Transaction[], causes: Causes): Transaction[][] {
  const bursts: Transaction[][] = [];
  for (const commit of commits) {
    const last = bursts.at(-1)?.at(-1);
    const carriesOn =
      last && commit.at - last.at <= CARRIES_ON_MS && causes.stepAt(last.at) === causes.stepAt(commit.at);
    if (carriesOn) bursts.at(-1)?.push(commit);
    else bursts.push([commit]);
  }
  return bursts;
}

interface Timed {
  at: number;
  durationMs: number;
}

function during<T>({ at, durationMs }: Timed, value: T): Interval<T> {
  return { from: at - SLACK_MS, to: at + durationMs + SLACK_MS, value };
}

function around<T>(burst: Transaction[], value: T): Interval<T> {
  const [first, last] = [burst[0], burst.at(-1)] as [Transaction, Transaction];
  return { from: first.at - CARRIES_ON_MS / 4, to: last.at + CARRIES_ON_MS / 4, value };
}

function extentOf(statements: SqlEvent[]): Interval<true> {
  const [first, last] = [statements[0], statements.at(-1)] as [SqlEvent, SqlEvent];
  return during({ at: first.at, durationMs: last.at + last.durationMs - first.at }, true);
}

export function wasInFlight(request: Timed, at: number, slackMs: number = SLACK_MS): boolean {
  return request.at - slackMs <= at && at <= request.at + request.durationMs + slackMs;
}

function flightsOf(step: PlayedStep): Interval<PlayedStep>[] {
  const requests = step.calls
    .filter(({ event }) => !event.background && !event.asset)
    .map(({ event }) => during(event, step));
  const queries = step.queries
    .filter(({ writes }) => writes)
    .map(({ at, endedAt }) => during({ at, durationMs: endedAt - at }, step));
  // The world may act by any means, such as a script that it runs.
  const action =
    step.options.by === "world" ? [{ from: step.startedAt, to: step.actedAt + SLACK_MS, value: step }] : [];
  return [...requests, ...queries, ...action];
}

/** It may have set something off. A click with no request behind it may have gone over a WebSocket. */
function hasActed(step: PlayedStep): boolean {
  const requests = step.calls.map(({ event }) => event).filter(({ background }) => !background);
  return step.commits.length > 0 || requests.some(isWriteRequest) || (step.gestured && requests.length === 0);
}

function isWorkers(event: HistoryEvent): boolean {
  return (event.kind === "sql" || event.kind === "log") && event.process !== "app" && event.process !== "postgres";
}

export function wroteRows(event: HistoryEvent): boolean {
  return event.kind === "sql" && Boolean(event.rows) && /^(INSERT|UPDATE|DELETE|MERGE|COPY)$/.test(event.command ?? "");
}
