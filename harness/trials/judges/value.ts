/**
 * What became of a wrong value. The run is laid beside the clean one, number by number. A column holds the field if it
 * has the right value in one run and the wrong value in the other, and follows it if it moved in proportion.
 */
import type { NameHints } from "../../model/name-hints.ts";
import type { Sample } from "../../model/result.ts";
import { wasRefused } from "../../record/http/exchange.ts";
import { cellsOf, placeOf, wasWritten } from "../../record/requests/cells.ts";
import { shareSubject } from "../../record/requests/hints.ts";
import { isSameAmount, rounded } from "../effects/amounts.ts";
import type { EffectComparer } from "../effects/comparer.ts";
import { type Effect, rowsOf } from "../effects/effect.ts";
import { acceptedIn, numbersSentIn } from "../effects/receipts.ts";
import type { Attempt } from "../replayer.ts";
import { isAbout, type NumberField, SCALES } from "../requests/form.ts";
import type { Defect, Evidence, Judgement, TrialCase } from "../trial.ts";
import { judgeRefusal } from "./edited.ts";

export type WrongValue =
  | {
      type: "number";
      field: NumberField;
      value: number;
      /** The journey or the old rows have negative values there. */
      isSigned?: boolean;
      /** The numbers in the rows that the written ones point at, such as a product's price. */
      rates?: number[];
    }
  | {
      type: "price";
      field: NumberField;
      value: number;
      /** The column of an older row that the right figure comes from. */
      source?: string;
      /** The page passes it along from there, and does not let the user set it. */
      isCopy: boolean;
    }
  /** Too long, or not among the options. */
  | { type: "text"; value: string };

/** Its clean run is the request as it was. */
export interface ValueCase extends TrialCase {
  wrong: WrongValue;
}

interface Reading {
  table: string;
  column: string;
  key: Sample["key"];
  /** Nothing for a new row. */
  before?: number;
  after: number;
  by: number;
}

/** One number in the wrong run, and the same number in the clean one. */
interface Pair extends Reading {
  usual: Reading;
}

interface Trace {
  holding: Pair[];
  following: Pair[];
  /** Every number of the wrong run, with each that it might be in the clean one. */
  pairs: Pair[];
}

const TRUSTED_PRICE: Defect = {
  kind: "trusted-price",
  claim: "The app works out what it charges, whatever the request says.",
  control: "The rewound request did what it did in the journey, and only this value was changed.",
};

export function judgeValue(evidence: Evidence, { wrong }: ValueCase): Judgement {
  const refusal = judgeRefusal(evidence);
  if (refusal) return refusal;
  const { attempt, serials, comparer, hints } = evidence;
  // A refusal may still leave something, such as an empty cart.
  const harmless: Judgement = {
    verdict: "held",
    reason: attempt.answers.some(wasRefused) ? "value-refused" : "value-harmless",
  };
  if (wrong.type === "text") {
    const isStored = cellsOf(comparer.inView(attempt.effect)).some(
      (cell) => wasWritten(cell) && cell.after === wrong.value,
    );
    return isStored ? { verdict: "held", reason: "value-unchecked" } : harmless;
  }
  const trace = traceOf(wrong.field.number, wrong.value, serials[0]?.effect ?? [], attempt.effect, comparer);
  if (wrong.type === "price") return judgePrice(wrong, trace, evidence) ?? harmless;
  const outside = outsideLimits(wrong, trace, isDraft(trace, evidence));
  return outside ?? signTurned(wrong, trace, hints) ?? roundedOneWay(wrong, trace) ?? harmless;
}

/** Many apps let a draft hold anything, and validate it when it is sent or published. The value must have moved nothing. */
function isDraft({ holding, following }: Trace, { attempt, hints }: Evidence): boolean {
  const saysDraft = ([column, value]: [string, string | null]): boolean =>
    value !== null && hints.suggests("status", column) && hints.suggests("draft", value);
  const rowsAreDrafts = (table: string): boolean =>
    rowsOf(attempt.effect, table).some(({ after }) => Object.entries(after ?? {}).some(saysDraft));
  return following.length === 0 && holding.every(({ table }) => rowsAreDrafts(table));
}

