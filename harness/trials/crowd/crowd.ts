/** One station's crowd: where it starts from, what it found, and the proof of each finding. */

import { controlOf } from "../../checks/control.ts";
import type { Scoreboard } from "../../checks/stations/scoreboard.ts";
import type { StationCheck } from "../../checks/stations/station-check.ts";
import { OWN_CONTROL } from "../../findings/app-errors.ts";
import { type Again, type Candidate, confirm, SEEN_BEFORE } from "../../findings/candidate.ts";
import type { Control } from "../../findings/finding.ts";
import type { Move } from "../../findings/repro/recipe.ts";
import { actorCollision } from "../../findings/rig-faults.ts";
import type { JourneyRun, RecordedStep } from "../../journey/journey-run.ts";
import { beginAgain, revisit } from "../../journey/play-run.ts";
import type { Finding } from "../../model/result.ts";
import { count } from "../../support/text/words.ts";
import type { WriteRequest } from "../requests/write-request.ts";
import type { DeepStation } from "./crowd-run.ts";
import { crowdSize, listMoves, planMoves } from "./moves.ts";
import { type Performed, perform, placesIn, type Staging, type Trouble } from "./perform.ts";
import { type RacedMove, type RivalryOptions, raceMembers } from "./rivalry.ts";
import { shrinkMoves } from "./shrink.ts";

/** Two members go through this many of the crowd's moves, to find those that can be raced. */
const MOVES_TO_FIND_RACES = 24;

const MAX_NAMED_MOVES = 3;

export interface CrowdOptions {
  journeyRun: JourneyRun;
  station: DeepStation;
  /** The step after which the crowd arrives. */
  step: RecordedStep;
  board: Scoreboard;
  requests: WriteRequest[];
}

/** A trouble, with the fewest moves that were seen to cause it. */
export interface Lead {
  trouble: Trouble;
  control: Control;
  moves: Move[];
  /** It came back on a rewound app that had not been restarted. */
  returnsAfterRewind: boolean;
}

export class Crowd {
  readonly station: DeepStation;
  readonly step: RecordedStep;
  readonly moves: Move[];
  readonly #options: CrowdOptions;

  constructor(options: CrowdOptions) {
    this.#options = options;
    this.station = options.station;
    this.step = options.step;
    this.moves = planMoves(options.station.deep, options.station.name, options.journeyRun.runOptions.seed);
  }

