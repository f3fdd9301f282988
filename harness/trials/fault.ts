import type { RowImage } from "../model/tables.ts";
import { poll } from "../support/process/poll.ts";
import type { Play } from "./bench.ts";
import type { Controlled } from "./control.ts";
import { describeEffect, type Effect } from "./effects/effect.ts";
import type { Lens } from "./effects/lens.ts";
import { type Judge, probe } from "./probe.ts";
import type { Report } from "./report.ts";
import { toldAfterRedirect } from "./told.ts";

const RETRY_POLL_MS = 40;
/** Where a queue notes that a job went wrong on the way. */
const RETRY_COLUMN = /attempt|retry|(^|_|re)tries|error|failures|fail_?count/i;

export interface Fault {
  play: Play;
  /** Default: the checks. */
  judge?: Judge;
  /** The tap's earlier trials of this sort. */
  earlier: Report[];
}

/** Plays a tap with a fault in it. A half-done state that breaks a check is a torn write, and any other is a smell. */
export async function probeFault({ bench, once }: Controlled, fault: Fault): Promise<Omit<Report, "kind" | "what">> {
  const { lens, rig, tap } = bench;
  const isNothing = (effect: Effect): boolean => lens.areAlike([], effect);
  const { attempt, sighting } = await probe(bench, fault.play, fault.judge ?? bench.brokenCheck);
  let { effect } = attempt;
  // A job may yet be tried again. One smell is enough to list the step, so that is not waited for after the first.
  const mayBeRetried = tap.tailMs > 0 && !sighting && !isNothing(effect) && !isMadeUpFor(effect, once.effect, lens);
  if (mayBeRetried && !fault.earlier.some(({ smell }) => smell)) {
    const isOver = async (): Promise<boolean> => isMadeUpFor((await bench.look()).effect, once.effect, lens);
    await poll(isOver, { timeoutMs: rig.lateWriteMs + tap.tailMs, everyMs: RETRY_POLL_MS, signal: rig.signal });
    await bench.settle();
    ({ effect } = await bench.look());
  }
  const [answer] = attempt.answers;
  const told = answer && (await toldAfterRedirect(bench, answer));
  if (sighting) return { verdict: "broken", outcome: sighting.reality, told, sighting };

  const crash = rig.sandbox.appIsRunning() ? undefined : "the app exited";
  if (isNothing(effect)) return { verdict: "held", outcome: "Nothing was left.", told, smell: crash };
  if (isMadeUpFor(effect, once.effect, lens))
    return { verdict: "held", outcome: "It was made up for.", told, smell: crash };
  const left = `it left ${describeEffect(lens.inView(effect))}`;
  return bench.checks.length > 0
    ? { verdict: "held", outcome: `The checks held, though ${left}.`, told, smell: left }
    : { verdict: "unverified", outcome: `No check says whether it matters that ${left}.`, told, smell: left };
}

function isMadeUpFor(effect: Effect, usual: Effect, lens: Lens): boolean {
  return lens.areAlike(withoutRetries(usual), withoutRetries(effect));
}

function withoutRetries(effect: Effect): Effect {
  const without = (row: RowImage | null): RowImage | null =>
    row && Object.fromEntries(Object.entries(row).filter(([column]) => !RETRY_COLUMN.test(column)));
  return effect.map((change) => ({
    ...change,
    rows: change.rows.map(({ before, after }) => ({ before: without(before), after: without(after) })),
  }));
}
