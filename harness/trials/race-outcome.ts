/** Whether a race came out as some serial order does, and if not, what is wrong in words. */

import type { Attempt, Bench } from "./bench.ts";
import { describeEffect, type Effect } from "./effects/effect.ts";
import { addsUp, type Outcome, overwrittenIn } from "./effects/overwrite.ts";
import type { Symptom } from "./report.ts";
import { allOf, type Pair, type Serials } from "./serials.ts";

export interface RaceSetup {
  bench: Bench;
  kind: "race" | "rivals";
  what: string;
  requests: Pair;
  serials: Serials;
}

export function wrongIn(raced: Attempt, setup: RaceSetup): Symptom | undefined {
  return isSerial(raced.effect, setup) ? lostUpdate(raced, setup) : notSerial(raced.effect, setup);
}

/** Both may also lose, as in a deadlock. */
export function isSerial(effect: Effect, { bench, serials }: RaceSetup): boolean {
  const rights = [[], ...allOf(serials).map(({ attempt }) => attempt.effect)];
  return rights.some((right) => bench.lens.areAlike(right, effect));
}

function lostUpdate(raced: Attempt, { bench: { lens, tap }, kind, serials }: RaceSetup): Symptom | undefined {
  const alone = serials.alone.map(({ attempt }) => attempt) as [Attempt, Attempt];
  const inTurn = serials.inTurn.map(({ attempt }) => attempt);
  const both = serials.inTurn[0].attempt;
  // One actor's repeat may be dropped, unless it is meant to add up.
  if (kind === "race" && (tap.step.options.once || !addsUp(alone[0].effect, both.effect, lens))) return undefined;
  const lost = overwrittenIn(raced, { alone, inTurn }, lens);
  if (!lost) return undefined;
  const differs = ({ effect }: Outcome): boolean => !lens.areAlike(effect, raced.effect);
  const { effect: due } = [lost, ...inTurn].find(differs) ?? lost;
  const tables = lens.differences(due, raced.effect);
  return {
    reality: `both committed and were answered as when it works, but one's write to ${tables.join(", ")} replaced the other's.`,
    samples: lens.samples(due, raced.effect),
    tables,
  };
}

function notSerial(effect: Effect, { bench: { lens }, serials }: RaceSetup): Symptom {
  const effects = allOf(serials).map(({ attempt }) => attempt.effect);
  const visible = (whole: Effect): string => describeEffect(lens.inView(whole));
  const distance = (right: Effect): number => lens.samples(right, effect).length;
  // An order that writes as many rows shows which values are wrong.
  const asMany = effects.filter((right) => visible(right) === visible(effect));
  const nearest =
    (asMany.length > 0 ? asMany : effects).toSorted((left, right) => distance(left) - distance(right))[0] ?? [];
  const samples = lens.samples(nearest, effect);
  const values = samples.flatMap(({ problem, table, expected, actual }) =>
    problem === "differs"
      ? Object.keys(actual ?? {})
          .filter((column) => actual?.[column] !== expected?.[column])
          .map((column) => `${table}.${column} is ${actual?.[column]}, not ${expected?.[column]}`)
      : [],
  );
  const detail = values.length > 0 ? values.slice(0, 2).join("; ") : `the nearest leaves ${visible(nearest)}`;
  return {
    reality: `they left ${visible(effect)}, which no serial order does: ${detail}.`,
    samples,
    tables: lens.differences(nearest, effect),
  };
}
