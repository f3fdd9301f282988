/**
 * Says where a run's time goes. Activities overlap, as when the app answers a click of the browser's, so each moment
 * is counted once, for the first of `ACTIVITIES` that is under way. A moment with none is Gauntlet's own work.
 */
import { now } from "../model/clock.ts";
import { ACTIVITIES, type Activity, type TimeSpent } from "../model/time-spent.ts";

export class Timesheet {
  readonly #spent: TimeSpent = { startUp: 0, restarts: 0, rewinds: 0, app: 0, waits: 0, browser: 0, gauntlet: 0 };
  readonly #underWay = new Map<Activity, number>();
  readonly #begun = new Map<Activity, number>();
  readonly #clock: () => number;
  #countedUntil: number;

  constructor(clock: () => number = now) {
    this.#clock = clock;
    this.#countedUntil = clock();
  }

  /** Gives the function that ends it. */
  begin(activity: Activity): () => void {
    this.#begun.set(activity, this.timesBegun(activity) + 1);
    this.#change(activity, 1);
    let isOver = false;
    return () => {
      if (!isOver) this.#change(activity, -1);
      isOver = true;
    };
  }

  async during<T>(activity: Activity, work: () => Promise<T>): Promise<T> {
    const end = this.begin(activity);
    try {
      return await work();
    } finally {
      end();
    }
  }

  timesBegun(activity: Activity): number {
    return this.#begun.get(activity) ?? 0;
  }

  /** In whole milliseconds, since the start or since an earlier reading. */
  read(since?: TimeSpent): TimeSpent {
    this.#count();
    const reading = { ...this.#spent };
    for (const activity of ACTIVITIES) reading[activity] = Math.round(reading[activity]) - (since?.[activity] ?? 0);
    return reading;
  }

  #change(activity: Activity, by: number): void {
    this.#count();
    this.#underWay.set(activity, (this.#underWay.get(activity) ?? 0) + by);
  }

  #count(): void {
    const activity = ACTIVITIES.find((one) => (this.#underWay.get(one) ?? 0) > 0) ?? "gauntlet";
    const moment = this.#clock();
    this.#spent[activity] += moment - this.#countedUntil;
    this.#countedUntil = moment;
  }
}
