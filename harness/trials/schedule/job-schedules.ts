/** Schedules for a request and a job. They are run like any other, and need the SQL to be seen. */
import { now } from "../../model/clock.ts";
import type { StatementSchedule } from "../../model/schedule.ts";
import { committingStatements, isCommit, pointBefore } from "../../record/sql/hold-point.ts";
import type { SqlControl } from "../../record/sql/sql-control.ts";
import { tablesWrittenBy } from "../../record/sql/statement-facts.ts";
import { poll } from "../../support/process/poll.ts";
import { schedulesFor, withoutBackground } from "./hold-points.ts";
import { patienceFor } from "./lock-scheduler.ts";
import { ofRequest } from "./proxy-scheduler.ts";
import type { Send, Solo } from "./scheduler.ts";
import { digestOf, isSentBy, keyOf } from "./sides.ts";

const QUIET_MS = 100;

/**
 * Holds each COMMIT of a request while the job that it sets off runs. Run with `untilJobIsQuiet` as the second side.
 * A job that is enqueued in the same transaction, or after it, does not start, and the run did not overlap.
 */
export function jobBeforeCommit(request: Solo, job: Solo): StatementSchedule[] {
  const { statements } = ofRequest(request);
  const shapes = { first: digestOf(statements), second: digestOf(withoutBackground(job).statements) };
  const secondMs = Math.ceil(job.durationMs);
  return committingStatements(statements)
    .filter(isCommit)
    .map((commit) => {
      const within = statements.filter(({ transaction }) => transaction === commit.transaction);
      const [table = ""] = within.flatMap(({ text }) => tablesWrittenBy(text));
      const hold = pointBefore(commit, statements);
      return { by: "statement", hold, table, shapes, secondMs, lateMs: 0, job: "second" };
    });
}

/** Holds a job while a later request passes. The first side to run is the request that sets the job off. */
export function requestDuringJob(job: Solo, request: Solo): StatementSchedule[] {
  return schedulesFor(withoutBackground(job), ofRequest(request))
    .filter(({ onlyIfQueued }) => !onlyIfQueued)
    .map((schedule) => ({ ...schedule, lateMs: patienceFor(job.durationMs), job: "first" }));
}

/** A second side that sends nothing. It ends when the job has started and then sent nothing new for a while. */
export function untilJobIsQuiet(sql: SqlControl, schedule: StatementSchedule, signal: AbortSignal): Send<void> {
  return async () => {
    const seen = new Set<string>();
    let lastNewsAt = Infinity;
    const stop = sql.listen((event) => {
      if (!isSentBy("second", schedule, event) || seen.has(keyOf(event))) return;
      seen.add(keyOf(event));
      lastNewsAt = now();
    });
    const timeoutMs = patienceFor(schedule.secondMs);
    await poll(() => now() > lastNewsAt + QUIET_MS, { timeoutMs, everyMs: 5, signal }).finally(stop);
  };
}
