import type { HistoryEvent } from "../../model/events.ts";
import { signatureOf } from "./noise.ts";

const MAX_EVENTS_PER_STEP = 2_000;

/** Folds background events, and runs of alike statements, into one each. Past the limit, only failures are kept. */
export function foldEvents(events: HistoryEvent[]): { events: HistoryEvent[]; leftOut: number } {
  const kept: HistoryEvent[] = [];
  const background = new Map<string, HistoryEvent>();
  let leftOut = 0;
  for (const event of events) {
    const signature = signatureOf(event);
    const previous = kept.at(-1);
    const twin = event.background
      ? background.get(signature)
      : previous && repeats(event, previous)
        ? previous
        : undefined;
    if (twin) {
      twin.repeats = (twin.repeats ?? 1) + 1;
    } else if (kept.length < MAX_EVENTS_PER_STEP || (isFailure(event) && kept.length < MAX_EVENTS_PER_STEP * 2)) {
      const copy = { ...event };
      kept.push(copy);
      if (event.background) background.set(signature, copy);
    } else {
      leftOut++;
    }
  }
  return { events: kept, leftOut };
}

/**
 * Whether folding `event` into the one before it hides no order. Statements must be of one connection, and of one
 * transaction unless they are a loop of queries, where each is a transaction of its own.
 */
function repeats(event: HistoryEvent, previous: HistoryEvent): boolean {
  if (event.kind === "request" || event.kind !== previous.kind || previous.background) return false;
  if (signatureOf(event) !== signatureOf(previous) || event.traceId !== previous.traceId) return false;
  if (event.kind !== "sql" || previous.kind !== "sql") return true;
  const isQuery = event.command === "SELECT";
  return event.connection === previous.connection && (event.transaction === previous.transaction || isQuery);
}

function isFailure(event: HistoryEvent): boolean {
  return event.kind === "exit" || ("error" in event && event.error !== undefined);
}