type WrongNumber = Extract<WrongValue, { type: "number" }>;

function outsideLimits(
  { field, value }: WrongNumber,
  { holding, following }: Trace,
  isDraft: boolean,
): Judgement | undefined {
  const { min, max, name, control } = field;
  const [taken] = [...holding, ...following.filter((pair) => isOneForOne(pair, field))];
  if (!taken) return undefined;
  const isBelow = min !== undefined && value < min;
  const limit = isBelow ? `min is ${min}` : max !== undefined && value > max ? `max is ${max}` : undefined;
  const moved = following.filter((pair) => pair !== taken && value < 0);
  const harm = [taken, ...moved].slice(0, 3).map(sayPair).join(", ");
  const question = isDraft ? `May a draft's ${name} be ${value}, until it is finished?` : undefined;
  if (limit)
    return broken("outside-limits", `${harm}, although the form's ${limit} for ${name}.`, [taken, ...moved], question);
  const offered = control?.options?.map(Number).filter(Number.isFinite) ?? [];
  if (offered.length === 0 || (value >= Math.min(...offered) && value <= Math.max(...offered))) return undefined;
  const reality = `${harm}, although the form offers only ${Math.min(...offered)} to ${Math.max(...offered)} for ${name}.`;
  return broken("outside-limits", reality, [taken, ...moved], `May ${name} be ${value}?`);
}

function signTurned(wrong: WrongNumber, trace: Trace, hints: NameHints): Judgement | undefined {
  const { field, value, isSigned, rates = [] } = wrong;
  if (value >= 0 || field.number <= 0 || isSigned || (field.min ?? 0) < 0) return undefined;
  const { holding, following, pairs } = trace;
  const names = `${field.name} ${field.control?.label ?? ""}`;
  const isTimesAPrice = ({ usual }: Pair): boolean =>
    rates.some((rate) => isSameAmount(rounded(rate * field.number), usual.by)) ||
    pairs.some(
      (other) =>
        other.usual !== usual &&
        isAbout(other.usual.after * field.number, usual.by) &&
        other.after === other.usual.after,
    );
  const charges = following.filter(({ usual }) => usual.before !== undefined && usual.by < 0);
  const totals = following.filter((pair) => pair.usual.by > 0 && !isOneForOne(pair, field));
  const proven = [...charges, ...totals.filter(isTimesAPrice)];
  const question = `May ${field.name} be negative?`;
  if (proven.length > 0) {
    const harm = proven.slice(0, 3).map(sayPair).join(", ");
    const reality = `${harm}. A ${field.name} of ${value} turns a charge into a credit.`;
    return broken("charge-became-credit", reality, proven, hints.suggests("signed", names) ? question : undefined);
  }
  const named = totals.find(({ column }) => hints.suggests("price", column));
  const stored = named ?? [...holding, ...following][0];
  if (!stored || hints.suggests("signed", names) || !(named || hints.suggests("unsigned", names))) return undefined;
  return broken(
    "stored-negative",
    `${sayPair(stored)}, since a ${field.name} of ${value} is taken.`,
    [stored],
    question,
  );
}

/** Half a thing is paid for, and a whole one is given. */
function roundedOneWay({ field, value }: WrongNumber, { holding, following, pairs }: Trace): Judgement | undefined {
  if (Number.isInteger(value) || holding.length > 0) return undefined;
  const whole = pairs.find(
    ({ usual, after, by, column }) =>
      usual.by === field.number &&
      after === by &&
      Number.isInteger(by) &&
      Math.abs(by - value) < 1 &&
      (by !== usual.by || shareSubject(field.name, column)),
  );
  const total = following.find((pair) => !isOneForOne(pair, field));
  if (!whole || !total) return undefined;
  const reality = `${placeOf(total)} was worked out from ${value}, and ${placeOf(whole)} is ${whole.after}.`;
  return broken("rounded-one-way", reality, [total, whole], `May the two disagree when ${field.name} is a fraction?`);
}

