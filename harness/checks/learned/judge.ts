/** Judges learned rules: on the journey that they were learned from, and on the rows that later writes changed. */
import type pg from "pg";
import { type CheckOutcome, unverified } from "../outcome.ts";
import { appraise, isBlamed, type Setting } from "./appraise.ts";
import { isSlip, writesTo } from "./evidence.ts";
import { isCutShort, LEARNING_LIMITS, type Stretch } from "./learn.ts";
import { Fetcher, valuesOf } from "./rows/fetch.ts";
import { changesByTable, imagesOf, type Span } from "./rows/state.ts";
import { keepingRoutes, type LearnedRule, outcomeOf, wrongOf } from "./rule.ts";
import { type Case, isSure } from "./weigh.ts";

const NOT_EXERCISED = "No write touched the rows that it speaks of.";
const MAY_BE_INNOCENT = "It did not hold, for a reason that may be innocent.";

/** What the journey showed, and the step at which it first broke. */
export function journeyOutcome({ cases: [first], blamed }: LearnedRule): {
  outcome: CheckOutcome;
  step: string | null;
} {
  const asks = blamed.every(({ appraisal }) => appraisal === "question");
  const wrong = [...new Map(blamed.map(({ slip }) => [slip.seen.id, wrongOf(slip.seen)])).values()];
  const outcome = outcomeOf(first, Math.max(1, first.evidence.judged.size), wrong, asks);
  return { outcome, step: blamed[0]?.slip.span.step ?? null };
}

/**
 * Judges the rows that `stretch` changed, which has to end at the present. `wasDisturbed` says that requests overlapped
 * or that something failed. `client` only reads, on one snapshot.
 */
export async function judgeChanges(
  client: pg.PoolClient,
  rules: LearnedRule[],
  stretch: Stretch,
  { wasDisturbed }: { wasDisturbed: boolean },
): Promise<Map<LearnedRule, CheckOutcome>> {
  const written = new Set(stretch.changes.map(({ table }) => table));
  const flooded = new Set(stretch.changes.filter(isCutShort).map(({ table }) => table));
  const tablesOf = ({ cases }: LearnedRule): string[] =>
    cases.flatMap(({ reading }) => reading.tables.map(({ name }) => name));
  const touched = rules.filter((rule) => tablesOf(rule).some((table) => written.has(table)));
  const readings = touched.flatMap(({ cases }) => cases.map(({ reading }) => reading));
  const tables = new Map(readings.flatMap((reading) => reading.tables.map((table) => [table.name, table] as const)));
  const changes = changesByTable(stretch.changes, tables);

  await client.query(LEARNING_LIMITS);
  const fetcher = new Fetcher(client);
  await fetcher.around(changes, [...new Set(readings.flatMap(({ links }) => links))]);
  for (const { table, column } of readings.filter(({ kind }) => kind === "unique"))
    await fetcher.having(table, column, valuesOf(imagesOf(changes.get(table)), column));
  const after = fetcher.state();
  const span: Span = { step: null, before: after.undo(changes), after, changes, writes: stretch.writes };

  const outcomeOfRule = (rule: LearnedRule): CheckOutcome => {
    if (tablesOf(rule).some((table) => flooded.has(table))) return unverified("Too many of its rows changed at once.");
    if (!touched.includes(rule)) return unverified(NOT_EXERCISED);
    const outcome = judgeSpan(rule, span);
    // Requests that came one at a time and went well put a rule on trial, as the journey did.
    const hasSlipped = outcome.hasSlipped || outcome.verdict === "broken";
    const isRefuted = outcome.hasSlipped || (outcome.verdict === "broken" && !isSure(rule.cases[0]));
    rule.isRetired ||= !wasDisturbed && isRefuted && settingOf(rule.cases[0], span) === "trial";
    return rule.isRetired ? { ...unverified(MAY_BE_INNOCENT), hasSlipped } : outcome;
  };
  return new Map(rules.map((rule) => [rule, outcomeOfRule(rule)]));
}

export function judgeSpan({ cases }: LearnedRule, span: Span): CheckOutcome {
  const verdicts = cases.map((one) => {
    const observations = one.reading.observe(span);
    const slips = observations.filter((seen) => isSlip(one.reading, seen));
    const appraised = slips.map((seen) => ({ seen, appraisal: appraise(one, span, seen, settingOf(one, span)) }));
    return { rows: observations.length, slips, blamed: appraised.filter(({ appraisal }) => isBlamed(appraisal)) };
  });
  const [{ rows, slips, blamed }] = verdicts as [(typeof verdicts)[number]];
  if (rows === 0) return unverified(NOT_EXERCISED);
  // A rival that would excuse the slip for want of evidence has slipped all the same.
  const isBroken = blamed.length > 0 && verdicts.every((verdict) => verdict.slips.length > 0);
  if (!isBroken && slips.length > 0) return { ...unverified(MAY_BE_INNOCENT), hasSlipped: true };
  const asks = blamed.every(({ appraisal }) => appraisal === "question");
  return outcomeOf(
    cases[0],
    rows,
    blamed.map(({ seen }) => wrongOf(seen)),
    asks,
  );
}

function settingOf(one: Case, span: Span): Setting {
  const known = keepingRoutes(one);
  const writes = writesTo(one.reading, span);
  return writes.every(({ routes }) => routes.length > 0 && routes.every((route) => known.has(route)))
    ? "trial"
    : "elsewhere";
}
