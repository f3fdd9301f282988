/**
 * A stray is a write by a job that the journey never saw, because it comes later than any wait. It may be an earlier
 * attempt's, which has landed after the rewind, and then this attempt shows nothing.
 */
import { describeEffect, type Effect } from "./effects/effect.ts";
import type { Replayer } from "./replayer.ts";

/** Where a table that the request is not known to write has been written, twice as long: its own such job may yet come. */
export async function awaitLateWrites(replayer: Replayer): Promise<void> {
  await replayer.rig.quiet.drain();
  const { effect } = await replayer.look();
  if (replayer.pace.strays.length === 0 && unknownIn(effect, replayer).length > 0) await replayer.rig.quiet.drain();
}

/** Says whether one landed between the two looks. From then on, every attempt waits for them. */
export function noticeStrays(replayer: Replayer, early: Effect, late: Effect): boolean {
  const { rig, pace } = replayer;
  if (pace.strays.length > 0) return false;
  const before = new Set(early.map((change) => describeEffect([change])));
  const strays = unknownIn(late, replayer).filter((change) => !before.has(describeEffect([change])));
  if (strays.length === 0) return false;
  pace.strays.push(...strays.map(({ table }) => table));
  pace.tailMs = Math.max(pace.tailMs, rig.quiet.lateWriteMs * 2);
  pace.silenceMs = Math.max(pace.silenceMs, rig.quiet.lateWriteMs * 2);
  return true;
}

function unknownIn(effect: Effect, { request, rig, comparer }: Replayer): Effect {
  const known = [...request.tables, ...comparer.tables];
  return effect.filter(
    ({ table }) =>
      rig.state.shapes().has(table) && !known.includes(table) && !rig.scratch.isNoisy(table) && !rig.scratch.has(table),
  );
}
