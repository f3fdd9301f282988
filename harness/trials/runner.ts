/**
 * The one runner of trials, for a sweep, a crowd and a replay alike. Each request first has to pass its control. The
 * trials then go in rounds, so that every request has had the first of them before any has the last.
 */

import pg from "pg";
import type { StationCheck } from "../checks/stations/station-check.ts";
import type { Candidate } from "../findings/candidate.ts";
import type { TrialRecipe } from "../findings/repro/recipe.ts";
import type { JourneyRun } from "../journey/journey-run.ts";
import type { Gap } from "../model/result.ts";
import type { TrialReason } from "../model/trial-codes.ts";
import { type Controlled, type ControlResult, runControl } from "./control.ts";
import { withOnceFound } from "./offers/once.ts";
import { sayReason } from "./reasons.ts";
import type { Renewal, ReplayerOptions } from "./replayer.ts";
import { freshFormTokens, renewalsFor } from "./requests/renewals.ts";
import { untangle } from "./requests/untangle.ts";
import { bearsOn, tablesOfOwnJobs, type WriteRequest } from "./requests/write-request.ts";
import { runCase } from "./run-case.ts";
import { bringSecondActor, type SecondActor } from "./second-actor.ts";
import { type CaseRunner, type Report, ROUNDS, type Round, type Subject, type Trial, type TrialCase } from "./trial.ts";

const OUT_OF_TIME = "The budget ran out. Raise `--budget`.";
const MAKE_REPLAYABLE =
  "Give `app.reset` a command that empties the app's own state, list its folders in `app.state`, or list tables that never matter in `database.scratch`.";

export interface RunnerOptions {
  journeyRun: JourneyRun;
  trials: readonly Trial[];
  /** All of the journey's write requests, whether or not they are tried. */
  journey: readonly WriteRequest[];
  /** The checks that have not broken so far. */
  checks(): StationCheck[];
  isThorough: boolean;
  hasTime(): boolean;
  /** Told of each finding as soon as it has come back. */
  onFound?(candidate: Candidate): void;
  /** Set when a repro is replayed. */
  recipe?: TrialRecipe;
  /** Set when the second actor is there already, as in a crowd. */
  secondActor?: SecondActor;
}

/** One request's trials. */
export interface Tried {
  request: WriteRequest;
  reports: Report[];
  /** Why its trials say less than they should, and the fix. */
  obstacle?: string;
  /** Sent alone it writes nothing, so the writes in its time were another's. */
  isBystander?: boolean;
  /** The budget ran out before its last trial. */
  isCutShort?: boolean;
  subject?: Subject;
}

type Doubtful = Exclude<ControlResult, { status: "passed" }>;

/** Ends a trial between two of its cases. */
class OutOfTime extends Error {}

export class TrialRunner {
  readonly tried: Tried[] = [];
  readonly gaps: Gap[] = [];
  readonly #options: RunnerOptions;
  readonly #doubtful = new Map<Tried, { options: ReplayerOptions; control: Doubtful }>();
  /** The tables that a request's job wrote in the journey, and not when the request was sent again. */
  readonly #missingJobs = new Map<Tried, string[]>();

  constructor(options: RunnerOptions) {
    this.#options = options;
  }

  async run(requests: WriteRequest[]): Promise<void> {
    await this.begin(requests);
    await this.finish();
    this.conclude(this.tried);
  }

