/**
 * A request takes more than there is. A number that goes below zero is no fault in itself, since it may be a debt. It is
 * one where the app shows that it means to stop at zero, by refusing a larger shortfall, or where it then charges it.
 */
import type { RowImage } from "../../model/tables.ts";
import { placeOf } from "../../record/requests/cells.ts";
import { isSameAmount, type Move, movesIn, rounded } from "../effects/amounts.ts";
import { insertsTo } from "../effects/effect.ts";
import { acceptedIn, numbersSentIn } from "../effects/receipts.ts";
import type { Evidence, Judgement, TrialCase } from "../trial.ts";

/** A number that a request takes from. It runs out at zero or, if it rises, at the limit in its row. */
export interface Supply {
  move: Move;
  limit?: number;
  /** A learned limit or its name says that it should not be overdrawn, whatever this request does. */
  seemsBounded?: boolean;
}

/** The supply was left with room for `left`, which is one unit less than the request takes. */
export interface TooLittle extends Supply {
  type: "too-little";
  left: number;
  /** The most room, of the smaller amounts that were tried, at which the app turned the request away. */
  refusedAt?: number;
}

/** What the request deducts was raised in the row that it comes from. A later request may have followed it. */
export interface LargeDeduction {
  type: "large-deduction";
  /** The numbers that it lowers. */
  moves: Move[];
  source: string;
}

export interface ShortfallCase extends TrialCase {
  shortfall: TooLittle | LargeDeduction;
}

const NOT_OVERDRAWN: Judgement = { verdict: "held", reason: "not-overdrawn" };

export function judgeShortfall(evidence: Evidence, { shortfall }: Pick<ShortfallCase, "shortfall">): Judgement {
  const moves = movesIn(evidence.attempt.effect, evidence.comparer);
  if (shortfall.type === "too-little") {
    const move = overdrawnIn(moves, shortfall);
    return move ? judgeBound(move, shortfall) : NOT_OVERDRAWN;
  }
  const negatives = shortfall.moves.flatMap((move) => overdrawnIn(moves, { move }) ?? []);
  return negatives.length > 0 ? judgeDeduction(negatives, shortfall, evidence) : NOT_OVERDRAWN;
}

export function overdrawnIn(moves: Move[], { move, limit }: Supply): Move | undefined {
  return moves.find(({ place, to }) => place === move.place && (limit === undefined ? to < 0 : to > limit));
}

/** What the number is when it has this much room. */
export function valueWith(room: number, { limit }: Supply): number {
  return limit === undefined ? room : rounded(limit - room);
}

function judgeBound(move: Move, shortfall: TooLittle): Judgement {
  const { left, refusedAt, limit, seemsBounded } = shortfall;
  const past = limit === undefined ? "" : `, past its limit of ${limit}`;
  const harm = `${placeOf(move)} went from ${valueWith(left, shortfall)} to ${move.to}${past}`;
  const question = `May ${placeOf(move)} go ${past ? "past its limit" : "below zero"}?`;
  if (refusedAt === undefined)
    return seemsBounded ? broken(move, `${harm}.`, question) : { verdict: "unverified", reason: "no-floor" };
  const reality = `${harm}, although the app refuses the same request at ${valueWith(refusedAt, shortfall)}.`;
  // An app may serve whoever has anything left, and stop only at nothing.
  return broken(move, reality, refusedAt > 0 ? undefined : question);
}

function judgeDeduction(negatives: Move[], { source }: LargeDeduction, { attempt, comparer }: Evidence): Judgement {
  const stored = attempt.effect.flatMap(({ table }) =>
    insertsTo(table, attempt.effect).flatMap((row) => comparer.numbersOf(table).map((column) => Number(row[column]))),
  );
  const passedOn = [...stored, ...acceptedIn(attempt.events).flatMap(numbersSentIn)];
  const charged =
    attempt.answers.length > 1 && negatives.find(({ to }) => passedOn.some((one) => isSameAmount(one, to)));
  const move = charged || negatives.reduce((lowest, one) => (one.to < lowest.to ? one : lowest));
  const reality = `${placeOf(move)} became ${move.to}, since ${source} is more than it was taken from`;
  return charged
    ? broken(move, `${reality}, and that negative amount was then charged.`)
    : broken(move, `${reality}.`, `May ${placeOf(move)} go below zero?`);
}

function broken({ table, column, key, to }: Move, reality: string, question?: string): Judgement {
  const actual: RowImage = { [column]: String(to) };
  const samples = [{ problem: "violates", table, key, expected: null, actual } as const];
  return {
    verdict: "broken",
    reason: "overdrawn",
    symptom: { reality, samples, tables: [table], question, leadsWithHarm: true },
  };
}
