/** What a finding's wrong rows say, as the end of a sentence: "makes an extra payment of 6499 for order 1". */

import pluralize from "pluralize";
import { wordsIn } from "../model/name-hints.ts";
import type { Sample } from "../model/result.ts";
import { isEpoch } from "../model/values.ts";
import { uniqueBy } from "../support/group.ts";
import { withoutHex } from "./wording.ts";

type Value = string | null | undefined;

const MAX_VALUE_LENGTH = 40;
const MAX_NAMED_VALUES = 2;
const EMPTY = ["", "[]", "{}"];
/** A row is "of" such a number, as a payment is of 6499. It is "with" any other. */
const SIZE_WORDS = ["amount", "cent", "total"];

/** Tells of the one row that shows the harm best. */
export function sayHarm(samples: [Sample, ...Sample[]]): string {
  const [sample = samples[0]] = samples.toSorted((a, b) => vaguenessOf(a) - vaguenessOf(b));
  if (isWholeRow(sample)) return sayWholeRow(sample);
  const { table = "its rows", expected, actual, rule } = sample;
  const column = amountsIn(sample)[0] ?? plainColumnOf(sample);
  if (column === undefined) {
    const emptied = emptiedColumnOf(sample);
    if (emptied !== undefined) return `loses the ${emptied} of ${sayRow(sample)}`;
    return `leaves the wrong ${wrongColumnsOf(sample)[0] ?? "row"} in ${table}`;
  }
  const left = `leaves ${placeOf(sample, column)} at ${sayValue(cellOf(actual, column))}`;
  if (!expected || !isPlain(cellOf(expected, column))) return left;
  const due = sayValue(cellOf(expected, column));
  // Either the total or its parts may be what is wrong.
  if (rule?.kind === "sum" && rule.other) return `${left}, while its ${pluralize(nounOf(rule.other))} come to ${due}`;
  return `${left}, not ${due}`;
}

/** Amounts come first, then a row that should be gone, plain values, what was emptied, whole rows, and last what cannot be put in a few words. */
function vaguenessOf(sample: Sample): number {
  const isWhole = isWholeRow(sample);
  const shows = [
    isProviderCall(sample) || amountsIn(sample).length > 0,
    isUndeleted(sample),
    sample.problem === "missing" || (!isWhole && plainColumnOf(sample) !== undefined),
    !isWhole && emptiedColumnOf(sample) !== undefined,
    isWhole,
    true,
  ];
  return shows.indexOf(true);
}

function isWholeRow(sample: Sample): boolean {
  return sample.problem === "extra" || sample.problem === "missing" || isUndeleted(sample);
}

function isUndeleted({ problem, expected, actual }: Sample): boolean {
  return problem === "differs" && expected === null && actual !== null;
}

function sayWholeRow(sample: Sample): string {
  const { problem, table, expected, actual } = sample;
  const row = actual ?? expected ?? {};
  const amounts = amountsIn(sample);
  const texts = Object.keys(row).filter((column) => !isLink(column, sample) && isTelling(row[column]));
  const named = [...new Set([...amounts, ...texts])].slice(0, MAX_NAMED_VALUES);
  const held = named.length > 0 ? `, with ${named.map((name) => `${name} ${sayValue(row[name])}`).join(" and ")}` : "";
  if (isProviderCall(sample)) return `calls the ${table} once too ${problem === "extra" ? "often" : "few"}${held}`;
  if (isUndeleted(sample)) return `keeps a row${table ? ` of ${table}` : ""} that should be gone${held}`;

  const size = amounts.find((column) => SIZE_WORDS.includes(wordsIn(column).at(-1) ?? ""));
  const details = size === undefined ? held : ` of ${row[size]}${sayParent(sample)}`;
  const noun = table ? nounOf(table) : "row";
  return problem === "extra" ? `makes an extra ${noun}${details}` : `loses one ${noun}${details}`;
}

