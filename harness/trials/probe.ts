/** A probe is an attempt that is judged. Before a symptom is believed, every innocent cause of it is ruled out. */

import type { StationCheck } from "../checks/stations/station-check.ts";
import { wasInFlight } from "../record/attribution/causes.ts";
import type { Attempt, Bench, Play } from "./bench.ts";
import { describeEffect, type Effect, isBookkeeping } from "./effects/effect.ts";
import type { Sighting, Symptom } from "./report.ts";

const TRIES_TO_COME_BACK = 3;
const ENOUGH_RETURNS = 2;

export type Judge = (attempt: Attempt) => Promise<Symptom | undefined> | Symptom | undefined;

export interface Probed {
  attempt: Attempt;
  sighting?: Sighting;
}

/** A symptom counts only if it outlasts the wait for late writes, and is then tried for again. */
export async function probe(bench: Bench, play: Play, judge: Judge): Promise<Probed> {
  const first = await bench.attempt(play);
  if (!(await judge(first))) return { attempt: first };
  await bench.rig.drain();
  const attempt = { ...first, ...(await bench.look()) };
  const symptom = await judge(attempt);
  if (!symptom) return { attempt };
  if (noticeStrays(bench, first.effect, attempt.effect)) {
    await bench.rig.drain();
    return probe(bench, play, judge);
  }
  if (symptom.check && !(await holdsUndisturbed(bench, symptom.check))) return probe(bench, play, judge);

  const recurrence = { tries: 0, seen: 0 };
  while (recurrence.tries < TRIES_TO_COME_BACK && recurrence.seen < ENOUGH_RETURNS) {
    recurrence.tries++;
    if (await judge(await bench.attempt(play))) recurrence.seen++;
  }
  return { attempt, sighting: { ...symptom, recurrence } };
}

/**
 * Two attempts may differ only in how far the queue had got, with the tap's own jobs or with those that were waiting at
 * the start. This bench starts once those are done, and drains the queue after every request. An app with no jobs needs none.
 */
export async function patientVariant(bench: Bench): Promise<Bench | undefined> {
  const { rig, walk, tap } = bench;
  const writesLate = walk.steps.some(({ commits, calls }) =>
    commits.some(({ at, direct }) => !direct && !calls.some(({ event }) => wasInFlight(event, at))),
  );
  if (!writesLate && tap.tailMs === 0 && !rig.target.app.workers) return undefined;
  await bench.rewind();
  await rig.drain();
  return bench.variant({ from: await rig.moment(), prepare: undefined, isPatient: true });
}

/** The app's memory may have drifted from the rewound rows since the control. A check that breaks by that is dropped. */
async function holdsUndisturbed(bench: Bench, check: StationCheck): Promise<boolean> {
  await bench.attempt(bench.inTurn(bench.tap.exchange.request));
  if ((await bench.brokenCheck())?.check) await bench.rig.drain();
  await bench.keepChecksThatHold(bench.checks);
  return bench.checks.includes(check);
}

/** Such a job may be an earlier attempt's, and then this one shows nothing. From here on, every attempt waits for them. */
function noticeStrays({ tap, rig, strays }: Bench, early: Effect, late: Effect): boolean {
  if (strays.length > 0) return false;
  const isUnknown = (table: string): boolean =>
    rig.shapes().has(table) && !tap.tables.includes(table) && !rig.noisyTables.has(table) && !isBookkeeping(table);
  const before = new Set(early.map((change) => describeEffect([change])));
  const unknown = late.filter((change) => isUnknown(change.table) && !before.has(describeEffect([change])));
  if (unknown.length === 0) return false;
  strays.push(...unknown.map(({ table }) => table));
  tap.tailMs = Math.max(tap.tailMs, rig.lateWriteMs * 2);
  tap.silenceMs = Math.max(tap.silenceMs, rig.lateWriteMs * 2);
  return true;
}
