/**
 * Deals the requests out among the copies of the app, like cards, and runs each copy's trials beside the others'. With
 * one copy there is one lane. What comes of them is in the order of the deal, however many lanes there are.
 */
import type { JourneyRun } from "../journey/journey-run.ts";
import type { Gap } from "../model/result.ts";
import { TRIALS } from "../trials/kinds/index.ts";
import { type WriteRequest, writeRequestsOf } from "../trials/requests/write-request.ts";
import { type RunnerOptions, TrialRunner, type Tried } from "../trials/runner.ts";

type LaneOptions = Omit<RunnerOptions, "journeyRun" | "journey" | "trials">;

interface Lane {
  runner: TrialRunner;
  /** The journey's write requests, as this copy was sent them. */
  journey: WriteRequest[];
  hand: WriteRequest[];
}

export class Lanes {
  readonly #journeyRuns: JourneyRun[];
  readonly #options: LaneOptions;
  readonly #lanes: Lane[] = [];
  /** For each request of the first copy's that was dealt: the lane that took it, and its place in that hand. */
  readonly #deal = new Map<WriteRequest, { lane: Lane; place: number }>();
  #hasFailed = false;

  constructor(journeyRuns: JourneyRun[], options: LaneOptions) {
    this.#journeyRuns = journeyRuns;
    this.#options = { ...options, hasTime: () => !this.#hasFailed && options.hasTime() };
  }

  get tried(): Tried[] {
    return [...this.#deal.keys()].flatMap((request) => this.triedOf(request) ?? []);
  }

  get gaps(): Gap[] {
    return this.#lanes.flatMap(({ runner }) => runner.gaps);
  }

  triedOf(request: WriteRequest): Tried | undefined {
    const dealt = this.#deal.get(request);
    return dealt?.lane.runner.tried[dealt.place];
  }

  /** `chosen` are some of `all`, which are the first copy's. That copy does `afterFirstRound` too. */
  async run(all: WriteRequest[], chosen: WriteRequest[], afterFirstRound: () => Promise<void>): Promise<void> {
    for (const [index, journeyRun] of this.#journeyRuns.entries()) {
      const journey = index === 0 ? all : await writeRequestsOf(journeyRun);
      const runner = new TrialRunner({ ...this.#options, journeyRun, journey, trials: TRIALS });
      this.#lanes.push({ runner, journey, hand: [] });
    }
    const first = this.#lanes[0] as Lane;
    for (const [turn, request] of chosen.entries()) {
      const next = this.#lanes[turn % this.#lanes.length] as Lane;
      // The journey may have gone another way on this copy.
      const theirs = onSameRoute(request, next.journey)[onSameRoute(request, all).indexOf(request)];
      const lane = theirs ? next : first;
      this.#deal.set(request, { lane, place: lane.hand.push(theirs ?? request) - 1 });
    }
    await this.#onEach(async (lane) => {
      await lane.runner.begin(lane.hand);
      if (lane === first) await afterFirstRound();
      await lane.runner.finish();
      if (lane === first && this.#lanes.length > 1)
        this.#journeyRuns[0]?.rig.progress.say("Waiting for the trials on the other copies of the app");
    });
    for (const { runner } of this.#lanes) runner.conclude(this.tried);
  }

  /** When one lane fails, the others stop at their next trial, and only then is its error thrown. */
  async #onEach(work: (lane: Lane) => Promise<void>): Promise<void> {
    const errors: unknown[] = [];
    const fail = (error: unknown): void => {
      this.#hasFailed = true;
      errors.push(error);
    };
    await Promise.all(this.#lanes.map((lane) => work(lane).catch(fail)));
    if (errors.length > 0) throw errors[0];
  }
}

function onSameRoute({ step, route }: WriteRequest, journey: WriteRequest[]): WriteRequest[] {
  return journey.filter((other) => other.step.title === step.title && other.route === route);
}
