/** Ties each transaction to the requests that may have made it, by time alone. */
import type { RequestEvent } from "../../model/events.ts";
import type { Commit } from "../../stores/postgres/journal/journal.ts";
import type { Write } from "./rows/state.ts";

/** The database's clock is only measured against the history's. */
const CLOCK_SLACK_MS = 3;

/** `requests` are those that write, oldest first. A transaction that none was open for goes to the last before it. */
export function writesOf(commits: Commit[], requests: RequestEvent[]): Write[] {
  return commits.map(({ at, tables, direct }) => {
    const earlier = requests.filter((request) => request.at <= at + CLOCK_SLACK_MS);
    const open = earlier.filter((request) => at <= request.at + request.durationMs + CLOCK_SLACK_MS);
    const last = earlier.at(-1);
    if (open.length > 0) return { tables, direct, routes: [...new Set(open.map(({ route }) => route))], lagMs: null };
    return { tables, direct, routes: last ? [last.route] : [], lagMs: last ? at - last.at - last.durationMs : null };
  });
}
