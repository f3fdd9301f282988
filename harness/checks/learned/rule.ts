/**
 * A learned rule is the rival readings of one topic that the evidence cannot tell apart. It is broken only when all of
 * them are, so that a wrong guess between two conditions never blames the app.
 */
import type { Sample } from "../../model/result.ts";
import { count } from "../../support/text/words.ts";
import { Evidence as WrongRows } from "../compare/evidence.ts";
import type { CheckOutcome } from "../outcome.ts";
import { type Appraisal, appraise, type Innocence, isAlwaysBehind, isBlamed, isShownAsTotal } from "./appraise.ts";
import { type Slip, writesTo } from "./evidence.ts";
import type { Measure, Observation, Reading } from "./readings/reading.ts";
import { keyOf, type Row } from "./rows/state.ts";
import { type Case, isEstablished, isUsable, sayEvidence } from "./weigh.ts";

export interface LearnedRule {
  kind: "learned";
  name: string;
  table: string;
  /** The plainest first. */
  cases: [Case, ...Case[]];
  /**
   * What the journey made of it. `held` and `broken` go on the scoreboard. `idle` is believed and was not exercised.
   * `thin` lacks evidence. `excused` did not hold, for a reason that may be innocent.
   */
  standing: "held" | "broken" | "idle" | "thin" | "excused";
  blamed: { slip: Slip; appraisal: Appraisal }[];
  /** Plain requests in a trial have shown that it does not always hold, so nothing more is judged by it. */
  isRetired?: boolean;
  excuse?: { slip: Slip; why: Innocence };
}

type Standing = Pick<LearnedRule, "standing" | "blamed" | "excuse">;

const BEST_FIRST: LearnedRule["standing"][] = ["held", "idle", "thin", "excused", "broken"];

/** `mustLast` is for a shared database, where only the state at the end was really read. */
export function ruleOf(all: Case[], mustLast: boolean): LearnedRule {
  // A condition that happens to leave out the last child would explain a total that is always one behind.
  const behind = all.find((one) => !one.reading.isFiltered && isAlwaysBehind(one));
  const rivals = behind ? [behind] : all;
  const fewest = Math.min(...rivals.map(({ evidence }) => evidence.oldWrong));
  const fitting = rivals.filter(({ evidence }) => evidence.oldWrong === fewest);
  // A reading that leaves out the rows on which the app kept another one does not explain that one away.
  const most = Math.max(...fitting.map(({ evidence }) => evidence.keptIn.length));
  const judged = fitting
    .filter(({ evidence }) => evidence.keptIn.length === most)
    .map((one) => ({ one, ...standingOf(one, mustLast) }))
    .sort((left, right) => left.one.reading.conditions - right.one.reading.conditions);
  const rank = Math.min(...judged.map(({ standing }) => BEST_FIRST.indexOf(standing)));
  const [plainest] = judged as [(typeof judged)[number]];
  // A needless condition costs evidence, so the plainest reading speaks for all that slipped where it did.
  const isRefuted = ({ one, standing, excuse }: (typeof judged)[number]): boolean =>
    one.evidence.slips.length > 0 && (standing === "broken" || excuse?.why === "thin-evidence");
  const allSlipped = plainest.standing === "broken" && judged.every(isRefuted);
  const { one: first, ...standing } = allSlipped
    ? plainest
    : (judged.find((it) => it.standing === BEST_FIRST[rank]) as (typeof judged)[number]);
  const others = judged
    .filter((it) => it.one !== first && !it.excuse && it.standing !== "broken")
    .map(({ one }) => one);
  const { name, table } = first.reading;
  return { kind: "learned", name, table: table.name, cases: [first, ...others], ...standing };
}

function standingOf(one: Case, mustLast: boolean): Standing {
  const { reading, evidence } = one;
  const hasJob = evidence.lagMs !== null;
  const excuseOf = (slip: Slip): Appraisal => {
    if (isAlwaysBehind(one)) return isShownAsTotal(one) ? "contradiction" : "question";
    // A move may take two requests, one for each reference.
    const mayBeHealed = hasJob || mustLast || reading.kind === "agreement";
    if (slip.end === "caught-up" || (slip.end !== "stays" && mayBeHealed)) return "job-pending";
    return appraise(one, slip.span, slip.seen, "journey");
  };
  const slips = evidence.slips
    .filter((slip) => !(slip.end === "caught-up" && hasJob))
    .map((slip) => ({ slip, appraisal: excuseOf(slip) }));
  const excused = slips.find(({ slip, appraisal }) => !isBlamed(appraisal) && !isOtherBusiness(reading, slip));
  if (excused) return { standing: "excused", blamed: [], excuse: { ...excused, why: excused.appraisal as Innocence } };
  const blamed = slips.filter(({ appraisal }) => isBlamed(appraisal));
  if (blamed.length > 0) return { standing: "broken", blamed };
  if (isUsable(one)) return { standing: "held", blamed };
  return { standing: isEstablished(one) || reading.kind === "reference" ? "idle" : "thin", blamed };
}

