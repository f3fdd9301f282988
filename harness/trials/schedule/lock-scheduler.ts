/** Where the SQL is not seen, both requests are stopped at their write to one table, by a lock on it. */
import type { Schedule } from "../../model/schedule.ts";
import { forceOverlap } from "../../stores/postgres/faults/overlap.ts";
import type { HoldEnd, Overlap, Scheduler, SchedulerOptions, Send, Solo } from "./scheduler.ts";

const MIN_PATIENCE_MS = 500;

/** How long to wait for something that took `aloneMs` when nothing else was going on. */
export function patienceFor(aloneMs: number): number {
  return Math.max(MIN_PATIENCE_MS, Math.ceil(aloneMs * 3));
}

/** What the two read is not known, so the gap may lie before any write of the first. */
export function lockSchedules(first: Solo, second: Solo): Schedule[] {
  const patienceMs = patienceFor(Math.max(first.durationMs, second.durationMs));
  const shared = first.written.filter((table) => second.written.includes(table));
  return [...new Set([...shared, ...first.written])].map((table) => ({ by: "lock", table, patienceMs }));
}

export class LockScheduler implements Scheduler {
  readonly #options: SchedulerOptions;

  constructor(options: SchedulerOptions) {
    this.#options = options;
  }

  holdPoints(first: Solo, second: Solo): Schedule[] {
    return lockSchedules(first, second);
  }

  async run<First, Second>(
    schedule: Schedule,
    first: Send<First>,
    second: Send<Second>,
  ): Promise<Overlap<First, Second>> {
    const { pool, shapes, signal } = this.#options;
    const table = shapes().get(schedule.table);
    if (!table) {
      return { answers: [await first(), await second()], overlapped: false, holdEnd: "not-reached", interleaving: [] };
    }
    const patienceMs = schedule.by === "lock" ? schedule.patienceMs : patienceFor(schedule.secondMs);
    const overlap = await forceOverlap<First | Second>([first, second], { pool, table, patienceMs, signal });
    const [ofFirst, ofSecond = "absent"] = overlap.arrivals;
    const ends = { waiting: "blocked", answered: "ended", absent: "queued" } as const;
    const holdEnd: HoldEnd = ofFirst === "waiting" ? ends[ofSecond] : "not-reached";
    const overlapped = holdEnd === "blocked" || holdEnd === "ended";
    return { answers: overlap.answers as [First, Second], overlapped, holdEnd, interleaving: [] };
  }
}
