/** A smell is not a finding. It raises a station's risk, and is listed. */
import type { SqlEvent } from "../../model/events.ts";
import type { Smell } from "../../model/result.ts";
import { isServerError, isWriteRequest } from "../../model/route.ts";
import { groupBy, uniqueBy } from "../../support/group.ts";
import { oneLine } from "../../support/text/escape.ts";
import { clip, count } from "../../support/text/words.ts";
import { wasInFlight } from "./causes.ts";
import { Intervals } from "./intervals.ts";
import type { PlayedStep } from "./played-step.ts";

const REPEATS_THAT_SMELL = 10;
const SLOW_QUERY_MS = 250;
const MAX_OF_A_KIND = 3;
const TRANSACTION_CONTROL = /^\s*(begin|commit|rollback|savepoint|release|start|set)\b/i;

export function smellsOf(step: PlayedStep): Smell[] {
  const statements = step.events.filter((event): event is SqlEvent => event.kind === "sql" && !event.background);
  const details: Partial<Record<Smell["kind"], string[]>> = {
    "repeated-query": repeatedQueries(step, statements),
    "slow-query": statements
      .filter(({ durationMs }) => durationMs >= SLOW_QUERY_MS)
      .map(({ durationMs, text }) => `${Math.round(durationMs)} ms: ${brief(text)}`),
    "sql-error": step.events.flatMap((event) =>
      (event.kind === "sql" || event.kind === "log") && event.error ? [event.error.message] : [],
    ),
    "split-transaction": splitTransactions(step),
    "late-write": step.lateWrites.map(({ tables, lagMs }) => `${tables.join(", ")} written ${lagMs} ms after the step`),
    "console-error": step.events.flatMap((event) =>
      event.kind === "browser" && event.level === "error" && event.type !== "blocked" ? [brief(event.text)] : [],
    ),
    "server-error": step.calls
      .filter(({ event }) => isServerError(event))
      .map(({ event }) => `${event.route} answered ${event.status}${event.error ? " with an error" : ""}`),
    "stuck-spinner": step.seen.busy ? ["the page still showed a spinner once the app was quiet"] : [],
    "never-quiet": step.stuck ? [`still waiting for ${step.stuck}`] : [],
  };
  return Object.entries(details).flatMap(([kind, all]) =>
    uniqueBy(all, String)
      .slice(0, MAX_OF_A_KIND)
      .map((detail) => ({ kind: kind as Smell["kind"], detail })),
  );
}

/** One statement run over and over for one request, or by one worker. */
function repeatedQueries(step: PlayedStep, statements: SqlEvent[]): string[] {
  const requests = new Intervals(
    step.calls.map(({ event }, value) => ({ from: event.at, to: event.at + event.durationMs, value })),
  );
  const queries = statements.filter(({ text }) => !TRANSACTION_CONTROL.test(text));
  const groups = groupBy(
    queries,
    ({ at, process, text }) => `${requests.at(at)} ${process} ${text.replace(/\d+|'[^']*'/g, "?")}`,
  );
  const repeated = [...groups.values()].filter(({ length }) => length >= REPEATS_THAT_SMELL);
  return uniqueBy(repeated, (alike) => alike[0]?.text).map(
    (alike) => `${count(alike.length, "time")}: ${brief(alike[0]?.text ?? "")}`,
  );
}

function splitTransactions(step: PlayedStep): string[] {
  const writes = uniqueBy(
    step.calls.filter(({ event }) => isWriteRequest(event)),
    ({ event }) => event.route,
  );
  return writes.flatMap(({ event }) => {
    const commits = step.commits.filter(({ at }) => wasInFlight(event, at));
    return commits.length > 1 ? [`${event.route} wrote in ${commits.length} separate transactions`] : [];
  });
}

function brief(text: string): string {
  return clip(oneLine(text), 120);
}