/** A copy may be only a note of what the page showed. It is a price if the app works something out from it, or pays it. */
function judgePrice(
  { field, value, source, isCopy }: Extract<WrongValue, { type: "price" }>,
  { holding, pairs }: Trace,
  { attempt, serials: [usual] }: Evidence,
): Judgement | undefined {
  const [stored] = holding;
  if (!stored) return undefined;
  const known = source ? `${source} says ${stored.usual.after}` : `the page had it at ${field.value}`;
  const reality = `${placeOf(stored)} became ${stored.after} although ${known}. The app takes ${field.name} from the sender.`;
  const isUsed =
    pairs.some((pair) => !pairs.some((one) => isAt(one, pair) && (holding.includes(one) || one.by === one.usual.by))) ||
    new Set(holding.map(({ table }) => table)).size > 1 ||
    (sends(usual, field.number) && !sends(attempt, field.number) && sends(attempt, value));
  const question = isCopy && isUsed ? undefined : `May the sender choose ${field.name}?`;
  return broken("price-taken", reality, holding, question, TRUSTED_PRICE);
}

function sends(attempt: Attempt | undefined, amount: number): boolean {
  return acceptedIn(attempt?.events ?? []).some((call) =>
    numbersSentIn(call).some((sent) => isSameAmount(sent, amount)),
  );
}

function traceOf(right: number, wrong: number, clean: Effect, effect: Effect, comparer: EffectComparer): Trace {
  const usuals = readingsIn(clean, comparer);
  const isSame = (one: Reading, other: Reading): boolean =>
    placeOf(one) === placeOf(other) &&
    (one.before === undefined ? other.before === undefined : JSON.stringify(one.key) === JSON.stringify(other.key));
  const pairs = readingsIn(effect, comparer).flatMap((reading) =>
    usuals.filter((usual) => isSame(reading, usual)).map((usual) => ({ ...reading, usual })),
  );
  const holding = pairs.filter(({ after, usual }) =>
    SCALES.some((scale) => isAbout(usual.after, right * scale) && isAbout(after, wrong * scale)),
  );
  const isInProportion = ({ by, usual }: Pair): boolean =>
    right !== 0 && by !== 0 && usual.by !== 0 && Math.abs(by / ((usual.by * wrong) / right) - 1) < 0.02;
  return { pairs, holding, following: pairs.filter((pair) => !holding.includes(pair) && isInProportion(pair)) };
}

/** Rows beyond these are a bulk write's, and say nothing that the first do not. */
const MAX_ROWS = 20;

function readingsIn(effect: Effect, comparer: EffectComparer): Reading[] {
  return comparer.inView(effect).flatMap(({ table, rows }) =>
    rows.slice(0, MAX_ROWS).flatMap((row) =>
      comparer.numbersOf(table).flatMap((column): Reading[] => {
        if (!row.after?.[column]) return [];
        const [before, after] = [row.before ? Number(row.before[column] ?? 0) : undefined, Number(row.after[column])];
        return [
          { table, column, key: comparer.keyOf(table, row.after), before, after, by: rounded(after - (before ?? 0)) },
        ];
      }),
    ),
  );
}

/** A new row is paired with each new row of the clean run. */
function isAt(one: Pair, other: Pair): boolean {
  return placeOf(one) === placeOf(other) && one.key === other.key;
}

function isOneForOne({ usual }: Pair, { number }: NumberField): boolean {
  return SCALES.some((scale) => isAbout(Math.abs(usual.by), Math.abs(number) * scale));
}

function sayPair(pair: Pair): string {
  return pair.before === undefined
    ? `${placeOf(pair)} became ${pair.after}`
    : `${placeOf(pair)} went from ${pair.before} to ${pair.after}`;
}

function broken(
  reason: Judgement["reason"],
  reality: string,
  pairs: Pair[],
  question?: string,
  defect?: Defect,
): Judgement {
  const samples = pairs.slice(0, 5).map(({ table, key, column, after }): Sample => {
    return { problem: "violates", table, key, expected: null, actual: { [column]: String(after) } };
  });
  const tables = [...new Set(pairs.slice(0, 1).map(({ table }) => table))];
  return { verdict: "broken", reason, symptom: { reality, samples, tables, defect, question, leadsWithHarm: true } };
}
