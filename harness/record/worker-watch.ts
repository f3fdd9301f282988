/** A worker that polls has not seen a click's job until it next asks the database, however long that takes. */
import type { HistoryEvent } from "../model/events.ts";

export class WorkerWatch {
  readonly #lastAskedAt: Map<string, number>;
  /** Those that are woken by a notification, or have turned out not to poll this database. */
  readonly #excused = new Set<string>();

  constructor(workers: string[]) {
    this.#lastAskedAt = new Map(workers.map((worker) => [worker, 0]));
  }

  notice(event: HistoryEvent): void {
    if (event.kind !== "sql" || event.process === "app") return;
    if (event.command === "LISTEN") this.excuse(event.process);
    this.#lastAskedAt.set(event.process, event.at);
  }

  excuse(worker: string): void {
    this.#excused.add(worker);
  }

  /** The workers that have not used the database since `moment`. */
  behind(moment: number): string[] {
    return [...this.#lastAskedAt]
      .filter(([worker, at]) => at < moment && !this.#excused.has(worker))
      .map(([worker]) => worker);
  }
}
