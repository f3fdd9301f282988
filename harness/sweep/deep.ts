/** The deep pass: for each chosen station, riskiest first, its crowd and the trials of the taps that write to it. */

import { deepPassOf, type Ranked } from "../checks/stations/rank.ts";
import type { Registered } from "../checks/stations/registry.ts";
import type { Scoreboard } from "../checks/stations/scoreboard.ts";
import type { Suspect } from "../findings/repro/recipe.ts";
import type { Walk, WalkedStep } from "../journey/walk.ts";
import type { CheckResult, Gap, StationResult } from "../model/result.ts";
import type { Action } from "../project/station.ts";
import { groupBy } from "../support/group.ts";
import { count } from "../support/text/words.ts";
import { Crowd } from "../trials/crowd/crowd.ts";
import { Leads } from "../trials/crowd/leads.ts";
import type { Performed } from "../trials/crowd/perform.ts";
import type { Duel, Meeting } from "../trials/crowd/rivalry.ts";
import { crowdRigFaults, idempotenceResults, sideDoors } from "../trials/crowd/verdicts.ts";
import { cameOutWrong, type TrialFacts, trialFactsAt, trialSuspects } from "../trials/outcomes.ts";
import { roadOf, type Tap, tapsOf } from "../trials/tap.ts";
import { Trials } from "../trials/trials.ts";
import type { Plan } from "./options.ts";
import { plantWhereHeld } from "./surface.ts";

export interface DeepFacts extends TrialFacts {
  crowd?: StationResult["crowd"];
}

export class DeepPass {
  readonly gaps: Gap[] = [];
  readonly sideDoors: Gap[] = [];
  readonly crowdRoutes = new Set<string>();
  readonly #walk: Walk;
  readonly #board: Scoreboard;
  readonly #plan: Plan;
  readonly #trials: Trials;
  readonly #rigFaults: Suspect[] = [];
  readonly #chosen: Registered[] = [];
  readonly #crowds = new Map<Registered, { crowd: StationResult["crowd"]; properties: CheckResult[] }>();
  readonly #leads = new Leads();
  readonly #raced = new Set<Action | undefined>();
  readonly #racedExclusively = new Set<Action | undefined>();
  readonly #duels: Duel[] = [];

  constructor(walk: Walk, board: Scoreboard, plan: Plan) {
    this.#walk = walk;
    this.#board = board;
    this.#plan = plan;
    const checks = (): Scoreboard["checks"] => board.checks.filter((check) => !board.isBroken(check));
    this.#trials = new Trials({ walk, checks, isThorough: plan.depth === "all", hasTime: plan.hasTime });
  }

