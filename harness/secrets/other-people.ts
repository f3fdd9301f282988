/**
 * In a database that Gauntlet did not seed, every row that the run did not make may be a real person's. Such a row is
 * shown only by its key and by the numbers that changed or are disputed. Its texts are hidden wherever else they turn
 * up, and so is anything with the form of an email address, a phone number or a bank account.
 */
import type { MailEvent } from "../model/events.ts";
import type { Sample } from "../model/result.ts";
import type { RowChange, RowImage, TableChange, TableShape } from "../model/tables.ts";
import { isOrdinary } from "./names.ts";
import { MIN_VALUE_LENGTH, type Occurrence, ValueIndex } from "./value-index.ts";

export const PRIVATE = "[private]";
const PRIVATE_CHANGED = "[private, changed]";
const MAX_VALUES = 50_000;
const MAX_READ_VALUES = 200_000;
const MAX_VALUE_LENGTH = 300;
const MIN_NAME_LENGTH = 3;
const PIECE = new RegExp(`.{1,${MAX_VALUE_LENGTH}}`, "g");
const SHORT_WORD = /(?<![\p{L}\p{N}])\p{Lu}\p{Ll}{2,4}(?![\p{L}\p{N}])/gu;
const NAME_COLUMN = /(?:first|last|full|sur|family|given|nick|user|display)_?name$|^(?:login|handle)$/i;

/** Longer runs of digits, and those with a leading zero, are more likely phone or account numbers than amounts. */
const AMOUNT = /^(?:-?(?:0|[1-9]\d{0,8})(?:\.\d+)?|[tf]|true|false)$/;
const IDENTIFIER = /^(?:\d{1,9}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/i;
const ID_COLUMN = /(?:^|_)id$|[a-z]Id$/;
const NAME_OR_NUMBER = /^(?:\p{Lu}[\p{L}'-]+ \p{Lu}[\p{L}'-]+|\d{7,})$/u;
const PERSONAL_COLUMN =
  /e_?mail|phone|mobile|iban|account_?n|address|street|birth|ssn|passport|(?:first|last|full|sur|family|given)_?name/i;
/** A value that many rows share, such as `awaiting_first_payment`. */
const KEYWORD = /^[a-z_]+$|^[A-Z_]+$|^(?:\{\}|\[\])$/;
const PERSONAL_FORMS =
  /(?<![\w.+-])[\w.+-]{1,64}(?:@|%40)[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63}){0,5}\.[a-z]{2,24}\b|\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}(?: ?[A-Z\d]{1,3})?\b|(?<![\w+])\+\d(?:(?: ?\(\d{1,4}\))?[ -]?\d){7,14}\b/g;
/** Actors' addresses end in a tag of eight hexadecimal digits. */
const ACTORS_EMAIL = /\.[\da-f]{8}(?:\+[\w-]+)?(?:@|%40)example\.com$/;
/** A driver makes a moment of a date, such as a birthday. */
const TIME_OF_DAY = /^T\d\d:/;
const LETTER = /[\p{L}\p{N}]/u;

export interface ColumnText {
  column: string;
  text: string;
}

export function isPersonalColumn(column: string): boolean {
  return PERSONAL_COLUMN.test(column);
}

/** Whether hiding the value everywhere protects somebody, more than it wrecks a report. */
function isTelling(column: string, value: string): boolean {
  if (value.length < MIN_VALUE_LENGTH || ID_COLUMN.test(column) || ACTORS_EMAIL.test(value)) return false;
  if (KEYWORD.test(value)) return false;
  return (
    isPersonalColumn(column) ||
    NAME_COLUMN.test(column) ||
    !isOrdinary(value) ||
    (NAME_OR_NUMBER.test(value) && !AMOUNT.test(value))
  );
}

export class OtherPeople {
  readonly #values = new ValueIndex();
  #valueCount = 0;
  readonly #read = new Set<string>();
  /** Too short for the index, so they are hidden as whole words. */
  readonly #shortNames = new Set<string>();
  readonly #keys = new Map<string, string[]>();
  /** The rows that the run inserted, by table and key. */
  readonly #ownRows = new Set<string>();

  learnTables(tables: readonly TableShape[]): void {
    for (const { name, key } of tables) this.#keys.set(name, key);
  }

