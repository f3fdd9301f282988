/**
 * Waits for the jobs of what a replayer has sent. Where their writes can be counted, the wait ends with the last of them.
 * Otherwise it lasts until the app has been silent for longer than those jobs ever were.
 */
import type { Rig } from "../../journey/rig/rig.ts";
import { now } from "../../model/clock.ts";
import type { HistoryEvent } from "../../model/events.ts";
import { isWriteRequest } from "../../model/route.ts";
import { allJobsRan, type Commits, jobsAreDone, tellingTables, type Workload } from "../../record/attribution/jobs.ts";
import { JOB_QUIET_MS, type Pace, quietMsAfter } from "./pace.ts";

export interface JobWaitOptions {
  rig: Rig;
  pace(): Pace;
  /** What the requests on a route usually write. Empty where that is not known. */
  workloadsAt(route: string): Workload[];
  /** Those of the latest attempt. */
  commits(): Promise<Commits>;
}

export class JobWait {
  /** All the jobs that are due have been seen to commit, so their long silences need not be sat out. */
  isWorkedOff = false;
  /** Those of the attempt that is being played. */
  events: HistoryEvent[] = [];
  readonly #options: JobWaitOptions;

  constructor(options: JobWaitOptions) {
    this.#options = options;
  }

  /** Waits until the jobs have written what they usually do, or `isMoot`. */
  async awaitDue(isMoot: () => boolean | Promise<boolean>): Promise<void> {
    const { rig } = this.#options;
    const { workload, strays, tailMs } = this.#options.pace();
    const isOwn = workload.late.length > 0;
    const workloads = isOwn ? [workload] : (this.#sent() ?? []);
    if (workloads.every(({ late }) => late.length === 0)) return;
    // A pair meets in a state where only one of its requests was seen, so the other's job may not be due at all.
    const giveUpAt = isOwn ? Number.POSITIVE_INFINITY : now() + 2 * tailMs;
    const isOver = async (): Promise<boolean> => {
      const commits = await this.#options.commits();
      const [areDone, moot] = [workloads.every((one) => jobsAreDone(one, commits)), await isMoot()];
      const areCounted = tellingTables(workload).length > 0 && strays.length === 0;
      this.isWorkedOff = areDone && areCounted && (!moot || commits.length === 0);
      const isPairDone = !isOwn && (allJobsRan(workloads, commits) || now() > giveUpAt);
      return areDone || isPairDone || moot || !rig.sandbox.appIsRunning();
    };
    await rig.quiet.awaitJob(isOver, tailMs);
  }

  settle(timeoutMs: number): Promise<unknown> {
    const quietMs = this.isWorkedOff ? JOB_QUIET_MS : quietMsAfter([this.#options.pace()]);
    return this.#options.rig.quiet.settle(quietMs, timeoutMs, {
      afterMs: JOB_QUIET_MS,
      isDone: () => this.#haveAllRun(),
    });
  }

  async #haveAllRun(): Promise<boolean> {
    const { workload, strays } = this.#options.pace();
    const sent = this.#sent();
    if (!sent || strays.length > 0) return false;
    const commits = await this.#options.commits();
    // Of two alike requests one may have done nothing, and then the tables that only they write tell.
    const areCounted = tellingTables(workload).length > 0 && jobsAreDone(workload, commits);
    return allJobsRan(areCounted ? sent.slice(0, 1) : sent, commits);
  }

  /** Nothing when a request is not known, since it may have any job. One that the app turned away has none. */
  #sent(): Workload[] | undefined {
    const sent = this.events.flatMap((event) => (event.kind === "request" && isWriteRequest(event) ? event : []));
    const taken = sent.filter(({ status }) => status === null || status < 400 || status >= 500);
    const workloads = taken.map(({ route }) => this.#options.workloadsAt(route));
    return sent.length > 0 && workloads.every(({ length }) => length > 0) ? workloads.flat() : undefined;
  }
}