  async run(chosen: Ranked[]): Promise<void> {
    if (chosen.length === 0) return;
    const { rig } = this.#walk;
    const taps = rig.canRewind ? await tapsOf(this.#walk) : [];
    const tried = this.#oneTapPerRoad(taps);
    this.#noteUntriedSteps(chosen, taps);

    for (const ranked of chosen) {
      const { station } = ranked;
      if (!this.#plan.hasTime()) {
        this.gaps.push({ what: deepPassOf(station.name), why: "The budget ran out." });
        continue;
      }
      this.#chosen.push(station);
      await this.#runCrowd(ranked, taps);
      for (const tap of tried) if (tap.stations.includes(station)) await this.#trials.begin(tap);
    }
    await this.#trials.finish();
    this.gaps.push(...this.#trials.gaps);

    const { reports } = this.#allTrials;
    for (const [{ step }, all] of reports) {
      for (const { check, outcome } of all.flatMap(({ sighting }) => sighting ?? [])) {
        if (check && outcome) this.#board.noteBreak(check, outcome, step.title);
      }
    }
    const trials = [...reports.values()].flat().length;
    if (trials > 0) rig.progress.done(`Ran ${count(trials, "trial")} on ${count(reports.size, "request")}`);
  }

  get suspects(): Suspect[] {
    return [...this.#leads.suspects, ...this.#suspectsOfTrials(), ...this.#rigFaults];
  }

  async proveLeads(): Promise<void> {
    this.gaps.push(...(await this.#leads.prove(this.#board, this.#suspectsOfTrials())));
  }

  #suspectsOfTrials(): Suspect[] {
    const ofDuels = this.#duels.flatMap(({ suspect }) => suspect ?? []);
    return [...trialSuspects(this.#trials, this.#walk.rig.registry, this.#plan.seed), ...ofDuels];
  }

  /** Those of the journey's requests, and those of the crowds'. */
  get #allTrials(): Pick<Trials, "reports"> {
    const ofDuels = this.#duels.map(({ tap, reports }) => [tap, reports] as const);
    return { reports: new Map([...this.#trials.reports, ...ofDuels]) };
  }

  isChosen(station: Registered): boolean {
    return this.#chosen.includes(station);
  }

  /** Nothing when no deep work was done there, unless another station's trials broke something of its own. */
  factsAt(station: Registered): DeepFacts | undefined {
    if (!this.isChosen(station) && !cameOutWrong(station, this.#allTrials)) return undefined;
    const facts = trialFactsAt(station, this.#allTrials);
    const { crowd, properties = [] } = this.#crowds.get(station) ?? {};
    return crowd || facts.trials.length > 0
      ? { ...facts, crowd, properties: [...properties, ...facts.properties] }
      : undefined;
  }

  /** The tables whose writes were made to fail. */
  get failedTables(): Set<string> {
    return new Set([...this.#trials.reports.values()].flat().flatMap(({ failedTable }) => failedTable ?? []));
  }

  #oneTapPerRoad(taps: Tap[]): Tap[] {
    if (this.#plan.depth === "all") return taps;
    return [...groupBy(taps, roadOf).values()].map(([first, ...twins]) => {
      const what = `Trials of ${count(twins.length, "more request")} to ${first?.route}`;
      if (twins.length > 0)
        this.gaps.push({ what, why: `"${first?.step.title}" stands for them. --depth all tries each.` });
      return first as Tap;
    });
  }

  #noteUntriedSteps(chosen: Ranked[], taps: Tap[]): void {
    if (!this.#walk.rig.canRewind) {
      this.gaps.push({
        what: "Races, retries, double taps and broken hand-offs",
        why: "They need a rewind, which a shared database does not allow.",
      });
      return;
    }
    const touching = new Set(chosen.flatMap(({ steps }) => steps));
    const untried = this.#walk.steps.filter(
      (step) => touching.has(step) && step.changes.length > 0 && !taps.some((tap) => tap.step === step),
    );
    for (const { title } of untried)
      this.gaps.push({
        what: `Trials of "${title}"`,
        why: "No HTTP request of the actor's made its writes, so there is none to send again.",
      });
  }

  async #runCrowd({ station, steps }: Ranked, taps: Tap[]): Promise<void> {
    const walk = this.#walk;
    const deep = station.definition?.deep;
    const what = `A crowd at ${station.name}`;
    if (!deep) {
      if (station.definition) this.gaps.push({ what, why: "The station has no `deep` actions." });
      return;
    }
    const step = walk.steps.find(({ title }) => title === deep.after) ?? (steps.at(-1) as WalkedStep);
    const crowd = new Crowd({ walk, station: { ...station, deep }, step, board: this.#board, taps });
    walk.rig.progress.say(`${what}, after "${step.title}"`);
    const performed = await crowd.run(this.#plan.hasTime, async (stage, { outcomes }) => {
      for (const [check, outcome] of outcomes) this.#board.noteDeep(check, outcome);
      await plantWhereHeld(
        stage,
        this.#board,
        new Map([...outcomes].filter(([check]) => !this.#board.plantingOf(check)?.caught)),
      );
    });
    if (!performed) {
      this.gaps.push({ what, why: `With no rewind, a new actor had to walk to "${step.title}", and could not.` });
      return;
    }
    this.#noteCrowd(station, crowd, performed);
    await this.#leads.follow(crowd, performed);
    if (walk.rig.canRewind) await this.#raceMembers(crowd);
  }

  /** An action that several crowds share is raced once as it comes, and once where only one of the two can have it. */
  async #raceMembers(crowd: Crowd): Promise<void> {
    const isWanted = ({ action, isExclusive }: Meeting): boolean => {
      const raced = isExclusive ? this.#racedExclusively : this.#raced;
      const shared = crowd.station.deep.actions[action];
      if (raced.has(shared)) return false;
      raced.add(shared);
      return true;
    };
    this.#duels.push(...(await crowd.race({ isWanted, hasTime: this.#plan.hasTime })));
  }

  #noteCrowd(station: Registered, crowd: Crowd, { performance }: Performed): void {
    const { rig, steps } = this.#walk;
    const { movesMade, tallies, actors } = performance;
    const actions = Object.fromEntries(
      Object.keys(crowd.station.deep.actions).map((name) => [name, tallies.get(name)?.calls ?? 0]),
    );
    this.#crowds.set(station, { crowd: { actors, actions }, properties: idempotenceResults(crowd, performance) });
    for (const finding of crowdRigFaults(crowd, performance))
      this.#rigFaults.push({ finding, seed: this.#plan.seed, recipe: { how: "journey" } });

    const journeyRoutes = new Set(steps.flatMap(({ calls }) => calls.map(({ event }) => event.route)));
    this.sideDoors.push(...sideDoors(crowd, performance, journeyRoutes));
    for (const { routes } of tallies.values()) for (const route of routes) this.crowdRoutes.add(route);
    if (movesMade < crowd.moves.length) {
      const why = rig.sandbox.appIsRunning() ? "The budget ran out." : "The app exited.";
      this.gaps.push({
        what: `${count(crowd.moves.length - movesMade, "action")} of the crowd at ${station.name}`,
        why,
      });
    }
    rig.progress.done(`Crowd at ${station.name}: ${count(actors, "actor")}, ${count(movesMade, "action")}`);
  }
}
