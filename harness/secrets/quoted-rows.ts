/** Rows that turn up whole inside a sentence: Postgres quotes one when it rejects it, and so do Gauntlet's own messages. */
import { messageOf } from "../support/errors.ts";
import { escapeRegExp } from "../support/text/escape.ts";
import { isSecret, suspicionOf } from "./names.ts";
import type { Range } from "./value-index.ts";

const GAP = "(?: |%20|\\+)";
const OPENINGS = ["failing row contains", "Zeile enthält", "ligne en échec contient", "fila que falla contiene"];
const FAILING_ROW = new RegExp(`(?:${OPENINGS.join("|").replaceAll(" ", GAP)})${GAP}(?:\\(|%28|&#40;)`, "gi");
/** A value may hold `).` too, so the row ends at the last one on the line. */
const ROW_END = /(?:\)|%29|&#41;)\.(?!.*(?:\)|%29|&#41;)\.)/;
const FAILING_KEY = /\bKey \(([^)\n]{1,200})\)=\((.*)\)(?= (?:already|is |conflicts))/g;
const MAX_DEPTH = 4;
const MIN_QUOTED_LENGTH = 3;
const OWN_QUOTE = /⟪([^⟫]*)⟫?/g;

/** The values in Postgres's DETAIL lines. They come without column names, so none of a failing row can be kept. */
export function findFailingRows(text: string): Range[] {
  const rows = [...text.matchAll(FAILING_ROW)].map(({ index, 0: opening }) => {
    const start = index + opening.length;
    const length = text.slice(start).search(ROW_END);
    return { start, end: length < 0 ? text.length : start + length };
  });
  const keys = [...text.matchAll(FAILING_KEY)].flatMap(({ index, 0: whole, 1: columns = "", 2: values = "" }) => {
    const isHidden = columns.split(", ").some((column) => isSecret(suspicionOf(column), values));
    const end = index + whole.length - 1;
    return isHidden ? [{ start: end - values.length, end }] : [];
  });
  return [...rows, ...keys].filter(({ start, end }) => end > start);
}

/** A value with a line break carries a failing row over several lines of a log. */
export function leavesRowOpen(line: string, wasOpen: boolean): boolean {
  return (wasOpen || line.search(FAILING_ROW) >= 0) && !/\)(?:\.|\W*$)/.test(line);
}

/** Marks the database's data in a message, so that redaction can leave it out where it may be somebody's. */
export function quoteData(text: string): string {
  return `⟪${text.replace(/[⟪⟫]/g, "")}⟫`;
}

function textsIn(value: unknown, depth = 0): string[] {
  if (typeof value === "string" || typeof value === "number")
    return [String(value), JSON.stringify(value).replace(/^"|"$/g, "")];
  const isNested = typeof value === "object" && value !== null && depth < MAX_DEPTH && !ArrayBuffer.isView(value);
  return isNested ? Object.values(value).flatMap((part) => textsIn(part, depth + 1)) : [];
}

/** Makes the call of a user's function on `row`. If it throws, the row's values are marked in the message. */
export function callOnRow<Answer>(call: () => Answer, row: unknown): Answer {
  try {
    return call();
  } catch (error) {
    const message = messageOf(error);
    const quoted = textsIn(row).filter((text) => text.length >= MIN_QUOTED_LENGTH && message.includes(text));
    if (quoted.length === 0) throw error;
    const longestFirst = quoted.sort((left, right) => right.length - left.length).map(escapeRegExp);
    throw new Error(message.replace(new RegExp(longestFirst.join("|"), "g"), quoteData));
  }
}

/** Takes the marks out, and with `replacement` what they enclose too. */
export function unquoteData(text: string, replacement?: string): string {
  return text.includes("⟪") ? text.replace(OWN_QUOTE, (_quote, data: string) => replacement ?? data) : text;
}
