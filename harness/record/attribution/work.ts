/** What one request sets off: the tables that it and its jobs write, and how long the jobs take. */
import type { HistoryEvent, RequestEvent } from "../../model/events.ts";
import { wasInFlight, workersWritesIn } from "./causes.ts";
import type { Workload } from "./jobs.ts";
import type { Transaction } from "./played-step.ts";
import type { ScratchTables } from "./scratch.ts";

export interface Work {
  /** The tables that it wrote before it answered, in order. */
  promptTables: string[];
  /** Those, and the ones that its jobs wrote afterwards. */
  tables: string[];
  workload: Workload;
  /** How long after its answer the last of its writes came. */
  tailMs: number;
  /** The longest that its jobs gave no sign of life before they were done. */
  silenceMs: number;
}

/** The transactions that a request made itself. A worker may get to its job before the answer is out. */
export function promptOf(request: RequestEvent, commits: Transaction[], events: HistoryEvent[]): Transaction[] {
  const isWorkersWrite = workersWritesIn(events);
  return commits.filter((commit) => wasInFlight(request, commit.at) && !isWorkersWrite(commit));
}

/** `commits` are all that the request caused, in order. */
export function workOf(
  request: RequestEvent,
  commits: Transaction[],
  events: HistoryEvent[],
  scratch: ScratchTables,
): Work {
  const tables = scratch.without(tablesOf(commits));
  const prompt = promptOf(request, commits, events);
  const late = commits.filter(
    (commit) => !prompt.includes(commit) && commit.tables.some((table) => tables.includes(table)),
  );
  const answeredAt = request.at + request.durationMs;
  const doneAt = late.at(-1)?.at ?? answeredAt;
  return {
    promptTables: tablesOf(prompt).filter((table) => tables.includes(table)),
    tables,
    workload: { prompt: writesTo(tables, prompt), late: writesTo(tables, late) },
    tailMs: Math.max(late.length > 0 ? 1 : 0, doneAt - answeredAt),
    silenceMs: longestSilence(events, commits, answeredAt, doneAt),
  };
}

function writesTo(tables: string[], commits: Transaction[]): string[][] {
  return commits
    .map((commit) => commit.tables.filter((table) => tables.includes(table)))
    .filter((some) => some.length > 0);
}

function longestSilence(events: HistoryEvent[], commits: Transaction[], from: number, to: number): number {
  const work = events.flatMap((event) =>
    (event.kind === "sql" || event.kind === "outbound") && !event.background ? [event] : [],
  );
  const signs = [...work, ...commits.map(({ at }) => ({ at, durationMs: 0 }))].filter(({ at }) => at <= to);
  let heardUntil = from;
  let longest = 0;
  for (const { at, durationMs } of signs.sort((left, right) => left.at - right.at)) {
    longest = Math.max(longest, at - heardUntil);
    heardUntil = Math.max(heardUntil, at + durationMs);
  }
  return longest;
}

function tablesOf(commits: Transaction[]): string[] {
  return [...new Set(commits.flatMap(({ tables }) => tables))];
}