  /** `afterwards` runs while the crowd's rows are still there. Nothing comes back when its step could not be reached. */
  async run(
    hasTime: () => boolean,
    afterwards: (journeyRun: JourneyRun, performed: Performed) => Promise<void>,
  ): Promise<Performed | undefined> {
    const { journeyRun } = this.#options;
    const checks = this.#soundChecks();
    const places = Array.from({ length: crowdSize(this.station.deep) }, (_, index) => index + 1);
    const runOn = async (browserSession: JourneyRun): Promise<Performed> => {
      const performed = await perform({ ...this.#staging(browserSession, this.moves, checks), places, hasTime });
      await afterwards(browserSession, performed);
      return performed;
    };
    // A shared database cannot be rewound, so there a new actor walks to the step.
    if (!journeyRun.rig.state.canRewind && this.step !== journeyRun.steps.at(-1)) return this.#fromTheStart(runOn);
    await this.#returnToStep();
    return runOn(journeyRun);
  }

  /** Races two members on the moves that `isWanted` picks. It needs a rewind. */
  async race(choice: Pick<RivalryOptions, "isWanted" | "hasTime">, moves?: Move[]): Promise<RacedMove[]> {
    await this.#returnToStep();
    const checks = this.#soundChecks();
    return raceMembers({
      ...this.#options,
      ...choice,
      checks,
      moves: moves ?? this.moves.slice(0, MOVES_TO_FIND_RACES),
    });
  }

  /** `shortcuts` are the sequences of earlier leads, which may set off this trouble too. */
  async investigate(trouble: Trouble, { changes }: Performed, shortcuts: Move[][]): Promise<Lead> {
    const { journeyRun, board } = this.#options;
    const { rig } = journeyRun;
    const { broken, finding } = trouble;
    const collision = actorCollision(changes, finding.samples, (text) => rig.actors.isIdentity(text), rig.hints);
    const control: Control = collision
      ? { verdict: "rig", explanation: collision }
      : broken
        ? await controlOf(broken.check.check, broken.outcome, board.hasHeld(broken.check))
        : OWN_CONTROL;
    const moves = this.moves.slice(0, trouble.afterMoves);
    if (!rig.state.canRewind || control.verdict === "rig")
      return { trouble, control, moves, returnsAfterRewind: false };

    rig.progress.say(`Shrinking the crowd's ${moves.length} actions at ${this.station.name}`);
    const fails = async (candidate: Move[]): Promise<boolean> => {
      await this.#returnToStep();
      const { troubles } = await perform({
        ...this.#staging(journeyRun, candidate, broken ? [broken.check] : []),
        isPatient: false,
      });
      return troubles.has(finding.fingerprint);
    };
    for (const start of [...shortcuts, moves]) {
      if (await fails(start))
        return {
          trouble,
          control,
          returnsAfterRewind: true,
          moves: await shrinkMoves(start, this.station.deep, fails),
        };
    }
    return { trouble, control, moves, returnsAfterRewind: false };
  }

  /**
   * The proof is the repro itself: a restarted app, the journey, the moves. Nothing comes back when the trouble shows
   * only after a rewind, since that is the app's memory disagreeing with the rewound rows, and no bug.
   */
  async confirm({ trouble, control, moves, returnsAfterRewind }: Lead): Promise<Candidate | undefined> {
    const { rig } = this.#options.journeyRun;
    let proven = moves;
    const replaying =
      (some: Move[]): Again =>
      async () => {
        proven = some;
        const again = await this.replay(some, trouble.broken ? [trouble.broken.check] : []);
        const met = again?.troubles.get(trouble.finding.fingerprint);
        // Its counts and rows are then those of the few moves that it names.
        return met ? this.candidateOf(met.finding, control, some).finding : false;
      };
    // With no rewind, a broken check has been seen in a second snapshot already.
    const tries =
      !rig.state.canRewind && trouble.broken
        ? [SEEN_BEFORE]
        : [moves, this.moves.slice(0, trouble.afterMoves)].map(replaying);
    const candidate = await confirm(this.candidateOf(trouble.finding, control, moves), tries);
    const isMemory = candidate.finding.class === "unconfirmed" && candidate.finding.recurrence.seen === 0;
    if (isMemory && returnsAfterRewind && rig.sandbox.ownsApp) return undefined;
    return { ...candidate, recipe: { how: "crowd", station: this.station.name, moves: proven } };
  }

  candidateOf(finding: Finding, control: Control, moves: Move[]): Candidate {
    const actions = listMoves(moves);
    const cause =
      moves.length > 0 && moves.length <= MAX_NAMED_MOVES ? actions.join("; ") : count(moves.length, "action");
    return {
      finding: {
        ...finding,
        reality: `${finding.reality.replace(/\.$/, "")}. A crowd met it after this step, with ${cause}.`,
        station: finding.station ?? this.station.name,
        step: this.step.title,
        actions,
      },
      control,
      seed: this.#options.journeyRun.runOptions.seed,
      recipe: { how: "crowd", station: this.station.name, moves },
    };
  }

  /** Makes `moves` from a fresh start. Nothing comes back when the crowd's step could not be reached. */
  replay(moves: Move[], checks: StationCheck[]): Promise<Performed | undefined> {
    this.#options.journeyRun.rig.progress.say(
      `Replaying ${moves.length} of the crowd's actions at ${this.station.name}`,
    );
    return this.#fromTheStart((journeyRun) => perform(this.#staging(journeyRun, moves, checks)));
  }

  async #fromTheStart<T>(use: (journeyRun: JourneyRun) => Promise<T>): Promise<T | undefined> {
    const { rig, runOptions } = this.#options.journeyRun;
    return revisit(await beginAgain(rig, runOptions), { until: this.step.title }, use);
  }

  #soundChecks(): StationCheck[] {
    const { board } = this.#options;
    return board.checks.filter((check) => check.check.kind !== "corpus" && !board.isBroken(check));
  }

  async #returnToStep(): Promise<void> {
    const { journeyRun } = this.#options;
    if (journeyRun.rig.state.canRewind) await journeyRun.rig.state.rewind(this.step.after);
    await journeyRun.resumeAt(this.step);
  }

  #staging(journeyRun: JourneyRun, moves: Move[], checks: StationCheck[]): Staging {
    return {
      journeyRun,
      station: this.station,
      moves,
      places: placesIn(moves),
      checks,
      requests: this.#options.requests,
      isPatient: true,
    };
  }
}
