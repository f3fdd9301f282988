import { isWriteRequest } from "../model/route.ts";
import { lateCommitsOf } from "../record/attribution/causes.ts";
import { attribute } from "./attribute.ts";
import { JourneyRun, type JourneyRunOptions } from "./journey-run.ts";
import { type PlayOptions, play } from "./play.ts";
import type { Rig } from "./rig/rig.ts";

/**
 * Plays the journey, waits for its late writes, and ties everything to its step. Where an `earlier` run of it sat out
 * the whole wait and nothing came, this one does not wait.
 */
export async function playAndAttribute(
  journeyRun: JourneyRun,
  options: PlayOptions,
  earlier?: JourneyRun,
): Promise<void> {
  const { rig, steps } = journeyRun;
  const recording = rig.events.startRecording();
  try {
    await rig.timesheet.during("browser", () => play(journeyRun, options));
    const lastWriting = steps.findLast(
      ({ changes, calls }) => changes.length > 0 || calls.some(({ event }) => isWriteRequest(event)),
    );
    rig.progress.say("Waiting for late writes");
    const mayWriteLate = earlier?.steps.some((step) => step.lateWrites.length + lateCommitsOf(step).length > 0) ?? true;
    if (mayWriteLate) await rig.quiet.drain(lastWriting?.endedAt ?? 0);
  } finally {
    recording.stop();
    journeyRun.browserSession.proxy.hooks = {};
    journeyRun.members.proxy.hooks = {};
  }
  await attribute(journeyRun, recording);
}

let freshGroups = 0;

/** A run from a fresh start. On a shared database the first actor is still there, so this one gets new actors. */
export async function beginAgain(
  rig: Rig,
  runOptions: JourneyRunOptions,
  options?: { restart: boolean },
): Promise<JourneyRun> {
  const actorGroup = rig.state.canRewind ? runOptions.actorGroup : `${runOptions.actorGroup}, again ${++freshGroups}`;
  return JourneyRun.begin(rig, { ...runOptions, actorGroup }, await rig.state.startAfresh(options));
}

/** Plays up to a step with nothing checked, lends the run out if that step was reached, and closes it. */
export async function revisit<T>(
  journeyRun: JourneyRun,
  options: PlayOptions,
  use: (journeyRun: JourneyRun) => Promise<T>,
): Promise<T | undefined> {
  try {
    await journeyRun.rig.timesheet.during("browser", () => play(journeyRun, options));
    journeyRun.browserSession.proxy.hooks = {};
    await journeyRun.leave();
    return journeyRun.steps.at(-1)?.title === options.until ? await use(journeyRun) : undefined;
  } finally {
    await journeyRun.close();
  }
}
