/** The phases of one journey's sweep, in order. Each leaves what it learned in the run, so that a run which is cut short still has something to tell. */

import { openScoreboard } from "../checks/open-scoreboard.ts";
import { handoffsOf } from "../checks/stations/handoffs.ts";
import { deepPassOf, type Ranked, rankStations, wholeStation, whyNotDeep } from "../checks/stations/rank.ts";
import { failedWrites } from "../checks/stations/registry.ts";
import type { Scoreboard } from "../checks/stations/scoreboard.ts";
import type { Candidate } from "../findings/candidate.ts";
import { foldIntoCauses } from "../findings/one-cause.ts";
import { refusedCallDoubts } from "../findings/refused-calls.ts";
import type { Reproducible } from "../findings/repro/recipe.ts";
import type { Repro } from "../findings/repro/repro-file.ts";
import { unseenWriteDoubts } from "../journey/confirm-database.ts";
import type { JourneyRun, RecordedStep } from "../journey/journey-run.ts";
import { beginAgain } from "../journey/play-run.ts";
import type { Rig } from "../journey/rig/rig.ts";
import { gapsOfSpec } from "../journey/spec/gaps.ts";
import type { Finding, Gap, Handoff } from "../model/result.ts";
import type { RunTime } from "../model/time-spent.ts";
import type { Project } from "../project/load-project.ts";
import { isSpec, type Playable } from "../project/spec-test.ts";
import { moveToTheirCauses } from "../record/attribution/unsure-bursts.ts";
import { clip } from "../support/text/words.ts";
import { describeEffect } from "../trials/effects/effect.ts";
import type { Copies } from "./copies.ts";
import { DeepPass } from "./deep.ts";
import { confirmInJourney, whatWasMet } from "./journey-findings.ts";
import { missingTableDoubts, refuseMisspeltTables, refuseUnknownStations, refuseUnknownSteps } from "./mistakes.ts";
import type { Plan } from "./options.ts";
import { JOURNEY_ACTORS, type Rerun, runRepros } from "./run-repros.ts";
import { type SurfaceOptions, surfacePass } from "./surface.ts";

type SurveyOptions = Pick<SurfaceOptions, "onStep" | "onPlayed"> & { bringsActors?: boolean };

export class Run {
  readonly rig: Rig;
  readonly plan: Plan;
  readonly board: Scoreboard;
  journeyRun: JourneyRun | undefined;
  deep: DeepPass | undefined;
  reruns: Rerun[] = [];
  ranking: Ranked[] = [];
  handoffs: Handoff[] = [];

  readonly gaps: Gap[] = [];
  readonly doubts: string[] = [];
  readonly #project: Project;
  readonly #rigFaults: Finding[];
  /** What the journey met. */
  #met: Candidate[] = [];
  /** The journey as the other copies of the app played it. */
  #copies: JourneyRun[] = [];

  constructor(rig: Rig, project: Project, plan: Plan) {
    this.rig = rig;
    this.plan = plan;
    this.#project = project;
    const { board, faults } = openScoreboard(rig.registry.stations);
    this.board = board;
    this.#rigFaults = faults;
  }

