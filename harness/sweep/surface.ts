/** The surface pass: the journey is played, and checks run at the baseline, after each step that touches them, and at the end. */

import type { Scoreboard } from "../checks/stations/scoreboard.ts";
import type { StationCheck } from "../checks/stations/station-check.ts";
import type { Outcomes } from "../journey/inspector.ts";
import type { JourneyRun, RecordedStep } from "../journey/journey-run.ts";
import type { PlayOptions } from "../journey/play.ts";
import { playAndAttribute } from "../journey/play-run.ts";
import type { Gap } from "../model/result.ts";
import { addLearnedRules, type LearningOptions } from "./learn.ts";

export interface SurfaceOptions extends Pick<PlayOptions, "until" | "photographs"> {
  /** Measures the checks by planting faults. */
  plants: boolean;
  /** Learns the app's rules from the journey, and puts them on the scoreboard. */
  learns?: LearningOptions;
  onStep?(step: RecordedStep): unknown;
  onPlayed?(): unknown;
}

/** Gives what learning saw and could not judge. */
export async function surfacePass(journeyRun: JourneyRun, board: Scoreboard, options: SurfaceOptions): Promise<Gap[]> {
  const { rig, inspector, steps } = journeyRun;
  // A corpus does not depend on the state, and may be slow, so it runs once.
  const onState = board.checks.filter(({ check }) => check.kind !== "corpus");
  const judge = async (checks: StationCheck[], stepOf: (check: StationCheck) => string | null): Promise<Outcomes> => {
    const outcomes = await inspector.runSettled(checks, board.isBroken);
    for (const [check, outcome] of outcomes) board.note(check, outcome, stepOf(check));
    return outcomes;
  };

  rig.progress.say("Checking the data before the journey");
  await judge(onState, () => null);
  const afterStep = async (step: RecordedStep): Promise<void> => {
    const touched = rig.registry.touchedByStep(step);
    const outcomes = await judge(
      onState.filter(({ station }) => touched.includes(station)),
      () => step.title,
    );
    // Its rows may be gone by the end, as a cart's are after the checkout.
    if (options.plants)
      await plantWhereHeld(
        journeyRun,
        board,
        new Map([...outcomes].filter(([check]) => !board.plantingOf(check)?.caught)),
        "memory",
      );
    await options.onStep?.(step);
  };
  await playAndAttribute(journeyRun, { ...options, afterStep });
  options.onPlayed?.();

  // Late writes have landed by now, and a write that never came has left its station untouched.
  rig.progress.say("Checking the state that the journey left");
  const lastTouch = ({ station }: StationCheck): string | null =>
    (
      steps.findLast((step) => rig.registry.touchedByStep(step).includes(station)) ??
      steps.findLast(({ changes }) => changes.length > 0) ??
      steps.at(-1)
    )?.title ?? null;
  const latest = await judge(board.checks, lastTouch);
  if (options.plants) await plantWhereHeld(journeyRun, board, latest);
  await journeyRun.leave();
  return options.learns ? addLearnedRules(journeyRun, board, options.learns) : [];
}

export async function plantWhereHeld(
  journeyRun: JourneyRun,
  board: Scoreboard,
  outcomes: Outcomes,
  where?: "memory",
): Promise<void> {
  for (const [check, { verdict }] of outcomes) {
    if (verdict !== "held" || board.isBroken(check)) continue;
    journeyRun.rig.progress.say(`Planting faults for "${check.check.name}"`);
    board.notePlanting(
      check,
      await journeyRun.inspector.plant(check, where ?? (journeyRun.rig.state.canRewind ? "database" : "memory")),
    );
  }
}
