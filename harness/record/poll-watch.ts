/** A statement that finds nothing at a steady beat is looking for work. What a step puts into its tables is seen at its next beat. */
import type { HistoryEvent } from "../model/events.ts";
import { periodOf } from "./attribution/noise.ts";
import { factsOf } from "./sql/statement-facts.ts";

const MAX_STATEMENTS = 500;
const BEATS_KEPT = 8;
/** A worker's slots ask together. */
const SAME_BEAT_MS = 10;

export interface Poll {
  tables: string[];
  periodMs: number;
  /** When it last began. */
  askedAt(): number;
}

export class PollWatch {
  readonly #seen = new Map<string, { beats: number[]; askedAt: number }>();

  notice(event: HistoryEvent): void {
    if (event.kind !== "sql" || event.rows === null) return;
    const seen = this.#seen.get(event.text);
    if (!seen) {
      if (event.rows > 0) return;
      if (this.#seen.size >= MAX_STATEMENTS) this.#forgetOneOff();
      this.#seen.set(event.text, { beats: [event.at], askedAt: event.at });
      return;
    }
    if (event.rows === 0 && event.at - seen.askedAt > SAME_BEAT_MS)
      seen.beats = [...seen.beats, event.at].slice(-BEATS_KEPT);
    seen.askedAt = event.at;
  }

  /** Those that have kept their beat up to `moment`. */
  liveAt(moment: number): Poll[] {
    return [...this.#seen].flatMap(([text, seen]) => {
      const periodMs = periodOf(seen.beats);
      if (periodMs === undefined || moment - seen.askedAt > 2 * periodMs) return [];
      return [{ tables: factsOf(text).reads, periodMs, askedAt: () => seen.askedAt }];
    });
  }

  #forgetOneOff(): void {
    const [text = ""] =
      [...this.#seen].find(([, { beats }]) => beats.length === 1) ?? this.#seen.entries().next().value ?? [];
    this.#seen.delete(text);
  }
}