/** Of several links, nothing says which row this one is for. */
function sayParent({ key, expected, actual }: Sample): string {
  const row = actual ?? expected ?? {};
  const [link, rival] = Object.keys(row).filter(
    (column) => !Object.hasOwn(key, column) && /.(_id|Id)$/.test(column) && isNumber(row[column]),
  );
  return link === undefined || rival ? "" : ` for ${link.replace(/(_id|Id)$/, "")} ${row[link]}`;
}

export function sayBrokenRule(check: string, samples: Sample[]): string {
  const broken = samples.filter(({ problem }) => problem === "violates");
  const [first] = broken;
  const learned = first && sayLearnedRule(first);
  if (learned) return learned;
  // Where a row holds many numbers, nothing says which of them is to blame.
  const amounts = broken
    .filter((sample) => amountsIn(sample).length <= MAX_NAMED_VALUES)
    .flatMap((sample) => amountsIn(sample).map((column) => [placeOf(sample, column), cellOf(sample.actual, column)]));
  const named = uniqueBy(amounts, ([place]) => place).map(([place, value]) => `${place} at ${value}`);
  if (named.length === 0) return `breaks the rule "${check}"`;
  const left = `leaves ${named.slice(0, MAX_NAMED_VALUES).join(" and ")}`;
  // A number below zero speaks for itself.
  return first?.rule?.kind === "sign" ? left : `${left}, against the rule "${check}"`;
}

function sayLearnedRule(sample: Sample): string | undefined {
  const { rule, expected, actual } = sample;
  const [[column = "", value] = []] = Object.entries(actual ?? {});
  if (rule?.kind === "reference" && rule.other) {
    const parent = isNumber(value) ? `${nounOf(rule.other)} ${value}` : `a row of ${rule.other}`;
    return `leaves ${sayRow(sample)} pointing at ${parent}, which does not exist`;
  }
  if (rule?.kind !== "limit" || !isNumber(value)) return undefined;
  if (rule.other)
    return `takes ${pluralize(nounOf(rule.other))} over the limit of ${value} in ${placeOf(sample, column)}`;
  const limit = cellOf(expected, column);
  return isNumber(limit) ? `takes ${placeOf(sample, column)} to ${value}, over its limit of ${limit}` : undefined;
}

/** The first word that did not survive, or the words that went missing. Undefined where that takes too long to say. */
export function sayMangling(sample: Sample): string | undefined {
  const [column = ""] = wrongColumnsOf(sample);
  const [typed = [], stored = []] = [sample.expected, sample.actual].map((row) => cellOf(row, column)?.split(" "));
  const start = typed.findIndex((word, index) => word !== stored[index]);
  const end = typed.length === stored.length ? start + 1 : undefined;
  const [was = "", is = ""] = [typed, stored].map((words) => words.slice(start, end).join(" "));
  if (start < 0 || !isShort(was) || !isShort(is)) return undefined;
  return `mangles ${placeOf(sample, column)}: «${was}» ends up as «${is}»`;
}

/** What one row of the table is called. */
function nounOf(table: string): string {
  return pluralize.singular(table.replace(/^.*\./, ""));
}

function sayRow({ table, key }: Sample): string {
  const [id, more] = Object.values(key);
  if (!table) return "a row";
  return isNumber(id) && more === undefined ? `${nounOf(table)} ${id}` : `a row of ${table}`;
}

/** One side may lack a column, and a column may be called `constructor`. */
function cellOf(row: Sample["actual"], column: string): Value {
  return row && Object.hasOwn(row, column) ? row[column] : undefined;
}

function placeOf({ table }: Sample, column: string): string {
  return table ? `${table}.${column}` : column;
}

function isShort(value: Value): boolean {
  return withoutHex(value ?? "") === (value ?? "") && (value ?? "").length <= MAX_VALUE_LENGTH;
}

/** Short, and not a document. */
function isPlain(value: Value): boolean {
  return isShort(value) && !/^[[{].*[\]}]$/s.test(value ?? "");
}

