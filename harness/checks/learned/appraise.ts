/**
 * A row is wrong by a reading. Is that the app's fault? Here each innocent explanation is tried first: a lifetime
 * counter, a job that has yet to run, a value that somebody set on purpose, a kind of row that was never seen. What has
 * none is a contradiction, and what might have one is a question.
 */
import { isRemoval, traitsOf } from "./evidence.ts";
import { isNamedAsTotal } from "./mine/hints.ts";
import { isClose, type Kind, nameOf, type Observation } from "./readings/reading.ts";
import type { Column } from "./rows/catalog.ts";
import { idOf, type Row, type Span } from "./rows/state.ts";
import { type Case, cleanUpsOf, isEstablished, isGuardedInSql, isUsable } from "./weigh.ts";

/** A job that always ran within this long is set off by the request, and not by a clock. */
const PROMPT_JOB_MS = 250;
const TIMES_BEHIND = 3;
const SHARE_BEHIND = 0.9;
/** Smaller numbers are on any page. */
const MIN_TELLING_FIGURE = 10;

/**
 * `journey`: the reading is on trial as much as the app. `trial`: it has survived the whole journey, and only requests
 * that kept it there were sent. `elsewhere`: it has survived the journey, but other requests were sent.
 */
export type Setting = "journey" | "trial" | "elsewhere";

export type Innocence =
  | "new-kind-of-row"
  | "job-pending"
  | "never-kept"
  | "running-total"
  | "set-on-purpose"
  | "best-effort"
  | "clamped"
  | "outlives-parent"
  | "thin-evidence";

export type Appraisal = "contradiction" | "question" | Innocence;

interface Matter extends Case {
  seen: Observation;
  span: Span;
  setting: Setting;
  /** What it should be has moved, and it has not. */
  isStale: boolean;
  /** It has moved, and what it should be has not. */
  isSetAlone: boolean;
}

export function isBlamed(appraisal: Appraisal): appraisal is "contradiction" | "question" {
  return appraisal === "contradiction" || appraisal === "question";
}

/** Whenever the app works the total out, it leaves out what it has just added. A `previous_total` is meant to. */
export function isAlwaysBehind(one: Case): boolean {
  const { trailed, keptIn, oldValues } = one.evidence;
  const isHabit = trailed >= TIMES_BEHIND && trailed >= keptIn.length * SHARE_BEHIND && oldValues.length === 0;
  return isHabit && isUsable(one) && (isShownAsTotal(one) || isNamedAsTotal(one.reading, one.ground.hints));
}

/**
 * After the write, the page shows the figure that is behind, and neither the right one nor what has just been added. A
 * figure that is meant to be the previous one is hidden, or stands beside those.
 */
export function isShownAsTotal({ evidence, ground }: Case): boolean {
  const [behind, right] = [new Set<number>(), new Set<number>()];
  for (const { span, seen } of evidence.keptIn) {
    const { stored, expected } = seen.after;
    const shown = ground.habits.shown.get(span.step);
    if (!shown?.has(stored) || stored < MIN_TELLING_FIGURE || isClose(stored, expected)) continue;
    (shown.has(expected) || shown.has(Math.abs(expected - stored)) ? right : behind).add(stored);
  }
  // In a long table, some of the right figures are somebody else's.
  return behind.size >= TIMES_BEHIND && behind.size > right.size;
}

export function appraise(one: Case, span: Span, seen: Observation, setting: Setting): Appraisal {
  const { reading, evidence, ground } = one;
  const parts = reading.partsTable ? seen.parts.flatMap(({ after }) => (after ? [after] : [])) : [];
  const isNewKind = traitsOf(reading, ground, seen.row, parts).some((trait) => !evidence.traits.has(trait));
  if (isCopiedTotal(one, span, seen)) return isNewKind || evidence.oldWrong > 0 ? "question" : "contradiction";
  if (isNewKind) return "new-kind-of-row";

  const isStale = !seen.storedMoved;
  const isSetAlone = seen.storedMoved && isClose(seen.after.expected, seen.before?.expected ?? 0);
  const appraisal = APPRAISERS[reading.kind]({ ...one, span, seen, setting, isStale, isSetAlone });
  if (!isBlamed(appraisal)) return appraisal;
  if (evidence.lagMs !== null && isStale)
    return evidence.lagMs > PROMPT_JOB_MS || reading.kind === "count" ? "job-pending" : "question";
  return evidence.oldWrong > 0 ? "question" : appraisal;
}