/** A delivery or a deposit moves an amount with no counterpart. It leaves the rule standing for other requests. */
function isOtherBusiness({ kind, conditions }: Reading, { seen }: Slip): boolean {
  const isOneSided = seen.after.expected === (seen.before?.expected ?? 0) || !seen.storedMoved;
  if (kind === "conserved") return isOneSided || conditions === 0;
  return kind === "moves" && isOneSided && (seen.storedMoved || seen.parts.some(({ after }) => !after));
}

/**
 * The routes by which the journey kept a reading. One that speaks of writes is not kept by a route that moved one side
 * alone, or that shared the work with another request.
 */
export function keepingRoutes({ reading, evidence, ground }: Case): Set<string> {
  const routesOf = (span: Case["ground"]["spans"][number]): string[] => [
    ...new Set(writesTo(reading, span).flatMap(({ routes }) => routes)),
  ];
  const all = ground.spans.map(routesOf);
  if (reading.measure) return new Set(all.flat());
  const slipped = evidence.slips.filter(({ end }) => end !== "caught-up").flatMap(({ span }) => routesOf(span));
  const kept = evidence.keptIn.map(({ span }) => routesOf(span)).filter((routes) => routes.length === 1);
  return new Set(kept.flat().filter((route) => !slipped.includes(route)));
}

export interface Wrong {
  row: Row;
  measure: Measure;
}

export function wrongOf({ row, after }: Observation): Wrong {
  return { row, measure: after };
}

/** `total` is the number of wrong rows, when `wrong` holds only some. */
export function outcomeOf(one: Case, rows: number, wrong: Wrong[], asks: boolean, total = wrong.length): CheckOutcome {
  const { reading } = one;
  const kept = new WrongRows();
  for (const { row, measure } of wrong) {
    const sample = sampleOf(reading, row, measure);
    kept.add(Object.values(sample.key), sample, measure.stored - measure.expected);
  }
  const [first] = wrong;
  const tally = `${total.toLocaleString("en-US")} of ${count(rows, "row")} ${total === 1 ? "breaks" : "break"} it`;
  return {
    verdict: first ? "broken" : "held",
    rows,
    wrong: total,
    summary: first ? `${sayWrong(reading, first)}${total > 1 ? ` ${tally}.` : ""}` : "",
    samples: kept.samples(),
    wrongRows: kept.identities,
    disputed: [],
    notes: [sayEvidence(one)],
    question: first && asks ? questionOf(reading) : undefined,
  };
}

const figureOf = (amount: number): string => String(Number(amount.toFixed(6)));

function sampleOf(reading: Reading, row: Row, { stored, expected }: Measure): Sample {
  const { kind, table, column, partsTable } = reading;
  const named = { table: table.name, key: keyOf(table, row), rule: ruleIn(reading) };
  const [wanted, actual] = [expected, stored].map((amount) => ({ [column]: figureOf(amount) })) as [Row, Row];
  if (!["reference", "agreement", "unique", "sign", "limit", "conserved"].includes(kind))
    return { problem: "differs", ...named, expected: wanted, actual };
  const limit = kind === "limit" && !partsTable ? wanted : null;
  return { problem: "violates", ...named, expected: limit, actual: { [column]: row[column] ?? null } };
}

function ruleIn({ kind, partsTable, links }: Reading): Sample["rule"] {
  if (kind === "reference") return { kind, other: links[0]?.parent.name };
  if (kind === "counterpart") return { kind: "sum", other: partsTable?.name };
  const isNamed = kind === "count" || kind === "sum" || kind === "limit" || kind === "sign";
  return isNamed ? { kind, other: partsTable?.name } : undefined;
}

function sayWrong({ kind, table, column, links, says }: Reading, { row, measure }: Wrong): string {
  const [stored, expected] = [measure.stored, measure.expected].map(figureOf);
  // Any other key may be a secret, which only a sample knows how to hide.
  const isSerial = (value: unknown): boolean => /^\d{1,12}$/.test(String(value));
  const key = table.key.every((name) => isSerial(row[name])) ? table.key.map((name) => `${name}=${row[name]}`) : [];
  const place = key.length > 0 ? `${table.name} ${key.join(", ")}` : `A row of ${table.name}`;
  if (kind === "conserved") return `The write took ${expected} from ${table.name}.${column} and gave ${stored}.`;
  if (kind === "reference") return `${place} points at a row of ${links[0]?.parent.name} that is not there.`;
  if (kind === "agreement") return `${place} has another ${column} than its row of ${links[0]?.parent.name} has.`;
  if (kind === "unique") return `${place} is one of ${stored} rows that are alike, although ${says}.`;
  if (kind === "limit") return `${place} has used ${stored}, and its limit is ${expected}.`;
  if (kind === "sign") return `${place} has ${column} ${stored}.`;
  return `${place} has ${column} ${stored}, where its rows give ${expected}.`;
}

/** "Yes" means that the app is right. */
function questionOf({ kind, table, column, links, partsTable, says }: Reading): string {
  const subject = `${table.name}.${column}`;
  if (kind === "reference") return `Are rows of ${table.name} meant to outlive their row of ${links[0]?.parent.name}?`;
  if (kind === "sign") return `May ${subject} be negative?`;
  if (kind === "count") return `May ${subject} differ from the number of ${partsTable?.name} that are there now?`;
  return `Is this a proper exception to the rule that ${says}?`;
}
