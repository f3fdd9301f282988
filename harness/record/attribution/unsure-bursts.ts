/** Late writes that timing alone gave to a step. A request that is sent alone shows whose job they really were. */
import type { HistoryEvent } from "../../model/events.ts";
import type { LateWrite } from "../../model/result.ts";
import type { TableChange } from "../../model/tables.ts";
import { groupBy } from "../../support/group.ts";
import { commitsTo, type Workload } from "./jobs.ts";
import type { PlayedStep, Transaction } from "./played-step.ts";

export interface UnsureBurst {
  commits: Transaction[];
  changes: TableChange[];
  events: HistoryEvent[];
  /** Its entry in the step's `lateWrites`. */
  lateWrite: LateWrite;
}

export interface UnsureStep {
  step: PlayedStep;
  /** What it changed without those bursts. */
  sureChanges: TableChange[];
  bursts: UnsureBurst[];
}

/** What each write request of a step does by itself. Nothing, if one of them has not been seen by itself. */
export type WorkloadsOf = (step: PlayedStep) => Workload[] | undefined;

/** A burst moves to the nearest earlier step that lacks just such a job, unless its own step may have made it. */
export function moveToTheirCauses(steps: PlayedStep[], unsure: UnsureStep[], workloadsOf: WorkloadsOf): void {
  for (const { step, sureChanges, bursts } of unsure) {
    const own = workloadsOf(step)?.flatMap(({ late }) => late.flat());
    if (!own) continue;
    const earlier = steps.slice(0, steps.indexOf(step));
    const staying: UnsureBurst[] = [];
    for (const burst of bursts) {
      const { tables } = burst.lateWrite;
      const mayBeOwn = tables.some((table) => own.includes(table));
      const cause = mayBeOwn ? undefined : earlier.findLast((other) => lacksJob(other, tables, workloadsOf(other)));
      if (cause) move(burst, step, cause);
      else staying.push(burst);
    }
    if (staying.length < bursts.length) step.changes = together([sureChanges, ...staying.map((one) => one.changes)]);
  }
}

function lacksJob({ commits }: PlayedStep, tables: string[], workloads: Workload[] = []): boolean {
  const late = workloads.flatMap((workload) => workload.late);
  const due = [...workloads.flatMap(({ prompt }) => prompt), ...late];
  const seen = commits.map((commit) => commit.tables);
  return tables.every((table) => commitsTo(table, late) > 0 && commitsTo(table, seen) < commitsTo(table, due));
}

function move({ commits, changes, events, lateWrite }: UnsureBurst, from: PlayedStep, to: PlayedStep): void {
  from.commits = from.commits.filter((commit) => !commits.includes(commit));
  from.events = from.events.filter((event) => !events.includes(event));
  from.lateWrites = from.lateWrites.filter((other) => other !== lateWrite);

  const lagMs = Math.round((commits.at(-1) as Transaction).at - to.endedAt);
  to.commits = [...to.commits, ...commits];
  to.events = [...to.events, ...events];
  to.lateWrites = [...to.lateWrites, { tables: lateWrite.tables, lagMs, certain: true }];
  to.changes = together([to.changes, changes]);
}

/** A row that two of them changed is listed once for each. */
function together(lists: TableChange[][]): TableChange[] {
  return [...groupBy(lists.flat(), ({ table }) => table).values()].map((changes) =>
    changes.reduce((sum, change) => ({
      table: sum.table,
      inserted: sum.inserted + change.inserted,
      updated: sum.updated + change.updated,
      deleted: sum.deleted + change.deleted,
      rows: [...sum.rows, ...change.rows],
    })),
  );
}