/** A new row is mostly a copy of another, and has taken over its total without the rows that make it up. */
function isCopiedTotal(one: Case, span: Span, { row, before, after }: Observation): boolean {
  const { kind, table, column, isGuarded } = one.reading;
  if ((kind !== "sum" && kind !== "count") || isGuarded || before || after.parts?.length !== 0) return false;
  const telling = table.columns.filter(({ name, holds }) => holds !== "other" && row[name] !== null);
  const isSource = (other: Row): boolean =>
    other[column] === row[column] &&
    telling.filter(({ name }) => other[name] === row[name]).length > telling.length / 2;
  return isEstablished(one) && span.before.rows(table).some(isSource);
}

const APPRAISERS: Record<Kind, (matter: Matter) => Appraisal> = {
  count: ofTotal,
  sum: ofTotal,
  formula: ofFormula,
  counterpart: ofCounterpart,
  moves: ofMove,
  conserved: ofMove,
  reference: ofReference,
  agreement: ofAgreement,
  unique: (matter) => ofBound(matter, isEstablished(matter)),
  sign: (matter) => ofBound(matter, isGuardedInSql(matter)),
  limit: (matter) => {
    const { before, after } = matter.seen;
    // A limit may be lowered below what has been used.
    if (after.stored <= (before?.stored ?? 0)) return "set-on-purpose";
    return isEstablished(matter) && !isGuardedInSql(matter) ? "question" : ofBound(matter, isGuardedInSql(matter));
  },
};

function isClamped({ after }: Observation): boolean {
  return after.stored === 0 && after.expected < 0;
}

function atMostQuestion(appraisal: Appraisal): Appraisal {
  return appraisal === "contradiction" ? "question" : appraisal;
}

function ofTotal(matter: Matter): Appraisal {
  const { reading, evidence, ground, seen, setting, isStale, isSetAlone } = matter;
  if (isClamped(seen)) return "clamped";
  if (reading.isGuarded && (!seen.before || evidence.largestFamily < 2)) return ofSettlement(matter);
  if (isSetAlone && setting !== "trial") return "set-on-purpose";
  if (isSetAlone && reading.kind === "count" && countsSomethingElse(matter)) return "best-effort";
  const isCopy = reading.kind === "sum" && evidence.largestFamily < 2 && !reading.isProduct;
  if (isCopy && !seen.before && seen.after.parts?.length === 0) return "best-effort";
  // A copy of an only child's value is no total.
  if (isStale && evidence.largestFamily < 2 && (seen.after.parts?.length ?? 0) > 1) return "thin-evidence";

  const established = isEstablished(matter);
  const isCurrent =
    evidence.followsRemoval ||
    reading.isFiltered ||
    ground.habits.recomputed.has(nameOf(reading.table, reading.column));
  const isTooHigh = seen.after.stored > seen.after.expected;
  const lostChild = seen.after.expected < (seen.before?.expected ?? 0) || isRemoval(seen);
  const mayRunOn = !isCurrent && isTooHigh && (lostChild || (reading.kind === "count" && !established));
  const hasLostRows = established && reading.partsTable !== undefined && ground.losingRows.has(reading.partsTable);
  if (mayRunOn && !hasLostRows && !isNamedAsTotal(reading, ground.hints)) return "running-total";

  const isOneSided = isStale || isSetAlone;
  const isPlain = !mayRunOn && (isOneSided || reading.kind === "count" || (established && setting === "trial"));
  const appraisal = setting === "journey" ? weighInJourney(matter, isCurrent) : "contradiction";
  if (setting === "elsewhere" && !established && !isCurrent) return "thin-evidence";
  return isPlain ? appraisal : atMostQuestion(appraisal);
}

/** A counter may agree with a feed only because each deed is noted there. The deed was done, and its note was lost. */
function countsSomethingElse({ reading: { table, partsTable }, ground, span }: Matter): boolean {
  const others = ground.links.filter(
    ({ parent, child }) => parent === table && child !== table && child !== partsTable,
  );
  return others.some(({ child }) => span.writes.some(({ tables }) => tables.includes(child.name)));
}

