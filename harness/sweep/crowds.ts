/** The crowds of one deep pass: each station's run, the races between its members, and what they come to. */
import type { Ranked } from "../checks/stations/rank.ts";
import type { Registered } from "../checks/stations/registry.ts";
import type { Scoreboard } from "../checks/stations/scoreboard.ts";
import { type Candidate, ofTheRig } from "../findings/candidate.ts";
import type { JourneyRun, RecordedStep } from "../journey/journey-run.ts";
import type { CheckResult, Gap, StationResult } from "../model/result.ts";
import type { Action } from "../project/station.ts";
import { count } from "../support/text/words.ts";
import { Crowd } from "../trials/crowd/crowd.ts";
import { Leads } from "../trials/crowd/leads.ts";
import type { Performed } from "../trials/crowd/perform.ts";
import type { Meeting, RacedMove } from "../trials/crowd/rivalry.ts";
import { crowdRigFaults, idempotenceResults, sideDoors } from "../trials/crowd/verdicts.ts";
import type { WriteRequest } from "../trials/requests/write-request.ts";
import type { Plan } from "./options.ts";
import { plantWhereHeld } from "./surface.ts";

interface CrowdFacts {
  crowd: StationResult["crowd"];
  properties: CheckResult[];
}

export class Crowds {
  readonly gaps: Gap[] = [];
  readonly sideDoors: Gap[] = [];
  readonly routes = new Set<string>();
  readonly raced: RacedMove[] = [];
  readonly #journeyRun: JourneyRun;
  readonly #board: Scoreboard;
  readonly #plan: Plan;
  readonly #rigFaults: Candidate[] = [];
  readonly #facts = new Map<Registered, CrowdFacts>();
  readonly #leads = new Leads();
  readonly #racedActions = new Set<Action | undefined>();
  readonly #racedExclusively = new Set<Action | undefined>();

  constructor(journeyRun: JourneyRun, board: Scoreboard, plan: Plan) {
    this.#journeyRun = journeyRun;
    this.#board = board;
    this.#plan = plan;
  }

  get candidates(): Candidate[] {
    return [...this.#leads.candidates, ...this.#rigFaults];
  }

  factsAt(station: Registered): CrowdFacts | undefined {
    return this.#facts.get(station);
  }

  /** What the trials have confirmed already needs no second proof. */
  async confirm(ofTrials: Candidate[]): Promise<void> {
    this.gaps.push(...(await this.#leads.confirm(this.#board, ofTrials)));
  }

  /** `whyNot` leaves the station without its crowd, and says so. */
  async run({ station, steps }: Ranked, requests: WriteRequest[], whyNot: string | undefined): Promise<void> {
    const journeyRun = this.#journeyRun;
    if (!station.definition) return;
    const { deep } = station.definition;
    const what = `A crowd at ${station.name}`;
    const why = whyNot ?? (this.#plan.hasTime() ? undefined : "The budget ran out.");
    if (!deep || why) {
      this.gaps.push({ what, why: deep && why ? why : "The station has no `deep` actions." });
      return;
    }
    const step = journeyRun.steps.find(({ title }) => title === deep.after) ?? (steps.at(-1) as RecordedStep);
    const crowd = new Crowd({ journeyRun, station: { ...station, deep }, step, board: this.#board, requests });
    journeyRun.rig.progress.say(`${what}, after "${step.title}"`);
    const performed = await crowd.run(this.#plan.hasTime, async (browserSession, { outcomes }) => {
      for (const [check, outcome] of outcomes) this.#board.noteDeep(check, outcome);
      const unmeasured = [...outcomes].filter(([check]) => !this.#board.plantingOf(check)?.caught);
      await plantWhereHeld(browserSession, this.#board, new Map(unmeasured));
    });
    if (!performed) {
      this.gaps.push({
        what,
        why: `With no rewind, a new actor had to play the journey up to "${step.title}", and could not.`,
      });
      return;
    }
    this.#note(station, crowd, performed);
    await this.#leads.follow(crowd, performed);
    if (journeyRun.rig.state.canRewind) await this.#raceMembers(crowd);
  }

  /** An action that several crowds share is raced once as it comes, and once where only one of the two can have it. */
  async #raceMembers(crowd: Crowd): Promise<void> {
    const isWanted = ({ action, isExclusive }: Meeting): boolean => {
      const raced = isExclusive ? this.#racedExclusively : this.#racedActions;
      const shared = crowd.station.deep.actions[action];
      if (raced.has(shared)) return false;
      raced.add(shared);
      return true;
    };
    this.raced.push(...(await crowd.race({ isWanted, hasTime: this.#plan.hasTime })));
  }

  #note(station: Registered, crowd: Crowd, { crowdRun }: Performed): void {
    const { rig, steps } = this.#journeyRun;
    const { movesMade, tallies, actors } = crowdRun;
    const actions = Object.fromEntries(
      Object.keys(crowd.station.deep.actions).map((name) => [name, tallies.get(name)?.calls ?? 0]),
    );
    this.#facts.set(station, { crowd: { actors, actions }, properties: idempotenceResults(crowd, crowdRun) });
    for (const finding of crowdRigFaults(crowd, crowdRun)) this.#rigFaults.push(ofTheRig(finding, this.#plan.seed));

    const journeyRoutes = new Set(steps.flatMap(({ calls }) => calls.map(({ event }) => event.route)));
    this.sideDoors.push(...sideDoors(crowd, crowdRun, journeyRoutes));
    for (const { routes } of tallies.values()) for (const route of routes) this.routes.add(route);
    if (movesMade < crowd.moves.length) {
      const what = `${count(crowd.moves.length - movesMade, "action")} of the crowd at ${station.name}`;
      this.gaps.push({ what, why: rig.sandbox.appIsRunning() ? "The budget ran out." : "The app exited." });
    }
    rig.progress.done(`Crowd at ${station.name}: ${count(actors, "actor")}, ${count(movesMade, "action")}`);
  }
}