  /** All that has been found so far. */
  get reproducibles(): Reproducible[] {
    const inJourney = [...this.#rigFaults, ...foldIntoCauses(this.#met.map(({ finding }) => finding))];
    const isReplayed = ({ finding }: Reproducible): boolean =>
      this.reruns.some(({ alias }) => alias === finding.fingerprint);
    return [
      ...inJourney.map((finding): Reproducible => ({ finding, seed: this.plan.seed, recipe: { how: "journey" } })),
      ...(this.deep?.candidates ?? []).filter((reproducible) => !isReplayed(reproducible)),
      ...this.reruns.flatMap(({ reproducible }) => reproducible ?? []),
    ];
  }

  get time(): RunTime {
    const rigs = [this.rig, ...this.#copies.map(({ rig }) => rig)];
    const total = (countOf: (rig: Rig) => number): number => rigs.reduce((sum, rig) => sum + countOf(rig), 0);
    return {
      whole: this.rig.timesheet.read(),
      restarts: total(({ timesheet }) => timesheet.timesBegun("restarts")),
      restartsForMemory: total(({ state }) => state.restartsForMemory),
      rewinds: total(({ timesheet }) => timesheet.timesBegun("rewinds")),
      ...this.deep?.time,
    };
  }

  async sweep(journey: Playable, openRepros: Repro[], copies: Copies): Promise<void> {
    const { rig, plan, board } = this;
    this.lookAround();
    this.gaps.push(...gapsOfSpec(journey));
    this.reruns = await runRepros(rig, journey, openRepros);
    for (const { id, outcome } of this.reruns) rig.progress.done(`Replayed ${id}: ${outcome.replace("-", " ")}`);

    const journeyRun = await beginAgain(rig, { journey, seed: plan.seed, actorGroup: JOURNEY_ACTORS });
    await this.survey(journeyRun, {
      onStep: (step) => rig.progress.done(lineFor(step)),
      onPlayed: () => isSpec(journey) || refuseUnknownSteps(this.#project, journeyRun.steps, plan.steps),
      bringsActors: plan.depth !== "surface" || plan.stations.length > 0,
    });

    const chosen = this.#chooseDeep(journeyRun);
    this.#copies = chosen.length > 0 ? await copies.play(journeyRun) : [];
    this.deep = new DeepPass([journeyRun, ...this.#copies], board, plan);
    await this.deep.run(chosen, this.ranking);
    this.doubts.push(...this.deep.doubts);
    // A restart comes last, since an app that does not survive one would take the rest of the run with it.
    this.#met = await confirmInJourney(journeyRun, this.#met, { restart: false });
    await this.deep.confirmCrowds();
    this.#met = await confirmInJourney(journeyRun, this.#met, { restart: true });
    if (chosen.length > 0) this.#placeLateWrites(journeyRun, this.deep);
  }

  /** The journey, the surface pass and the ranking. */
  async survey(journeyRun: JourneyRun, { bringsActors = false, ...hooks }: SurveyOptions = {}): Promise<void> {
    this.journeyRun = journeyRun;
    const learns = { dismissed: this.plan.dismissed, bringsActors };
    this.gaps.push(
      ...(await surfacePass(journeyRun, this.board, { plants: true, photographs: true, ...hooks, learns })),
    );
    this.doubts.push(...missingTableDoubts(this.#project, [...this.rig.state.shapes().keys()]));
    this.doubts.push(...unseenWriteDoubts(journeyRun), ...refusedCallDoubts(journeyRun.steps));

    this.#discoverStations(journeyRun);
    this.#met = await whatWasMet(journeyRun, this.board);
    this.rank(this.#met.map(({ finding }) => finding));
  }

  rank(findings: Finding[]): void {
    const steps = this.journeyRun?.steps ?? [];
    this.handoffs = handoffsOf(steps, this.rig.registry, this.rig.state.shapes());
    this.ranking = rankStations(this.rig.registry, steps, this.handoffs, findings);
  }

  lookAround(): void {
    const { sandbox, progress } = this.rig;
    const tables = [...this.rig.state.shapes().keys()];
    refuseMisspeltTables(this.#project, tables);
    refuseUnknownStations(this.#project, this.plan.stations, tables);
    for (const limit of sandbox.journal.limits) {
      progress.done(`Note: ${limit}`);
      this.gaps.push({ what: "Part of the database", why: limit });
    }
  }

  /** Stations keep the risk that steered the deep pass, and get the steps that really wrote to them. */
  #placeLateWrites({ steps, unsureSteps }: JourneyRun, deep: DeepPass): void {
    if (!this.rig.state.canRewind || unsureSteps.length === 0) return;
    moveToTheirCauses(steps, unsureSteps, (step) => deep.workloadsOf(step));
    const steering = this.ranking;
    this.rank([]);
    const placed = new Map(this.ranking.map((ranked) => [ranked.station, ranked]));
    this.ranking = steering.map(({ station, risk, reasons }) => ({
      ...(placed.get(station) as Ranked),
      risk,
      reasons,
    }));
  }

  #discoverStations({ steps }: JourneyRun): void {
    const shapes = this.rig.state.shapes();
    const written = steps.flatMap((step) => [
      ...step.changes.map(({ table }) => table),
      ...failedWrites(step).filter((table) => shapes.has(table)),
    ]);
    this.rig.registry.discover(written);
  }

  #chooseDeep({ steps, runOptions }: JourneyRun): Ranked[] {
    const stopped = isSpec(runOptions.journey) ? "The spec fails by itself, before any trial," : "The journey stopped";
    const stop = steps.at(-1)?.failure ? `${stopped} at "${steps.at(-1)?.title}".` : undefined;
    if (stop) this.doubts.push(stop);
    const chosen: Ranked[] = [];
    for (const [ranked, reason] of whyNotDeep(this.ranking, this.plan)) {
      const { name } = ranked.station;
      const why = reason ?? stop;
      if (why === undefined) chosen.push(ranked);
      else this.gaps.push({ what: ranked.steps.length > 0 ? deepPassOf(name) : wholeStation(name), why });
    }
    const reached = this.ranking.filter((ranked) => ranked.steps.length > 0).map(({ station }) => station.name);
    const missed = stop ? [] : this.plan.steps.filter((asked) => !steps.some((step) => step.title === asked));
    for (const title of missed) this.doubts.push(`--step names "${title}", which this journey did not take.`);
    for (const name of this.plan.stations)
      if (!reached.includes(name)) this.doubts.push(`--station names ${name}, which no step reached as a station.`);
    return chosen;
  }
}

function lineFor({ title, failure, changes }: RecordedStep): string {
  if (failure) return `✗ ${title}`;
  return clip(`✓ ${title}${changes.length > 0 ? `: ${describeEffect(changes)}` : ""}`, 110);
}
