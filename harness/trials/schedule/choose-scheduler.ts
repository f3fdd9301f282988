import type { Rig } from "../../journey/rig/rig.ts";
import type { Observers } from "../../record/observers.ts";
import { LockScheduler } from "./lock-scheduler.ts";
import { ProxyScheduler } from "./proxy-scheduler.ts";
import type { Scheduler, SchedulerOptions } from "./scheduler.ts";

/** The proxy's scheduler where the app's SQL has been seen, and the lock's elsewhere. Either runs any schedule. */
export function chooseScheduler(observers: Pick<Observers, "sql" | "sources">, options: SchedulerOptions): Scheduler {
  const isSeen = observers.sources().some(({ name, observed }) => name === "sql" && observed);
  return observers.sql && isSeen ? new ProxyScheduler(observers.sql, options) : new LockScheduler(options);
}

const schedulers = new WeakMap<Rig, Scheduler>();

/** One for a run, since it remembers which pairs queue. */
export function schedulerOf(rig: Rig): Scheduler {
  const options = { pool: rig.sandbox.pool, shapes: () => rig.state.shapes(), signal: rig.signal };
  const scheduler = schedulers.get(rig) ?? chooseScheduler(rig.observers, options);
  schedulers.set(rig, scheduler);
  return scheduler;
}
