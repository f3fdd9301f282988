/**
 * Weighs evidence. Each number that came out right is worth the bits that it would have taken to guess it, so one
 * matching amount of 2,500 outweighs a handful of ones. Each condition that had to be chosen costs some.
 */
import { groupBy } from "../../support/group.ts";
import { count } from "../../support/text/words.ts";
import type { Evidence } from "./evidence.ts";
import type { Ground } from "./mine/ground.ts";
import { nameOf, type Reading } from "./readings/reading.ts";
import { pointerOf, type Span } from "./rows/state.ts";

const MAX_BITS_PER_VALUE = 12;
const BITS_PER_REPEAT = 0.5;
const MAX_BITS_FOR_REPEATS = 4;
/** For the old rows to be believed against the app. */
const ESTABLISHED = { rows: 5, telling: 3, bits: 8, bitsPerCondition: 3, repeats: 2 };
/** For a reading that nothing contradicts to be used in trials. */
const USABLE = { bits: 4, bitsOfOneValue: 6, smallMoves: 3 };
/** For what any column might satisfy by chance. */
const MANY_ROWS = 20;
const SEVERAL_ROWS = 8;

/** A reading with all that is known about it. */
export interface Case {
  reading: Reading;
  evidence: Evidence;
  ground: Ground;
}

function bitsOf(values: number[]): number {
  const sizes = values.filter((value) => value !== 0).map(Math.abs);
  const distinct = [...new Set(sizes)];
  const bitsOfOne = (size: number): number =>
    Math.min(MAX_BITS_PER_VALUE, Math.log2(1 + (Number.isInteger(size) ? size : size * 100)));
  const repeats = Math.min(MAX_BITS_FOR_REPEATS, (sizes.length - distinct.length) * BITS_PER_REPEAT);
  return distinct.reduce((sum, size) => sum + bitsOfOne(size), repeats);
}

function varietyOf(values: number[]): number {
  return new Set(values.filter((value) => value !== 0).map(Math.abs)).size;
}

/** The old rows alone make it a rule. */
export function isEstablished({ reading, evidence: { oldRows, oldWrong, oldValues, largestFamily } }: Case): boolean {
  const { kind, conditions, links } = reading;
  if (kind === "reference") return links[0]?.basis === "sure" && oldRows >= ESTABLISHED.rows;
  if (kind === "unique" || kind === "agreement") return oldRows >= SEVERAL_ROWS && oldWrong === 0;
  if (kind === "sign") return oldValues.length >= MANY_ROWS && oldWrong === 0;
  if (kind === "limit") return reading.hasCeiling === true;
  if (kind === "counterpart" && largestFamily > 1) return false;
  // A zero among other numbers had to come out right too.
  const zeros = Math.min(oldValues.length, oldRows - oldWrong - oldValues.length, 2 * MAX_BITS_FOR_REPEATS);
  // Old rows are separate cases, as the journey's repeats are not, so a value counts in full more than once.
  const alike = [...groupBy(oldValues, Math.abs).values()].flatMap((values) => values.slice(0, ESTABLISHED.repeats));
  const bits =
    alike.reduce((sum, value) => sum + bitsOf([value]), 0) +
    zeros * BITS_PER_REPEAT -
    conditions * ESTABLISHED.bitsPerCondition;
  const isVaried = oldValues.length >= ESTABLISHED.telling && varietyOf(oldValues) > 1;
  return oldRows >= ESTABLISHED.rows && isVaried && bits >= ESTABLISHED.bits;
}

/** The journey exercised it, and there is enough evidence to judge trials by it. */
export function isUsable(one: Case): boolean {
  const { reading, evidence } = one;
  if (reading.kind === "reference") return cleanUpsOf(one).length > 0;
  if (evidence.keptIn.length === 0) return false;
  if (reading.kind === "limit" || reading.kind === "unique") return evidence.oldWrong === 0;
  if (reading.kind === "agreement") return isEstablished(one);
  if (reading.kind === "sign") return isEstablished(one) || (isGuardedInSql(one) && evidence.oldWrong === 0);
  if (isEstablished(one)) return true;
  if (reading.kind === "counterpart" || mayBeCopy(one)) return false;

  const values = [...evidence.oldValues, ...evidence.keptValues];
  const bits = bitsOf(values) - reading.conditions;
  const falls = evidence.keptIn.filter(({ seen }) => seen.after.stored < (seen.before?.stored ?? 0));
  // Few columns ever fall, so one that falls by just the right amount says more than one that rises.
  if (reading.kind === "moves" && (falls.length >= USABLE.smallMoves || (falls.length > 1 && varietyOf(values) > 1)))
    return true;
  if (reading.kind === "conserved" && reading.conditions === 0) return bits > 1 || values.length >= USABLE.smallMoves;
  return bits >= (varietyOf(values) > 1 ? USABLE.bits : USABLE.bitsOfOneValue);
}

