/** A write request is one request of the journey that wrote, with the state just before it. Nothing ever changes one. */
import type { Registered } from "../../checks/stations/registry.ts";
import type { StationCheck } from "../../checks/stations/station-check.ts";
import type { JourneyRun, RecordedStep } from "../../journey/journey-run.ts";
import type { SavedState } from "../../journey/rig/app-state.ts";
import { isWriteRequest, namesIn, withoutOwnNames } from "../../model/route.ts";
import type { TableChange } from "../../model/tables.ts";
import { wasInFlight, workersWritesIn } from "../../record/attribution/causes.ts";
import { promptOf, type Work, workOf } from "../../record/attribution/work.ts";
import type { Exchange } from "../../record/http/exchange.ts";

export const ROWS_PER_TRIAL = 2_000;

type Writes = { tables: string[] };

export interface WriteRequest extends Readonly<Work> {
  readonly step: RecordedStep;
  readonly exchange: Exchange;
  /** The same in every run, and for every actor. */
  readonly route: string;
  readonly before: SavedState;
  /** What it wrote before it answered. */
  readonly prompt: TableChange[];
  readonly stations: Registered[];
  /** Timing cannot tell its writes from those of another request or of a job, so it has to be sent alone to see. */
  readonly isEntangled: boolean;
  /** Set when it is `once` although its step is not marked. */
  readonly unmarked?: Unmarked;
}

/** Why a request with no `once` mark must not come again. */
export interface Unmarked {
  because: "control-left" | "webhook" | "idempotency-key";
  /** False when it only looks like a webhook. */
  isCertain: boolean;
  /** It names one of the actor's rows, so it is no form for making any number of things. */
  namesRow?: boolean;
  /** What the sender wrote in it. */
  typed: string[];
  /** The tables whose rows the app adds up. */
  summed?: string[];
}

/** Whether a repeat must add nothing: the step is marked, or the request itself shows it. */
export function isOnce({ step, unmarked }: WriteRequest): boolean {
  return step.options.once === true || unmarked !== undefined;
}

export async function writeRequestsOf(journeyRun: JourneyRun): Promise<WriteRequest[]> {
  const { rig } = journeyRun;
  const requests: WriteRequest[] = [];
  const ownNames = new Set<string>();
  for (const step of journeyRun.steps) {
    const made = step.changes.flatMap(({ rows }) =>
      rows.flatMap(({ before, after }) => (after && !before ? [after] : [])),
    );
    for (const name of made.flatMap(namesIn)) ownNames.add(name);
    const sends = writingSends(step, journeyRun);
    for (const [index, { exchange, before }] of sends.entries()) {
      const { event } = exchange;
      const nextAt = sends[index + 1]?.exchange.event.at ?? Number.POSITIVE_INFINITY;
      // Clocks differ a little, which only the step's first request can be allowed for.
      const hasBegun = (at: number): boolean => at > event.at || (index === 0 && wasInFlight(event, at));
      const own = step.commits.filter(({ at }) => hasBegun(at) && (at < nextAt || wasInFlight(event, at, 0)));
      const prompt = promptOf(event, own, step.events);
      const work = workOf(event, own, step.events, rig.scratch);
      const others = sends.map((send) => send.exchange).filter((other) => other !== exchange);
      if (work.tables.length === 0 || !before) continue;
      const matters = ({ tables }: Writes): boolean =>
        tables.some((table) => work.tables.includes(table) || !rig.scratch.has(table));
      const isEntangled =
        sharesItsStep(step.commits.filter(matters), exchange, others) ||
        sharesJobs(journeyRun.steps, step, exchange, work, matters);
      const changes = await rig.state.changes({
        from: journeyRun.start.checkpoint.journal,
        transactions: prompt.map(({ transaction }) => transaction),
        rowLimit: ROWS_PER_TRIAL,
      });
      // A page may save a row just as it found it.
      const didNothing = work.workload.late.length === 0 && changes.every(({ table }) => rig.scratch.has(table));
      if (didNothing && !isWriteRequest(event)) continue;
      requests.push({
        step,
        exchange,
        route: withoutOwnNames(event.route, ownNames),
        before,
        prompt: changes,
        ...work,
        stations: rig.registry.touchedBy(work.tables, [event]),
        isEntangled,
      });
    }
  }
  return requests;
}

