/** The single values of some written rows, and whether one of them holds what a user typed, in whatever format. */
import type { RowChange, TableChange } from "../../model/tables.ts";
import { isOpaque } from "./hints.ts";
import { jsonSlots } from "./slots.ts";

/** A column of one row or, in a JSON column, one value inside it. */
export interface Cell {
  table: string;
  /** `settings.theme` for a value inside JSON. */
  column: string;
  row: RowChange;
  before: string | null;
  after: string | null;
}

const MIN_WORD_CHARS = 3;

export function cellsOf(changes: readonly TableChange[]): Cell[] {
  return changes.flatMap(({ table, rows }) =>
    rows.flatMap((row) =>
      Object.keys(row.after ?? row.before ?? {}).flatMap((column) => {
        const [before, after] = [valuesIn(column, row.before?.[column]), valuesIn(column, row.after?.[column])];
        return [...new Set([...before.keys(), ...after.keys()])].map((path) => ({
          ...{ table, column: path, row },
          ...{ before: before.get(path) ?? null, after: after.get(path) ?? null },
        }));
      }),
    ),
  );
}

export function cellsIn({ table, before, after }: RowChange & { table: string }): Cell[] {
  return cellsOf([{ table, inserted: 0, updated: 1, deleted: 0, rows: [{ before, after }] }]);
}

function valuesIn(column: string, text: string | null = null): Map<string, string | null> {
  const slots = text !== null && /^[[{]/.test(text) ? jsonSlots(text) : [];
  if (slots.length === 0) return new Map([[column, text]]);
  return new Map(slots.map(({ path, value, type }) => [[column, ...path].join("."), type === "null" ? null : value]));
}

export function wasWritten({ before, after }: Cell): boolean {
  return before !== after;
}

export function placeOf({ table, column }: Pick<Cell, "table" | "column">): string {
  return `${table}.${column}`;
}

/** `user[tag_line]`, `form-0-tagLine` and `settings.tagline` are one name. */
export function isSameName(one: string, other: string): boolean {
  return stemOf(one) !== "" && stemOf(one) === stemOf(other);
}

function stemOf(name: string): string {
  return essenceOf(name.split(/[[\].]|-\d+-/).findLast((part) => /\D/.test(part)) ?? "");
}

/** Its letters and digits, which trimming, lower-casing and most ways of formatting leave alone. */
export function essenceOf(text: string): string {
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
}

/** Free text, as opposed to a number, a date or a token. */
export function isWords(text: string): boolean {
  const isTime = /^\d{4}-\d\d-\d\d/.test(text);
  return !isTime && !isOpaque(text) && /\p{L}/u.test(text) && essenceOf(text).length >= MIN_WORD_CHARS;
}

/** Text may be split, clipped or cleaned on its way in, so half of its words are enough. */
export function isKeptIn(typed: string, texts: readonly string[]): boolean {
  const all = texts.map(essenceOf).join(" ");
  const words = typed
    .replace(/<[^<>]*>/g, " ")
    .split(/[\s,;]+/)
    .map(essenceOf)
    .filter((word) => word.length >= MIN_WORD_CHARS);
  const found = words.filter((word) => all.includes(word));
  return all.includes(essenceOf(typed)) || (found.length > 0 && found.length * 2 >= words.length);
}
