import { isWriteRequest } from "../model/route.ts";
import { attribute } from "./attribute.ts";
import { type PlayOptions, play } from "./play.ts";
import type { Rig } from "./rig/rig.ts";
import { type Casting, Walk } from "./walk.ts";

/** Plays the journey, waits for its late writes, and ties everything to its step. */
export async function playAndAttribute(walk: Walk, options: PlayOptions): Promise<void> {
  const { rig, steps } = walk;
  const recording = rig.events.startRecording();
  try {
    await play(walk, options);
    const lastWriting = steps.findLast(
      ({ changes, calls }) => changes.length > 0 || calls.some(({ event }) => isWriteRequest(event)),
    );
    rig.progress.say("Waiting for late writes");
    await rig.drain(lastWriting?.endedAt ?? 0);
  } finally {
    recording.stop();
    walk.stage.proxy.hooks = {};
    walk.members.proxy.hooks = {};
  }
  await attribute(walk, recording);
}

let freshTroupes = 0;

/** A walk from a fresh start. On a shared database the first actor is still there, so this one gets new actors. */
export async function beginAgain(rig: Rig, casting: Casting, options?: { restart: boolean }): Promise<Walk> {
  const troupe = rig.canRewind ? casting.troupe : `${casting.troupe}, again ${++freshTroupes}`;
  return Walk.begin(rig, { ...casting, troupe }, await rig.startAfresh(options));
}

/** Plays up to a step with nothing checked, lends the walk out if that step was reached, and closes it. */
export async function revisit<T>(
  walk: Walk,
  options: PlayOptions,
  use: (walk: Walk) => Promise<T>,
): Promise<T | undefined> {
  try {
    await play(walk, options);
    walk.stage.proxy.hooks = {};
    await walk.leave();
    return walk.steps.at(-1)?.title === options.until ? await use(walk) : undefined;
  } finally {
    await walk.close();
  }
}
