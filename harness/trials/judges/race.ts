/** Two requests at once must leave what some order of them, one at a time, would leave. */

import type { RawRequest } from "../../record/http/exchange.ts";
import { drawnNumbers, isAmount, movesIn, timesMade } from "../effects/amounts.ts";
import { quoted } from "../effects/changes.ts";
import { describeEffect, type Effect, insertsTo } from "../effects/effect.ts";
import { overwrittenIn } from "../effects/overwrite.ts";
import { plantInEffect } from "../effects/plant.ts";
import type { Attempt } from "../replayer.ts";
import { isOnce } from "../requests/write-request.ts";
import type { Evidence, Judgement, Symptom, TrialCase } from "../trial.ts";

export const IS_SERIAL = "two at once give a serial outcome";
const MAX_NAMED_VALUES = 2;

export interface RaceCase extends TrialCase {
  /** Whether both requests were under way at once in this attempt. */
  overlapped(attempt: Attempt): boolean;
  /** Right outcomes that no order of whole requests gives. */
  alsoRight?: Attempt[];
  /** The request proves who the actor is, so what it counts is sign-ins. */
  signsIn?: boolean;
}

/** The right outcomes of a race: each request alone, and both in either order. */
export function ordersOf(first: RawRequest, second: RawRequest): RawRequest[][] {
  return first === second ? [[first], [first, first]] : [[first], [second], [first, second], [second, first]];
}

export function judgeRace(
  evidence: Evidence,
  played: Pick<RaceCase, "overlapped" | "signsIn" | "alsoRight">,
): Judgement {
  const { attempt, serials, comparer } = evidence;
  // Both may also lose, as in a deadlock.
  const rights = [[], ...[...serials, ...(played.alsoRight ?? [])].map(({ effect }) => effect)];
  const isSerial = (effect: Effect): boolean => rights.some((right) => comparer.areAlike(right, effect));
  if (!isSerial(attempt.effect) && !isSerialButForNumbering(evidence, rights))
    return { verdict: "broken", reason: "not-serial", symptom: notSerial(evidence) };
  const lost = lostUpdate(evidence, played.signsIn ?? false);
  if (lost) return { verdict: "broken", reason: "lost-update", symptom: lost };

  if (!played.overlapped(attempt)) return { verdict: "unverified", reason: "no-overlap" };
  const measured = plantInEffect(comparer.inView(attempt.effect), isSerial);
  return measured.some(({ caught }) => caught > 0)
    ? { verdict: "held", reason: "serial-outcome", measured }
    : { verdict: "unverified", reason: "nothing-to-compare" };
}

/** A number that is drawn from a counter may skip or swap, as an id may. Two rows must still never share one. */
function isSerialButForNumbering({ attempt, serials, comparer }: Evidence, rights: Effect[]): boolean {
  const lenient = comparer.copy();
  for (const { table, column } of drawnNumbers((serials[0] as Attempt).effect, comparer)) {
    const drawn = insertsTo(table, attempt.effect).map((row) => row[column]);
    if (new Set(drawn).size === drawn.length) lenient.ignore(table, column);
  }
  return rights.some((right) => lenient.areAlike(right, attempt.effect));
}

function lostUpdate(evidence: Evidence, signsIn: boolean): Symptom | undefined {
  const { attempt, serials, comparer, request } = evidence;
  const [first, second = first] = serials.filter(({ answers }) => answers.length === 1) as [Attempt, Attempt?];
  const inTurn = serials.filter(({ answers }) => answers.length > 1);
  if (inTurn.length === 0) return undefined;
  // One actor's repeat may be dropped, unless it is meant to add up.
  if (first === second && (isOnce(request) || !addsUp(evidence, first, inTurn[0] as Attempt, signsIn)))
    return undefined;
  const lost = overwrittenIn(attempt, { alone: [first, second], inTurn }, comparer);
  if (!lost) return undefined;
  const { effect: due } = [...inTurn, lost].find(({ effect }) => !comparer.areAlike(effect, attempt.effect)) ?? lost;
  const tables = comparer.differences(due, attempt.effect);
  return {
    reality: `both committed and were answered as when it works, but one's write to ${tables.join(", ")} replaced the other's.`,
    samples: comparer.samples(due, attempt.effect),
    tables,
  };
}

/** A count that goes up with an edit of its row is a version, and nobody is harmed when two copies of one edit share it. */
function addsUp({ comparer }: Evidence, once: Attempt, twice: Attempt, signsIn: boolean): boolean {
  const moves = movesIn(twice.effect, comparer);
  return movesIn(once.effect, comparer).some(
    (move) => timesMade(move, moves) > 1 && (isAmount(move) || !(move.comesWithEdit || signsIn)),
  );
}

function notSerial({ attempt: { effect }, serials, comparer }: Evidence): Symptom {
  const effects = serials.map((serial) => serial.effect);
  const visible = (whole: Effect): string => describeEffect(comparer.inView(whole));
  const distance = (right: Effect): number => comparer.samples(right, effect).length;
  // An order that writes as many rows shows which values are wrong.
  const asMany = effects.filter((right) => visible(right) === visible(effect));
  const [nearest = []] = (asMany.length > 0 ? asMany : effects).toSorted(
    (left, right) => distance(left) - distance(right),
  );
  const samples = comparer.samples(nearest, effect);
  const values = samples.flatMap(({ problem, table, expected, actual }) =>
    problem === "differs"
      ? Object.keys(actual ?? {})
          .filter((column) => actual?.[column] !== expected?.[column])
          .map(
            (column) =>
              `${table}.${column} is ${quoted(actual?.[column] ?? null)}, not ${quoted(expected?.[column] ?? null)}`,
          )
      : [],
  );
  const tables = comparer.differences(nearest, effect);
  const written = (whole: Effect, some: string[]): string =>
    describeEffect(whole.filter(({ table }) => some.includes(table)));
  const uneven = tables.filter((table) => written(effect, [table]) !== written(nearest, [table]));
  const named = values.slice(0, MAX_NAMED_VALUES).join("; ") || `see ${tables.join(", ")}`;
  const counts =
    uneven.length > 0 ? ` In turn they write ${written(nearest, uneven)}, and at once ${written(effect, uneven)}.` : "";
  const detail = values.length > 0 || !counts ? `: ${named}` : "";
  return { reality: `the result differs from sending them in turn${detail}.${counts}`, samples, tables };
}
