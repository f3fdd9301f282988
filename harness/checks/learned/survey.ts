/**
 * Holds every old row to the rules that the sample established, inside the database. With no journey, nothing shows
 * what the app does, so a row that breaks a rule which nearly all others keep is only ever a question.
 */
import type pg from "pg";
import type { CheckOutcome } from "../outcome.ts";
import { STRAY_SHARE } from "./evidence.ts";
import { isNamedAsTotal } from "./mine/hints.ts";
import { sqlColumn } from "./rows/catalog.ts";
import { type LearnedRule, outcomeOf, type Wrong } from "./rule.ts";
import { type Case, isEstablished } from "./weigh.ts";

const SHOWN_ROWS = 100;

/** A value that was copied or looked up once drifts from its source in every sound app. */
export function speaksOfOldRows({ cases: [one] }: LearnedRule): boolean {
  const { reading, evidence } = one;
  const isCopy = reading.partsTable !== undefined && evidence.largestFamily < 2 && !reading.isGuarded;
  return reading.sql !== undefined && isEstablished(one) && !reading.looksUp && !isCopy;
}

/** Gives nothing when the whole table shows that it is no rule, or when its exceptions have an innocent reading. */
export async function surveyRule(client: pg.PoolClient, { cases }: LearnedRule): Promise<CheckOutcome | undefined> {
  const [first] = cases;
  const survey = await surveyCase(client, first);
  if (survey.wrong === 0) return outcomeOf(first, survey.rows, [], false);
  for (const rival of cases.slice(1)) {
    const { rows, wrong } = await surveyCase(client, rival);
    if (wrong === 0) return outcomeOf(rival, rows, [], false);
  }
  if (survey.wrong > survey.telling * STRAY_SHARE || isInnocent(first, survey)) return undefined;
  return outcomeOf(first, survey.rows, survey.shown, true, survey.wrong);
}

interface Survey {
  rows: number;
  telling: number;
  wrong: number;
  tooHigh: number;
  shown: Wrong[];
}

/** A running total is never too low, and nothing is ever deleted from an audit trail. */
function isInnocent({ reading, ground }: Case, { wrong, tooHigh }: Survey): boolean {
  if (reading.kind === "reference") return !ground.losingRows.has(reading.table);
  const mayRunOn = reading.partsTable !== undefined && !reading.isFiltered && !reading.isGuarded;
  return mayRunOn && tooHigh === wrong && !isNamedAsTotal(reading, ground.hints);
}

async function surveyCase(client: pg.PoolClient, { reading }: Case): Promise<Survey> {
  const { sql, tolerance, table, column } = reading;
  const isWrong = `abs(r.stored - r.expected) > ${tolerance} + abs(r.stored) * 1e-14`;
  const counted = await client.query(
    `select count(*)::float8 as rows, count(*) filter (where r.stored <> 0 or r.expected <> 0)::float8 as telling,
       count(*) filter (where ${isWrong})::float8 as wrong,
       count(*) filter (where ${isWrong} and r.stored > r.expected)::float8 as "tooHigh"
     from (${sql}) r`,
  );
  const counts: Omit<Survey, "shown"> = counted.rows[0];
  if (counts.wrong === 0) return { ...counts, shown: [] };

  const keys = table.key.map((name) => sqlColumn("r", name));
  const same = table.key.map((name) => `${sqlColumn("o", name)} = ${sqlColumn("r", name)}`).join(" and ");
  const own = same ? `(select ${sqlColumn("o", column)}::text from ${table.sqlName} o where ${same})` : "null";
  const { rows } = await client.query({
    text: `select r.stored::float8, r.expected::float8, ${[own, ...keys.map((key) => `${key}::text`)].join(", ")}
           from (${sql}) r where ${isWrong} ${same && `order by ${keys.join(", ")}`} limit ${SHOWN_ROWS}`,
    rowMode: "array",
  });
  const shown = rows.map(([stored, expected, ...cells]): Wrong => {
    const row = Object.fromEntries([column, ...table.key].map((name, place) => [name, cells[place]]));
    return { row, measure: { stored, expected, telling: 0 } };
  });
  return { ...counts, shown };
}