/** In the journey, the app is blamed only for what it was seen to do properly at another time. */
function weighInJourney(matter: Matter, isSure: boolean): Appraisal {
  const kept = matter.evidence.keptIn.length;
  if (kept === 0 && matter.isStale) return "never-kept";
  if (isEstablished(matter)) return kept > 0 ? "contradiction" : "question";
  if (kept < 2 * matter.evidence.slips.length || !matter.isStale || !isUsable(matter)) return "thin-evidence";
  return isSure ? "contradiction" : "question";
}

/** A paid order's payments come to its total. */
function ofSettlement(matter: Matter): Appraisal {
  if (matter.setting === "trial") return "contradiction";
  return !matter.seen.before && isEstablished(matter) ? "question" : "set-on-purpose";
}

function ofFormula(matter: Matter): Appraisal {
  const { seen, setting, isStale, isSetAlone } = matter;
  if (isClamped(seen)) return "clamped";
  const established = isEstablished(matter);
  if (setting === "trial") return established || isStale || isSetAlone ? "contradiction" : "thin-evidence";
  if (isSetAlone) return "set-on-purpose";
  if (setting === "elsewhere") return established ? "question" : "thin-evidence";
  const appraisal = weighInJourney(matter, false);
  // A rate that changes later leaves the amounts that were worked out with it as they are.
  return isStale && !matter.reading.looksUp ? appraisal : atMostQuestion(appraisal);
}

/** Only a new child is compared, since the parent's amount may change after it was copied. */
function ofCounterpart(matter: Matter): Appraisal {
  if (!matter.isStale || matter.seen.before) return "set-on-purpose";
  return isEstablished(matter) ? "question" : "thin-evidence";
}

function ofMove({ reading, evidence, seen, setting, isStale, isSetAlone }: Matter): Appraisal {
  if (setting === "journey" && isStale && isRemoval(seen) && evidence.followsRemoval && reading.kind === "moves")
    return "question";
  if (setting !== "trial") return "set-on-purpose";
  if (isStale || isSetAlone) return "contradiction";
  // One side moved as one clean request moves it, and the other did not.
  const moves = [seen.after.stored, seen.after.expected].map((value) => Math.abs(value - (seen.before?.stored ?? 0)));
  const isOneRequest = evidence.keptValues.some((kept) => moves.some((move) => isClose(move, Math.abs(kept))));
  const isPair = reading.kind === "conserved" && reading.reads.length > 1;
  return isOneRequest && !isPair ? "contradiction" : "thin-evidence";
}

/**
 * A new row may be the first of its kind. One that agreed, and was moved, has been left half-way. An owner often hands a
 * thing to somebody else, so a person is asked about only if they changed in passing, while the row was being edited.
 */
function ofAgreement(matter: Matter): Appraisal {
  const { reading, ground, span, seen } = matter;
  if (!seen.before || !isEstablished(matter)) return "thin-evidence";
  const { table, isOfPeople } = reading;
  const { before } = span.changes.get(table)?.find(({ after }) => after && idOf(table, after) === seen.id) ?? {};
  const isContent = ({ name, isId, holds }: Column): boolean =>
    !isId && holds !== "other" && name !== reading.column && !ground.categoriesOf(table).has(name);
  const wasEdited = before && table.columns.filter(isContent).some(({ name }) => before[name] !== seen.row[name]);
  return isOfPeople && !wasEdited ? "set-on-purpose" : "question";
}

function ofReference(matter: Matter): Appraisal {
  const { reading, ground, seen, setting } = matter;
  const lostParent = seen.parts.length > 0;
  if (cleanUpsOf(matter).length > 0) return lostParent || setting === "trial" ? "contradiction" : "thin-evidence";
  if (!lostParent || !isEstablished(matter)) return "outlives-parent";
  // Old parents have gone and left nothing behind, although most parents have such rows.
  const [link] = reading.links;
  const parents = link ? ground.start.rows(link.parent) : [];
  const named = new Set(ground.start.rows(reading.table).map((row) => row[reading.column]));
  const mostHaveSome = parents.filter((row) => named.has(row[link?.parentColumn ?? ""])).length * 2 > parents.length;
  const wereCleared = link && ground.losingRows.has(link.parent) && mostHaveSome && matter.evidence.oldWrong === 0;
  return wereCleared ? "question" : "outlives-parent";
}

function ofBound({ setting }: Matter, isSure: boolean): Appraisal {
  if (setting === "trial") return isSure ? "contradiction" : "question";
  return isSure ? "question" : "thin-evidence";
}
