import type { Observers } from "../../record/observers.ts";
import { LockScheduler } from "./lock-scheduler.ts";
import { ProxyScheduler } from "./proxy-scheduler.ts";
import type { Scheduler, SchedulerOptions } from "./scheduler.ts";

/** The proxy's scheduler where the app's SQL has been seen, and the lock's elsewhere. Either runs any schedule. */
export function chooseScheduler(observers: Pick<Observers, "sql" | "sources">, options: SchedulerOptions): Scheduler {
  const isSeen = observers.sources().some(({ name, observed }) => name === "sql" && observed);
  return observers.sql && isSeen ? new ProxyScheduler(observers.sql, options) : new LockScheduler(options);
}