  learnChanges(changes: readonly TableChange[]): void {
    for (const { table, rows } of changes) {
      for (const { before, after } of rows) {
        if (before && !this.#isOwn(table, before)) this.learnRow(table, before);
        else if (after) this.#ownRows.add(this.#identity(table, after));
      }
    }
  }

  /** Takes a row that was there before the run. */
  learnRow(table: string, row: RowImage): void {
    const key = this.#keys.get(table) ?? [];
    for (const [column, value] of Object.entries(row)) {
      if (value && !key.includes(column) && isTelling(column, value) && this.#valueCount++ < MAX_VALUES)
        this.#values.add(value.slice(0, MAX_VALUE_LENGTH));
    }
  }

  /** Takes a text that the app read from somebody's row. A page may show any line of it alone. */
  learnRead(column: string, text: string): void {
    if (NAME_COLUMN.test(column) && text.length >= MIN_NAME_LENGTH && text.length < MIN_VALUE_LENGTH) {
      if (this.#shortNames.size < MAX_VALUES && /^\p{Lu}\p{Ll}+$/u.test(text)) this.#shortNames.add(text);
    }
    for (const piece of text.match(PIECE) ?? []) {
      const value = piece.trim();
      if (this.#read.size >= MAX_READ_VALUES || this.#read.has(value) || !isTelling(column, value)) continue;
      this.#read.add(value);
      this.#values.add(value);
    }
  }

  /** Mail that goes to no actor was written for somebody else. */
  maskMail(mail: MailEvent): MailEvent {
    if (mail.to.some((address) => ACTORS_EMAIL.test(address))) return mail;
    return { ...mail, to: mail.to.map(() => PRIVATE), subject: PRIVATE, text: PRIVATE, html: "", links: [] };
  }

  findIn(text: string): Occurrence[] {
    const isWhole = ({ start, end }: Occurrence): boolean =>
      end - start > 2 * MIN_VALUE_LENGTH ||
      TIME_OF_DAY.test(text.slice(end, end + 4)) ||
      !(LETTER.test(text[start - 1] ?? "") || LETTER.test(text[end] ?? ""));
    const byForm = [...text.matchAll(PERSONAL_FORMS)]
      .filter(({ 0: value }) => !ACTORS_EMAIL.test(value))
      .map(({ index, 0: value }) => ({ start: index, end: index + value.length, value }));
    const words = this.#shortNames.size > 0 ? [...text.matchAll(SHORT_WORD)] : [];
    const byName = words
      .filter(({ 0: word }) => this.#shortNames.has(word))
      .map(({ index, 0: value }) => ({ start: index, end: index + value.length, value }));
    return [...this.#values.find(text).filter(isWhole), ...byForm, ...byName];
  }

  maskChange(table: string, { before, after }: RowChange): RowChange {
    if (!before || this.#isOwn(table, before)) return { before, after };
    const key = this.#keys.get(table) ?? ["id"];
    const [earlier, later] = mask(before, after, (column) => key.includes(column));
    return { before: earlier, after: later };
  }

  maskSample(sample: Sample): Sample {
    const { problem, table, key, expected, actual, disputed } = sample;
    if (table !== undefined && this.#isOwn(table, { ...expected, ...actual, ...key })) return sample;
    if (problem !== "violates") {
      const [wanted, found] = mask(expected, actual, (column) => column in key);
      return { ...sample, expected: wanted, actual: found };
    }
    // An invariant declares no key, so its first column may be anything.
    const isKey = (column: string): boolean =>
      column in key &&
      (table !== undefined ||
        ID_COLUMN.test(column) ||
        (IDENTIFIER.test(key[column] ?? "") && !isPersonalColumn(column)));
    const isShown = (column: string): boolean =>
      isKey(column) ||
      (!isPersonalColumn(column) && (disputed?.includes(column) ?? AMOUNT.test(actual?.[column] ?? "")));
    const only = (row: RowImage | null): RowImage | null => mask(row, null, isShown)[0];
    return { ...sample, key: only(key) ?? {}, expected: only(expected), actual: only(actual) };
  }

  #identity(table: string, row: RowImage): string {
    const key = this.#keys.get(table) ?? [];
    return JSON.stringify([table, key.length > 0 ? key.map((column) => row[column]) : row]);
  }

  #isOwn(table: string, row: RowImage): boolean {
    return this.#ownRows.has(this.#identity(table, row));
  }
}

/** Two images of one row, with only the shown columns and the amounts in which they differ. */
function mask(
  one: RowImage | null,
  other: RowImage | null,
  isShown: (column: string) => boolean,
): [RowImage | null, RowImage | null] {
  const differs = (column: string): boolean =>
    one !== null && other !== null && column in one && column in other && one[column] !== other[column];
  const masked = (row: RowImage | null, changed: string): RowImage | null =>
    row &&
    Object.fromEntries(
      Object.entries(row).map(([column, value]) => {
        const isAmount = value === null || (AMOUNT.test(value) && !isPersonalColumn(column));
        if (isShown(column) || (differs(column) && isAmount)) return [column, value];
        return [column, differs(column) ? changed : PRIVATE];
      }),
    );
  return [masked(one, PRIVATE), masked(other, PRIVATE_CHANGED)];
}