  /** Each request's control, and the first round. */
  async begin(requests: WriteRequest[]): Promise<void> {
    for (const request of requests) {
      const tried: Tried = { request, reports: [] };
      this.tried.push(tried);
      if (this.#hasTimeFor(tried, "All trials")) await this.#control(tried);
      await this.#round(tried, ROUNDS[0]);
    }
  }

  /** The other rounds. Requests that need a restart come before those that spoil later replays. */
  async finish(): Promise<void> {
    const [earlier, last] = [ROUNDS.slice(0, ROUNDS.indexOf("browser")), ROUNDS.slice(ROUNDS.indexOf("browser"))];
    for (const round of earlier.slice(1)) for (const tried of this.tried) await this.#round(tried, round);
    for (const [tried, { options, control }] of this.#doubtful) {
      if (this.#hasTimeFor(tried, "All trials")) await this.#controlWithRestarts(tried, options, control);
      for (const round of earlier) await this.#round(tried, round);
    }
    for (const round of last) for (const tried of this.tried) await this.#round(tried, round);
  }

  /** `all` are the requests that any copy of the app tried. */
  conclude(all: Tried[]): void {
    for (const tried of this.tried) this.#noteMissingJobs(tried, all);
    for (const table of new Set(this.tried.flatMap(({ subject }) => subject?.replayer.pace.strays ?? []))) {
      const why = "They landed after a rewind, later than the journey waits. Raise `settle.lateWriteMs`.";
      this.gaps.push({ what: `Late writes to ${table}`, why });
    }
  }

  async #control(tried: Tried): Promise<void> {
    const { journeyRun } = this.#options;
    journeyRun.rig.progress.say(`Sending the request of "${tried.request.step.title}" again`);
    // What one request of an app needs, the next is likely to need too.
    const wasNeeded = ({ renewal }: { renewal?: Renewal }): number =>
      Number(this.tried.some(({ subject }) => renewal && subject?.replayer.options.renewal?.of === renewal.of));
    const renewals = renewalsFor(journeyRun, tried.request);
    for (const { renewal } of renewals.toSorted((left, right) => wasNeeded(right) - wasNeeded(left))) {
      const { request, missing } = await untangle({ journeyRun, request: tried.request, renewal });
      if (missing.length > 0) this.#missingJobs.set(tried, missing);
      tried.isBystander = request === undefined;
      if (!request) break;
      tried.request = request;
      const options = { journeyRun, request, renewal };
      const control = await runControl(options, this.#checksFor(request)).catch(failedOnDatabaseError);
      if (control.status === "passed") {
        await this.#accept(tried, control);
        break;
      }
      const best = this.#doubtful.get(tried)?.control;
      if (!best || (best.status === "failed" && control.status !== "failed"))
        this.#doubtful.set(tried, { options, control });
    }
    if (tried.subject || tried.isBystander) this.#doubtful.delete(tried);
  }

  async #controlWithRestarts(tried: Tried, options: ReplayerOptions, first: Doubtful): Promise<void> {
    const { journeyRun, secondActor } = this.#options;
    const checks = this.#checksFor(tried.request);
    const mayRestart = journeyRun.rig.sandbox.ownsApp && !secondActor;
    // A restart empties any cache of sessions, and a form token that the app kept in memory has to be fetched anew.
    const renewal = freshFormTokens(journeyRun, tried.request);
    const restarted = mayRestart ? await runControl({ ...options, renewal, restarts: true }, checks) : undefined;
    let control = restarted?.status === "failed" ? first : (restarted ?? first);
    // Numbers that differ even after a restart are random, and the comparer has learned to look past them.
    const isRandom = restarted?.status === "drifted";
    if (first.status === control.status) control = restarted ? await runControl(options, checks) : first;

    if (control.status === "failed" || (control.status === "drifted" && !isRandom)) {
      tried.obstacle = `The step is not replayable. ${first.why} ${MAKE_REPLAYABLE}`;
      this.gaps.push({ what: `Trials of "${tried.request.step.title}"`, why: tried.obstacle, isNotReplayable: true });
      return;
    }
    if (control.status === "job-never-ran") this.#missingJobs.set(tried, tablesOfOwnJobs(tried.request));
    await this.#accept(tried, control);
  }

  async #accept(tried: Tried, { replayer: controlled, once, setAside }: Controlled): Promise<void> {
    const { isThorough, recipe, journey } = this.#options;
    // A crowd's request came from no page of the journey.
    const replayer = this.#options.secondActor ? controlled : await withOnceFound(controlled, once);
    if (!this.#options.secondActor && !replayer.options.restarts) replayer.rateLimit.watch(replayer.probe);
    tried.request = replayer.request;
    const { request, reports } = tried;
    let second: SecondActor | string | undefined = this.#options.secondActor;
    const secondActor = async (): Promise<SecondActor | string> => {
      second ??= await bringSecondActor(replayer);
      return second;
    };
    const asTried = (other: WriteRequest): WriteRequest => {
      const known = this.tried.find((one) => one.request.exchange === other.exchange)?.subject;
      return known ? { ...known.request, workload: known.replayer.pace.workload } : other;
    };
    tried.subject = { request, replayer, once, journey, isThorough, recipe, reports, secondActor, asTried };
    for (const { check } of setAside) {
      const why = "It does not hold after the rewound request alone, so it cannot judge them.";
      this.gaps.push({ what: `"${check.name}" in the trials of "${request.step.title}"`, why });
    }
  }

  async #round(tried: Tried, round: Round): Promise<void> {
    const { journeyRun, trials } = this.#options;
    const { subject } = tried;
    if (!subject) return;
    for (const trial of trials.filter((one) => one.round === round)) {
      const applies = trial.applies(subject);
      if (typeof applies === "object") this.gaps.push(applies);
      const name = `The ${trial.name} trial`;
      if (applies !== true || !this.#hasTimeFor(tried, name)) continue;
      journeyRun.rig.progress.say(`${name} of "${subject.request.step.title}"`);
      await journeyRun.resumeAt(subject.request.step);
      const run = this.#caseRunner(tried, subject, trial);
      try {
        await trial.play(subject, run);
      } catch (error) {
        if (error instanceof OutOfTime) continue;
        // The database may not take a lock or a fault: for want of rights, say.
        if (!(error instanceof pg.DatabaseError)) throw error;
        run.untried(name, "not-set-up", error.message);
      }
    }
  }

  #caseRunner(tried: Tried, subject: Subject, trial: Trial): CaseRunner<TrialCase> {
    const note = ({ attempt: _attempt, ...report }: Report): void => {
      const { candidate } = report;
      if (candidate && !tried.reports.some((one) => one.candidate === candidate)) this.#options.onFound?.(candidate);
      tried.reports.push(report);
    };
    const unverified = (what: string, reason: TrialReason, detail?: string): Report => {
      return { kind: trial.kind, what, verdict: "unverified", reason, outcome: sayReason(reason, detail) };
    };
    let cases = 0;
    const run = async (played: TrialCase): Promise<Report> => {
      if (cases++ > 0 && !this.#hasTimeFor(tried, `The rest of the ${trial.name} trial`)) throw new OutOfTime();
      const report = await runCase({ subject, trial, played, note });
      if (!played.isMoot?.()) note(report);
      return report;
    };
    return Object.assign(run, {
      untried: (what: string, reason: TrialReason, detail?: string) => note(unverified(what, reason, detail)),
      held: (what: string, reason: TrialReason) => note({ ...unverified(what, reason), verdict: "held" }),
      gap: (gap: Gap) => void this.gaps.push(gap),
    });
  }

  /** Without its job, a case that held has seen only a part of what the request does. */
  #noteMissingJobs(tried: Tried, all: Tried[]): void {
    const ofOthers = all.flatMap(({ request, subject }) => {
      if (!subject || subject === tried.subject) return [];
      const isOfSameStep = request.step.title === tried.request.step.title;
      return isOfSameStep ? request.tables : subject.replayer.pace.workload.late.flat();
    });
    const missing = new Set(this.#missingJobs.get(tried)?.filter((table) => !ofOthers.includes(table)));
    if (missing.size === 0) return;
    tried.obstacle ??= `After a rewind, its job did not write ${[...missing].join(", ")}. Its queue may remember the job outside Postgres.`;
    const unjudged = { verdict: "unverified", reason: "job-never-ran", outcome: sayReason("job-never-ran") } as const;
    tried.reports = tried.reports.map((one) =>
      one.verdict === "held" ? { ...one, ...unjudged, measured: undefined } : one,
    );
  }

  #checksFor(request: WriteRequest): StationCheck[] {
    return this.#options.checks().filter((check) => bearsOn(check, request));
  }

  #hasTimeFor(tried: Tried, what: string): boolean {
    if (this.#options.hasTime()) return true;
    const { title } = tried.request.step;
    this.gaps.push({ what: `${what} of "${title}"`, why: OUT_OF_TIME, cutStep: title });
    tried.isCutShort = true;
    if (tried.reports.length === 0) tried.obstacle = OUT_OF_TIME;
    return false;
  }
}

/** The database may refuse a renewal's own write. */
function failedOnDatabaseError(error: unknown): ControlResult {
  if (!(error instanceof pg.DatabaseError)) throw error;
  return { status: "failed", why: error.message };
}
