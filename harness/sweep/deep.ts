/** The deep pass: the trials of every request that writes to a chosen station, riskiest first, and the stations' crowds. */

import { type Ranked, whyNoCrowd } from "../checks/stations/rank.ts";
import type { Registered } from "../checks/stations/registry.ts";
import type { Scoreboard } from "../checks/stations/scoreboard.ts";
import type { Candidate } from "../findings/candidate.ts";
import { headlineOf } from "../findings/harm.ts";
import type { JourneyRun, RecordedStep } from "../journey/journey-run.ts";
import { now } from "../model/clock.ts";
import type { Gap, StationResult } from "../model/result.ts";
import { isOnRoute } from "../model/route.ts";
import type { RunTime } from "../model/time-spent.ts";
import type { Workload } from "../record/attribution/jobs.ts";
import type { PlayedStep } from "../record/attribution/played-step.ts";
import { groupBy } from "../support/group.ts";
import { count } from "../support/text/words.ts";
import { kindOf, type WriteRequest, writeRequestsOf } from "../trials/requests/write-request.ts";
import { cameOutWrong, candidatesOf, onePerWindow, type TrialFacts, trialFactsAt } from "../trials/results.ts";
import type { Tried } from "../trials/runner.ts";
import { Crowds } from "./crowds.ts";
import { Lanes } from "./lanes.ts";
import type { Plan } from "./options.ts";
import { noteTried, withoutShared } from "./shared-requests.ts";
import { isMeantToBeTried, unjudgedIn } from "./unjudged.ts";

export interface DeepFacts extends TrialFacts {
  crowd?: StationResult["crowd"];
}

export class DeepPass {
  readonly crowds: Crowds;
  /** One for each writing step that was meant to be tried, and of which nothing was judged. */
  readonly doubts: string[] = [];
  readonly time: Pick<RunTime, "deep"> & { foundAfterMs: Record<string, number> } = { foundAfterMs: {} };
  readonly #journeyRun: JourneyRun;
  readonly #board: Scoreboard;
  readonly #plan: Plan;
  readonly #lanes: Lanes;
  readonly #gaps: Gap[] = [];
  readonly #announced = new Set<string>();
  #chosen: Registered[] = [];
  #requests: WriteRequest[] = [];