/** With one child, every value that was copied anywhere looks like a total, and every condition fits. */
function mayBeCopy({ reading, evidence }: Case): boolean {
  const { kind, isFiltered, isGuarded, isProduct, looksUp } = reading;
  const befores = evidence.keptIn.flatMap(({ seen }) => seen.before ?? []);
  const rises = evidence.keptIn.every(({ seen }) => seen.after.stored > (seen.before?.stored ?? 0));
  if (kind === "moves" && rises && befores.every(({ stored }) => stored === 0)) return true;
  if (evidence.largestFamily > 1 || (kind !== "sum" && kind !== "moves")) return false;
  if (looksUp && (isFiltered || !isProduct)) return true;
  return kind === "sum" && Boolean(isFiltered || (!isGuarded && !isProduct && befores.length === 0));
}

/** More speaks for it than that the journey kept it. */
export function isSure(one: Case): boolean {
  const { reading, ground } = one;
  const isRecomputed = ground.habits.recomputed.has(nameOf(reading.table, reading.column));
  return isEstablished(one) || isGuardedInSql(one) || isRecomputed || reading.kind === "reference";
}

/** The app's own WHERE clause keeps the limit or the floor. */
export function isGuardedInSql({ reading, ground: { habits } }: Case): boolean {
  const used = nameOf(reading.table, reading.column);
  if (reading.kind === "sign") return habits.floors.has(used);
  return (
    reading.kind === "limit" && habits.limits.has(`${used}<${reading.reads[1]?.slice(reading.table.name.length + 1)}`)
  );
}

/** The steps in which the app removed a row together with its parent, or as it flagged that parent. */
export function cleanUpsOf({ reading, ground }: Case): Span[] {
  const [link] = reading.links;
  if (!link) return [];
  const flags = link.parent.columns.filter(
    ({ name, holds }) => holds === "other" || ground.categoriesOf(link.parent).has(name),
  );
  const isFlag = (name: string): boolean => !ground.amountsOf(link.parent).includes(name);
  return ground.spans.filter((span) =>
    (span.changes.get(link.parent) ?? []).some(({ before, after }) => {
      if (!before || (after && !flags.some(({ name }) => before[name] !== after[name] && isFlag(name)))) return false;
      const value = before[link.parentColumn] ?? "";
      const wereDeleted = span.changes
        .get(link.child)
        ?.some((one) => one.before && !one.after && pointerOf(link, one.before) === value);
      return wereDeleted && span.after.childrenOf(link, value).length === 0;
    }),
  );
}

/** "It held on 212 of 212 old rows of orders, and the app kept it up to date 3 times." */
export function sayEvidence(one: Case): string {
  const { reading, evidence } = one;
  const { oldRows, oldWrong, keptIn, keptValues } = evidence;
  const old = `it held on ${(oldRows - oldWrong).toLocaleString("en-US")} of ${count(oldRows, "old row")} of ${reading.table.name}`;
  const times = count(keptIn.length, "time");
  const amounts = [...new Set(keptValues.map((value) => Math.abs(Number(value.toFixed(2)))))].slice(0, 3).join(", ");
  const kept: Partial<Record<Reading["kind"], string>> = {
    reference: `the app removed such rows with their parent in ${count(cleanUpsOf(one).length, "step")}`,
    unique: "the app looks for such a row before it inserts one",
    limit: `it held through ${count(keptIn.length, "write")}`,
    sign: `it held through ${count(keptIn.length, "write")}`,
    moves: `the app kept it ${times}, with amounts such as ${amounts}`,
    conserved: `the app kept it ${times}, with amounts such as ${amounts}`,
  };
  if (evidence.trailed * 2 > keptIn.length)
    kept[reading.kind] = `the app set it ${count(evidence.trailed, "time")} to that total without the newest rows`;
  const isExercised = (reading.kind === "reference" ? cleanUpsOf(one) : keptIn).length > 0;
  const clauses = [
    ...(oldRows > 0 ? [old] : []),
    ...(isExercised ? [kept[reading.kind] ?? `the app kept it up to date ${times}`] : []),
    ...(["limit", "sign"].includes(reading.kind) && isGuardedInSql(one) ? ["the app's own SQL tests for it"] : []),
  ];
  return `Learned that ${reading.says}: ${clauses.join(", and ") || `it held through ${count(keptIn.length, "write")}`}.`;
}