/** What was written after its answer, but for what the app wrote while it served the step's next page, such as an avatar. */
export function tablesOfOwnJobs({ step, exchange, workload }: WriteRequest): string[] {
  const isWorkersWrite = workersWritesIn(step.events);
  const isPages = (commit: RecordedStep["commits"][number]): boolean =>
    !isWorkersWrite(commit) &&
    step.calls.some(({ event }) => !event.background && !event.asset && wasInFlight(event, commit.at, 0));
  const after = step.commits.filter(({ at }) => at > exchange.event.at && !wasInFlight(exchange.event, at));
  const isOnlyPages = (table: string): boolean => {
    const writes = after.filter(({ tables }) => tables.includes(table));
    return writes.length > 0 && writes.every(isPages);
  };
  return [...new Set(workload.late.flat())].filter((table) => !isOnlyPages(table));
}

/** The checks of its stations judge its trials. So does a learned limit on its rows, which belongs to their parent's station. */
export function bearsOn({ station, check }: StationCheck, { stations, tables }: WriteRequest): boolean {
  const reading = check.kind === "learned" ? check.cases[0].reading : undefined;
  if (reading?.kind === "limit" && tables.includes(reading.partsTable?.name ?? "")) return true;
  return check.kind !== "corpus" && stations.includes(station);
}

/** A clock does not click twice. Settling a round again would be the rig's doing, unless the step says it must be safe. */
export function mayBeRepeated(request: WriteRequest): boolean {
  return request.step.options.by !== "world" || isOnce(request);
}

/**
 * Requests of one kind run the same code, so trying one stands for the others. A `once` step stands for itself, and
 * so does one of the world's, since a webhook's one route serves every kind of news.
 */
export function kindOf({ route, prompt, promptTables, step }: WriteRequest): string {
  const writes = prompt
    .filter(({ table }) => promptTables.includes(table))
    .map(({ table, inserted, updated, deleted }) => [table, inserted > 0, updated > 0, deleted > 0]);
  return JSON.stringify([route, step.options.once || step.options.by === "world" ? step.title : null, writes.sort()]);
}

/** A step's write requests or, where it has none, a read that wrote, such as a link in a mail. */
function writingSends(step: RecordedStep, { rig }: JourneyRun): RecordedStep["sends"] {
  const sends = step.sends.filter(({ exchange: { event } }) => !event.background && event.status !== null);
  const writes = sends.filter(({ exchange }) => isWriteRequest(exchange.event));
  if (writes.length > 0) return writes;
  const wrote = ({ event }: Exchange): boolean =>
    step.commits.some(({ at, tables }) => wasInFlight(event, at) && !tables.every((table) => rig.scratch.has(table)));
  const read = sends.find(({ exchange }) => wrote(exchange));
  return read ? [{ ...read, before: step.before }] : [];
}

/** Another write request was in flight at one of its writes, or may have queued the step's late ones. */
function sharesItsStep(commits: RecordedStep["commits"], { event }: Exchange, others: Exchange[]): boolean {
  const isInOthersFlight = (at: number): boolean => others.some((other) => wasInFlight(other.event, at, 0));
  return commits.some(({ at }) =>
    wasInFlight(event, at) ? isInOthersFlight(at) : others.length > 0 && at > event.at && !isInOthersFlight(at),
  );
}

/**
 * A journey does not wait for a queue that gives no sign of life, so one step's job may run during the next. Only writes
 * that matter count: a session that is touched once the answer is out is no job.
 */
function sharesJobs(
  steps: RecordedStep[],
  step: RecordedStep,
  { event }: Exchange,
  { tables }: Work,
  matters: (writes: Writes) => boolean,
): boolean {
  const index = steps.indexOf(step);
  const doubtfulTables = (some: RecordedStep[]): string[] =>
    some.flatMap(({ lateWrites }) => lateWrites.filter(matters).flatMap((late) => (late.certain ? [] : late.tables)));
  const startsWithAJob = steps
    .slice(0, index)
    .some(({ commits }) => commits.filter(matters).some(({ at }) => at > event.at));
  const mayHaveAnothersJob = doubtfulTables([step]).length > 0;
  const mayLackItsJob =
    doubtfulTables(steps.slice(index + 1, index + 2)).length > 0 ||
    doubtfulTables(steps.slice(index + 2)).some((table) => tables.includes(table));
  return startsWithAJob || mayHaveAnothersJob || mayLackItsJob;
}