  /** `journeyRuns` has one for each copy of the app. The crowds come to the first. */
  constructor(journeyRuns: [JourneyRun, ...JourneyRun[]], board: Scoreboard, plan: Plan) {
    const [journeyRun] = journeyRuns;
    this.#journeyRun = journeyRun;
    this.#board = board;
    this.#plan = plan;
    this.crowds = new Crowds(journeyRun, board, plan);
    this.#lanes = new Lanes(journeyRuns, {
      checks: () => board.checks.filter((check) => !board.isBroken(check)),
      isThorough: plan.depth === "all",
      hasTime: plan.hasTime,
      onFound: (candidate) => this.#announce(candidate),
    });
  }

  /** `chosen` are in order of risk. */
  async run(chosen: Ranked[], ranking: Ranked[]): Promise<void> {
    if (chosen.length === 0) return;
    const { rig } = this.#journeyRun;
    this.#chosen = chosen.map(({ station }) => station);
    const spentBefore = rig.timesheet.read();
    const requests = rig.state.canRewind ? await writeRequestsOf(this.#journeyRun) : [];
    this.#requests = requests;
    if (!rig.state.canRewind)
      this.#gaps.push({ what: "Trials", why: "They need a rewind, which a shared database does not allow." });

    await this.#lanes.run(requests, this.#choose(requests), async () => {
      for (const ranked of chosen) await this.crowds.run(ranked, requests, whyNoCrowd(ranked, ranking, this.#plan));
    });
    this.time.deep = rig.timesheet.read(spentBefore);

    noteTried(this.#tried, this.#journeyRun.runOptions.journey, this.#plan);
    if (rig.state.canRewind) this.#noteUnjudged(chosen, requests);
    for (const { request, reports } of this.#tried) {
      for (const { check, outcome } of reports.flatMap(({ symptom }) => symptom?.broken ?? []))
        this.#board.noteBreak(check, outcome, request.step.title);
    }
    const started = this.#tried.filter(({ reports }) => reports.length > 0);
    const trials = started.flatMap(({ reports }) => reports).length;
    if (trials > 0) rig.progress.done(`Ran ${count(trials, "trial")} on ${count(started.length, "request")}`);
  }

  /** What the trials showed each of a step's requests to write by itself, if they did for all of them. */
  workloadsOf(step: PlayedStep): Workload[] | undefined {
    const tried = this.#requests.filter((one) => one.step === step).map((one) => this.#lanes.triedOf(one));
    const writing = tried.filter((one) => !one?.isBystander).map((one) => one?.request);
    if (writing.some((request) => !request || request.isEntangled)) return undefined;
    return writing.flatMap((request) => request?.workload ?? []);
  }

  get gaps(): Gap[] {
    return [...this.#gaps, ...this.crowds.gaps, ...this.#lanes.gaps];
  }

  get candidates(): Candidate[] {
    return [...this.crowds.candidates, ...this.#ofTrials];
  }

  confirmCrowds(): Promise<void> {
    return this.crowds.confirm(this.#ofTrials);
  }

  isChosen(station: Registered): boolean {
    return this.#chosen.includes(station);
  }

  /** Nothing when no deep work was done there, unless another station's trials broke something of its own. */
  factsAt(station: Registered): DeepFacts | undefined {
    if (!this.isChosen(station) && !cameOutWrong(station, this.#tried)) return undefined;
    const facts = trialFactsAt(station, this.#tried);
    const { crowd, properties = [] } = this.crowds.factsAt(station) ?? {};
    return crowd || facts.trials.length > 0
      ? { ...facts, crowd, properties: [...properties, ...facts.properties] }
      : undefined;
  }

  sentWrongValuesTo(route: string): boolean {
    const tried = this.#lanes.tried.filter(({ request }) => isOnRoute(request.route, route));
    return tried.some(({ reports }) =>
      reports.some(({ kind, verdict }) => kind === "wrong-values" && verdict !== "unverified"),
    );
  }

  /** The tables whose writes were made to fail. */
  get failedTables(): Set<string> {
    return new Set(this.#tried.flatMap(({ reports }) => reports.flatMap(({ failedTable }) => failedTable ?? [])));
  }

  /** The journey's requests, and the crowds'. */
  get #tried(): Tried[] {
    return [...this.#lanes.tried, ...this.crowds.raced];
  }

  get #ofTrials(): Candidate[] {
    return onePerWindow([
      ...this.#lanes.tried.flatMap(candidatesOf),
      ...this.crowds.raced.flatMap(({ candidates }) => candidates),
    ]);
  }

  #announce({ finding }: Candidate): void {
    const { rig, steps } = this.#journeyRun;
    const { foundAfterMs } = this.time;
    if (this.#plan.dismissed.has(finding.fingerprint)) return;
    if (finding.class !== "confirmed" && finding.class !== "suspected") return;
    const line = `✗ Found (${finding.class}): ${headlineOf(finding)}`;
    if (this.#announced.has(line)) return;
    this.#announced.add(line);
    foundAfterMs[finding.fingerprint] = Math.round(now() - (steps.at(-1) as RecordedStep).endedAt);
    rig.progress.done(line);
  }

  /** Those of the chosen stations: `once` steps first, then those with high stakes, each by their riskiest station. */
  #choose(requests: WriteRequest[]): WriteRequest[] {
    const rankOf = ({ stations }: WriteRequest): number => this.#chosen.findIndex((one) => stations.includes(one));
    const isOnce = ({ step }: WriteRequest): number => Number(step.options.once === true);
    const isHighStakes = ({ stations }: WriteRequest): number =>
      Number(stations.some(({ stakes }) => stakes === "high"));
    const wanted = requests.filter((request) => rankOf(request) >= 0 && isMeantToBeTried(request.step, this.#plan));
    const distinct = this.#plan.depth === "all" ? wanted : this.#oneOfEachKind(wanted);
    const { own, gaps } = withoutShared(distinct, this.#journeyRun.runOptions.journey, this.#plan);
    this.#gaps.push(...gaps);
    return own.toSorted(
      (left, right) =>
        isOnce(right) - isOnce(left) || isHighStakes(right) - isHighStakes(left) || rankOf(left) - rankOf(right),
    );
  }

  #oneOfEachKind(requests: WriteRequest[]): WriteRequest[] {
    return [...groupBy(requests, kindOf).values()].map(([first, ...twins]) => {
      const what = `Trials of ${count(twins.length, "more request")} to ${first?.route}`;
      if (twins.length > 0)
        this.#gaps.push({ what, why: `"${first?.step.title}" stands for them. --depth all tries each.` });
      return first as WriteRequest;
    });
  }

  #noteUnjudged(chosen: Ranked[], all: WriteRequest[]): void {
    const requests = all.filter((request) => !this.#lanes.triedOf(request)?.isBystander);
    const tried = this.#lanes.tried.filter(({ isBystander }) => !isBystander);
    const { doubts, gaps } = unjudgedIn({ journeyRun: this.#journeyRun, plan: this.#plan, chosen, requests, tried });
    this.doubts.push(...doubts);
    this.#gaps.push(...gaps);
  }
}
