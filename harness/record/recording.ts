/** Events are kept only while somebody is recording, so a long run holds no more than its phases need. */
import { type HistoryEvent, type Recorder, SPEC_PROCESS } from "../model/events.ts";

const MAX_EVENTS = 300_000;

export interface Recording {
  readonly events: HistoryEvent[];
  /** When each event past the limit began. */
  readonly leftOutAt: number[];
  stop(): void;
}

export class EventStream {
  readonly #listeners = new Set<Recorder>();

  readonly record: Recorder = (event) => {
    for (const listener of this.#listeners) listener(event);
  };

  /** Returns the way to stop listening. */
  listen(listener: Recorder): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  startRecording(): Recording {
    const events: HistoryEvent[] = [];
    const leftOutAt: number[] = [];
    const stop = this.listen((event) => {
      if (event.kind === "sql" && event.process === SPEC_PROCESS) return;
      const isBulk = (event.kind === "sql" || event.kind === "log" || event.kind === "span") && !event.error;
      if (isBulk && events.length >= MAX_EVENTS) leftOutAt.push(event.at);
      else events.push(event);
    });
    return { events, leftOutAt, stop };
  }
}