/** Not a flag, a time of day, a token or a document. */
function isTelling(value: Value): boolean {
  return isShort(value) && /^[\p{L}\d][^:]+$/u.test(value ?? "") && !/[\da-f-]{16}|^\d+$/i.test(value ?? "");
}

/** A word, such as a status, says more than a time or a link that changed with it. */
function plainColumnOf(sample: Sample): string | undefined {
  const { actual, expected } = sample;
  const plain = wrongColumnsOf(sample).filter(
    (column) => isPlain(cellOf(actual, column)) && (cellOf(actual, column) || isPlain(cellOf(expected, column))),
  );
  return plain.find((column) => isTelling(cellOf(actual, column))) ?? plain[0];
}

function emptiedColumnOf(sample: Sample): string | undefined {
  const isEmpty = (value: Value): boolean => EMPTY.includes(value ?? "");
  return wrongColumnsOf(sample).find(
    (column) => isEmpty(cellOf(sample.actual, column)) && !isEmpty(cellOf(sample.expected, column)),
  );
}

function isLink(column: string, { key }: Sample): boolean {
  return Object.hasOwn(key, column) || wordsIn(column).at(-1) === "id";
}

function sayValue(value: Value): string {
  return value === null || value === undefined ? "NULL" : isNumber(value) ? value : `"${value}"`;
}

function isNumber(value: Value): boolean {
  return /^-?\d{1,18}(\.\d{1,12})?$/.test(value ?? "") && !isEpoch(value ?? "");
}

export function isProviderCall({ table }: Sample): boolean {
  return table?.startsWith("provider ") ?? false;
}

export function wrongColumnsOf({ expected, actual }: Sample): string[] {
  const columns = Object.keys({ ...expected, ...actual });
  return expected && actual ? columns.filter((column) => cellOf(expected, column) !== cellOf(actual, column)) : columns;
}

/** The wrong numbers that are no key, link or time, the furthest off first. */
export function amountsIn(sample: Sample): string[] {
  const { expected, actual } = sample;
  const offBy = (column: string): number =>
    Math.abs(Number(cellOf(actual, column) ?? 0) - Number(cellOf(expected, column) ?? 0));
  // In a whole row that should or should not be there, one digit is as likely to be a position or a code.
  const isDigit = (column: string): boolean =>
    !(expected && actual) && /^\d$/.test(cellOf(actual ?? expected, column) ?? "");
  return wrongColumnsOf(sample)
    .filter((column) => !sample.texts?.includes(column))
    .filter(
      (column) => !isLink(column, sample) && [expected, actual].every((row) => !row || isNumber(cellOf(row, column))),
    )
    .filter((column) => sample.problem === "violates" || (offBy(column) > 0 && !isDigit(column)))
    .sort((a, b) => offBy(b) - offBy(a));
}

/** Without the columns that are right, which would bury the others. A row that is equal as shown is kept whole. */
export function onlyWrongIn(sample: Sample): Sample {
  const { problem, expected, actual } = sample;
  const wrong = wrongColumnsOf(sample);
  if (problem !== "differs" || !expected || !actual || wrong.length === 0) return sample;
  const only = (row: typeof actual): typeof actual =>
    Object.fromEntries(Object.entries(row).filter(([column]) => wrong.includes(column)));
  return { ...sample, expected: only(expected), actual: only(actual) };
}

/** One wrong row on one line. */
export function saySample(sample: Sample): string {
  const { problem, table = "", key, expected, actual } = onlyWrongIn(sample);
  const say = (row: Sample["actual"]): string =>
    Object.entries(row ?? {})
      .map(([column, value]) => `${column} ${sayValue(value)}`)
      .join(", ");
  const wrong = {
    differs: `has ${say(actual) || "no row"}; expected ${say(expected) || "no row"}`,
    violates: `breaks the rule: ${say(actual)}`,
    extra: `is extra: ${say(actual)}`,
    missing: `is missing: ${say(expected)}`,
  };
  return withoutHex([table, say(key), wrong[problem]].filter(Boolean).join(" "));
}
