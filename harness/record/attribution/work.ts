/** What one request sets off: the tables that it and its jobs write, and how long the jobs take. */
import type { HistoryEvent, RequestEvent } from "../../model/events.ts";
import { tablesThatMatter } from "../../trials/effects/effect.ts";
import type { Workload } from "../../trials/effects/jobs.ts";
import { wasInFlight, wroteRows } from "./causes.ts";
import type { Transaction } from "./played-step.ts";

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

/** `commits` are all that the request caused, in order, and `prompt` those of them that it made itself. */
export function workOf(
  request: RequestEvent,
  commits: Transaction[],
  prompt: Transaction[],
  events: HistoryEvent[],
): Work {
  const tables = tablesThatMatter(tablesOf(commits));
  const late = commits.filter((commit) => !isPrompt(commit, request, events));
  const answeredAt = request.at + request.durationMs;
  const doneAt = commits.at(-1)?.at ?? answeredAt;
  return {
    promptTables: tablesOf(prompt).filter((table) => tables.includes(table)),
    tables,
    workload: { prompt: writesTo(tables, prompt), late: writesTo(tables, late) },
    tailMs: Math.max(late.length > 0 ? 1 : 0, doneAt - answeredAt),
    silenceMs: longestSilence(events, commits, answeredAt, doneAt),
  };
}

/** The request's own write. A worker may get to its job before the answer is out, and will not be as quick next time. */
export function isPrompt({ at }: Transaction, request: RequestEvent, events: HistoryEvent[]): boolean {
  if (!wasInFlight(request, at)) return false;
  const writers = events.flatMap((event) =>
    event.kind === "sql" && wroteRows(event) && wasInFlight(event, at) ? [event.process] : [],
  );
  return writers.length === 0 || writers.includes("app");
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
