import type { HistoryEvent, RequestEvent } from "../../model/events.ts";
import type { Finding } from "../../model/result.ts";

const MAX_EVENTS = 200;

/**
 * Sorts a race's events into its two sides. The second request is sent once the first is held, so until both are let
 * go, time tells them apart. After that a statement goes with the side that last used its connection.
 */
export function interleave(
  events: HistoryEvent[],
  second: RequestEvent,
  releasedAt: number,
): NonNullable<Finding["interleaving"]> {
  const owners = new Map<number, "first" | "second">();
  return events
    .filter(
      (event) =>
        event.kind === "request" || event.kind === "outbound" || (event.kind === "sql" && event.process === "app"),
    )
    .toSorted((left, right) => left.at - right.at)
    .slice(0, MAX_EVENTS)
    .map((event) => {
      const byTime = event.at < second.at ? "first" : "second";
      if (event.kind !== "sql")
        return { side: event.traceId && event.traceId !== second.traceId ? "first" : byTime, event };
      if (event.at < releasedAt) owners.set(event.connection, byTime);
      return { side: owners.get(event.connection) ?? "first", event };
    });
}
