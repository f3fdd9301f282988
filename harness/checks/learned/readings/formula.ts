/** Readings that work one column of a row out from others: a sum, a product, or a percentage of an amount. */
import { columnOf, type Link, sqlColumn, type Table } from "../rows/catalog.ts";
import { amountOf, type Row, type State } from "../rows/state.ts";
import { familyOf, observeFamilies } from "./family.ts";
import {
  A_CENT,
  amountSql,
  EXACT,
  linkSql,
  type Measure,
  nameOf,
  observeWritten,
  type Reading,
  selectSql,
  toleranceOf,
} from "./reading.ts";

export interface Term {
  column: string;
  sign: 1 | -1;
}

/** Where a percentage is kept: in the row itself, in the row that it points at, or in its only child. */
export interface Percentage {
  column: string;
  parent?: Link;
  child?: Link;
}

/** Rounding hides a mismatch in amounts below this. */
const SMALLEST_TELLING_SHARE = 50;
const A_UNIT = 0.9999;

export function addsUp(table: Table, column: string, unsorted: Term[]): Reading {
  const terms = unsorted.toSorted((left, right) => right.sign - left.sign);
  const spell = (cell: (name: string) => string, minus: string): string =>
    terms
      .map((term) => `${term.sign > 0 ? "+" : minus} ${cell(term.column)}`)
      .join(" ")
      .replace(/^\+ /, "");
  const names = terms.map((term) => term.column);
  const measure = (_: State, row: Row): Measure => {
    const amounts = terms.map((term) => term.sign * amountOf(row, term.column));
    const expected = amounts.reduce((sum, amount) => sum + amount, 0);
    const sizes = [expected, ...amounts].map(Math.abs).filter((size) => size > EXACT);
    return { stored: amountOf(row, column), expected, telling: sizes.length > 2 ? Math.min(...sizes) : 0 };
  };
  const sql = spell((name) => `${amountSql("t", name)}::numeric`, "-");
  return formula({ table, column, measure }, names, {
    words: spell((name) => name, "−"),
    sql,
    tolerance: toleranceOf(table, column),
  });
}

export function multiplies(table: Table, column: string, factors: [string, string]): Reading {
  const measure = (_: State, row: Row): Measure => {
    const [left, right] = factors.map((name) => amountOf(row, name)) as [number, number];
    const expected = left * right;
    return { stored: amountOf(row, column), expected, telling: left === 1 || right === 1 ? 0 : expected };
  };
  const sql = factors.map((name) => `${amountSql("t", name)}::numeric`).join(" * ");
  return formula({ table, column, measure }, factors, { words: factors.join(" × "), sql, tolerance: A_CENT });
}

/** With `sign`, the percentage is added to the base or taken off it. With 0, it is the share alone. */
export function takesShare(table: Table, column: string, base: string, rate: Percentage, sign: 1 | 0 | -1): Reading {
  const { parent, child } = rate;
  const holderOf = (state: State, row: Row): Row | null | undefined => {
    if (parent) return state.parentOf(parent, row);
    const family = child ? familyOf(child, state, row) : [row];
    return family?.length === 1 ? family[0] : undefined;
  };
  const measure = (state: State, row: Row): Measure | undefined => {
    const holder = holderOf(state, row);
    if (!holder) return undefined;
    const share = (amountOf(row, base) * amountOf(holder, rate.column)) / 100;
    const expected = sign === 0 ? share : amountOf(row, base) + sign * share;
    const telling = Math.min(share, expected) >= SMALLEST_TELLING_SHARE || !Number.isInteger(amountOf(row, column));
    return { stored: amountOf(row, column), expected, telling: telling ? share : 0, parts: child && [holder] };
  };
  const link = parent ?? child;
  const holder = parent?.parent ?? child?.child ?? table;
  const spell = (amount: string, percent: string, times: string, minus: string): string =>
    `${amount} ${times} ${sign === 0 ? percent : `(100 ${sign > 0 ? "+" : minus} ${percent})`} / 100`;
  const sql = spell(`${amountSql("t", base)}::numeric`, amountSql(link ? "r" : "t", rate.column), "*", "-");
  const words = spell(base, link ? nameOf(holder, rate.column) : rate.column, "×", "−");
  const tolerance = columnOf(table, column).holds === "integer" ? A_UNIT : A_CENT;
  const plain = formula({ table, column, measure }, link ? [base] : [base, rate.column], { words, sql, tolerance });
  if (!link) return plain;

  const siblings = `select count(*) from ${holder.sqlName} s where ${linkSql(link, "s", "t")}`;
  const join = parent ? linkSql(link, "t", "r") : `${linkSql(link, "r", "t")} where (${siblings}) = 1`;
  const linked: Reading = {
    ...plain,
    reads: [...plain.reads, nameOf(holder, rate.column)],
    tables: [table, holder],
    links: [link],
    looksUp: true,
    sql: selectSql(table, amountSql("t", column), sql, `join ${holder.sqlName} r on ${join}`),
  };
  if (parent) return linked;
  const total = { link, fold: "sum" as const, factors: [], filters: [] };
  return { ...linked, partsTable: holder, observe: (span) => observeFamilies(column, total, span, measure) };
}

function formula(
  subject: Required<Pick<Reading, "table" | "column" | "measure">>,
  inputs: string[],
  { words, sql, tolerance }: { words: string; sql: string; tolerance: number },
): Reading {
  const { table, column } = subject;
  const name = `${nameOf(table, column)} = ${words}`;
  return {
    ...subject,
    ...{ kind: "formula", topic: `${nameOf(table, column)} formula`, name, says: name, tolerance },
    reads: [column, ...inputs].map((input) => nameOf(table, input)),
    tables: [table],
    links: [],
    conditions: 1,
    observe: (span) => observeWritten(subject, [column, ...inputs], span),
    sql: selectSql(table, `coalesce(${sqlColumn("t", column)}, 0)`, sql),
  };
}
