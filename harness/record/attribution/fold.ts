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
    const continuesRun =
      event.kind !== "request" && previous?.kind === event.kind && signatureOf(previous) === signature;
    const twin = event.background ? background.get(signature) : continuesRun ? previous : undefined;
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

function isFailure(event: HistoryEvent): boolean {
  return event.kind === "exit" || ("error" in event && event.error !== undefined);
}
