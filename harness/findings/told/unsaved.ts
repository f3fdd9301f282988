/**
 * The user was told of success, and what they typed was stored nowhere. Much that is typed is not meant to be stored: a
 * search, a code, a preview. So a value counts only where the app shows that it has a place for it, by giving the old
 * value again or by writing a row with a column of its name.
 */
import type { NameHints } from "../../model/name-hints.ts";
import type { TableShape } from "../../model/tables.ts";
import { isEpoch } from "../../model/values.ts";
import type { Exchange } from "../../record/http/exchange.ts";
import {
  type Cell,
  cellsOf,
  essenceOf,
  isKeptIn,
  isSameName,
  isWords,
  wasWritten,
} from "../../record/requests/cells.ts";
import { isOpaque } from "../../record/requests/hints.ts";
import { isRead, shownBy } from "../../record/requests/shown.ts";
import { type Entry, type Save, type Step, shownUnder } from "./saves.ts";

export interface Surroundings {
  hints: NameHints;
  steps: readonly Step[];
  shapes: readonly TableShape[];
  isScratch(table: string): boolean;
}

export interface Unsaved {
  entry: Entry;
  /** The form or the data was read again, and did not have it. */
  wasReopened: boolean;
  isCertain: boolean;
  /** Where it belongs, if some row shows that. */
  home?: Cell;
}

const MIN_ENCODED_CHARS = 20;

export function unsavedIn(save: Save, around: Surroundings): Unsaved[] {
  const isSample = save.step.changes.some((one) => one.rows.length < one.inserted + one.updated + one.deleted);
  if (isSample) return [];
  const written = save.cells.filter(wasWritten);
  return save.entries.flatMap((entry) => {
    const isColumnWritten = written.some(({ column }) => isSameName(column, entry.name));
    const lost = isColumnWritten ? undefined : (entry.isText ? lostText : lostChoice)(entry, save, around);
    return lostLine(entry, save, around) ?? lost ?? [];
  });
}

/** One line of a list, of which another line was stored. One that the app looked up may have been there already. */
function lostLine(entry: Entry, save: Save, around: Surroundings): Unsaved | undefined {
  const listOf = ({ name }: Entry): string => name.replace(/(?<=[.[-])\d+/g, "");
  const lines = save.entries.filter((other) => other !== entry && other.isText && listOf(other) === listOf(entry));
  const stored = save.cells.find((cell) => wasWritten(cell) && lines.some(({ typed }) => typed === cell.after));
  if (!entry.isText || !stored || around.isScratch(stored.table)) return undefined;
  if (turnsUp(entry, save, around.steps) || wasLookedUp(entry, save)) return undefined;
  const isCertain = save.reads.after.some((read) => shownBy(read).some(({ value }) => value === stored.after));
  return { entry, wasReopened: false, isCertain: isCertain && Boolean(save.exchange.controls), home: stored };
}

function lostText(entry: Entry, save: Save, around: Surroundings): Unsaved | undefined {
  if (turnsUp(entry, save, around.steps)) return undefined;
  const { exchange, reads, tone } = save;
  const beside = cellBeside(entry, save);
  const home = beside ?? earlierCells(save, around).findLast(({ after }) => after === entry.old && isWords(after));
  const wasAsked = wasLookedUp(entry, save);
  if (wasAsked && tone !== "saved" && !beside) return undefined;

  const showsOld = (read: Exchange): boolean =>
    shownBy(read).some(
      ({ where, name, value }) => value === entry.old && (where === "control" || isSameName(name, entry.name)),
    );
  // With no page, the journey may send a field that the API is right to ignore.
  const mayBeReadOnly =
    !exchange.controls && save.cells.some((cell) => wasWritten(cell) && !isIncidental(cell, around));
  const isPreview = tone !== "saved" && essenceOf(exchange.answer).includes(essenceOf(entry.typed));
  if (isWords(entry.old) && reads.after.some(showsOld) && (beside || !isPreview)) {
    const isCertain = (tone !== "accepted" || beside !== undefined) && !mayBeReadOnly;
    return { entry, wasReopened: true, isCertain, home };
  }
  if (!entry.wasSent || wasAsked || mayBeEncoded(save, around)) return undefined;

  const wasReopened = reads.after.some((read) => showsFormWithout(entry, save, read));
  if (beside) return { entry, wasReopened, isCertain: wasReopened && !mayBeReadOnly, home };
  if (tone === "accepted" || !hasColumnFor(entry, around)) return undefined;
  const wroteNothing = save.cells.every((cell) => !wasWritten(cell) || isIncidental(cell, around));
  const wasLookedFor = isWords(entry.old) || reads.after.some((read) => shownUnder(entry.name, read).length > 0);
  return wroteNothing && wasLookedFor ? { entry, wasReopened, isCertain: false, home } : undefined;
}

/** A number, a day or a choice may be stored in any shape, so every write has to be accounted for without it. */
function lostChoice(entry: Entry, save: Save, around: Surroundings): Unsaved | undefined {
  const { reads, tone, entries, exchange } = save;
  const texts = entries.filter(({ isText }) => isText);
  const isExplained = (cell: Cell): boolean =>
    isIncidental(cell, around) ||
    texts.some(({ typed }) => isKeptIn(typed, [cell.after ?? ""])) ||
    entries.some(({ name }) => isSameName(name, cell.column));
  const isAsBefore = (read: Exchange): boolean => {
    const first = reads.before.findLast((one) => asksTheSame(one, read));
    const [was, is] = [first ? shownUnder(entry.name, first) : [], shownUnder(entry.name, read)];
    return is.length > 0 && was.join("\n") === is.join("\n");
  };
  const views = reads.after.filter((read) => shownUnder(entry.name, read).length > 0);
  const passedOver = cellPassedOver(entry, save);
  if ((tone === "accepted" && !passedOver) || !save.cells.filter(wasWritten).every(isExplained)) return undefined;
  if (views.length === 0 || !views.every(isAsBefore) || !hasColumnFor(entry, around)) return undefined;

  if (passedOver) return { entry, wasReopened: true, isCertain: tone === "saved", home: passedOver };

  // A form that adds something starts from the same default every time, and may keep its things in a cookie.
  const beside = cellBeside(entry, save);
  if (!beside && (tone !== "saved" || entry.old === "" || entry.old === "1")) return undefined;
  const home = beside ?? earlierCells(save, around).findLast(({ column }) => isSameName(column, entry.name));
  return { entry, wasReopened: true, isCertain: home !== undefined && (!beside || Boolean(exchange.controls)), home };
}

/** In a row, a mail, a call to a provider or a later answer, as after a wizard's last page or from a cache. */
function turnsUp({ typed }: Entry, { step, exchange }: Save, steps: readonly Step[]): boolean {
  const onwards = steps.slice(steps.indexOf(step));
  const stored = cellsOf(onwards.flatMap(({ changes }) => changes)).filter(wasWritten);
  const passedOn = onwards
    .flatMap(({ events }) => events)
    .flatMap((event) => {
      if (event.kind === "mail") return [event.subject, event.text, event.html, ...event.to];
      return event.kind === "outbound" ? [event.path, event.body] : [];
    });
  const sent = onwards.flatMap(({ sends }) => sends.map((send) => send.exchange));
  const reads = sent.slice(sent.indexOf(exchange) + 1).filter(isRead);
  return (
    isKeptIn(typed, [...stored.map(({ after }) => after ?? ""), ...passedOn]) ||
    reads.some((read) => shownBy(read).some(({ value }) => essenceOf(value).includes(essenceOf(typed))))
  );
}

/** The column of its name, in a row that took another of the form's values. */
function cellBeside(entry: Entry, { cells, entries }: Save): Cell | undefined {
  const others = entries.filter((other) => other !== entry && other.isText);
  const taken = cells.filter(
    (cell) => wasWritten(cell) && others.some(({ typed }) => isKeptIn(typed, [cell.after ?? ""])),
  );
  const holdsItAlready = ({ after }: Cell): boolean => essenceOf(after ?? "") === essenceOf(entry.typed);
  return cells.find(
    (cell) => isSameName(cell.column, entry.name) && !holdsItAlready(cell) && taken.some(({ row }) => row === cell.row),
  );
}

/** The column of its name, which still holds what the form was loaded with, in a row that the save updated. */
function cellPassedOver({ name, old, typed }: Entry, { cells, exchange }: Save): Cell | undefined {
  const isOld = (value: string | null): boolean =>
    value === old || (value === "f" && old === "") || (value === "t" && typed === "");
  return (
    exchange.controls && cells.find(({ row, column, after }) => row.before && isSameName(column, name) && isOld(after))
  );
}

function showsFormWithout(entry: Entry, { entries }: Save, read: Exchange): boolean {
  const showsAnother = entries.some((other) => other.isText && shownUnder(other.name, read).includes(other.typed));
  return showsAnother && shownUnder(entry.name, read).includes(entry.old);
}

function earlierCells({ step }: Save, { steps }: Surroundings): Cell[] {
  return cellsOf(steps.slice(0, steps.indexOf(step)).flatMap(({ changes }) => changes));
}

/** A search or a code goes to the database as a question. */
function wasLookedUp({ typed }: Entry, { step }: Save): boolean {
  return step.events.some(
    (event) =>
      event.kind === "sql" &&
      (event.command === "SELECT" || Boolean(event.rows)) &&
      essenceOf([event.text, ...event.params].join()).includes(essenceOf(typed)),
  );
}

/** Hashed or encrypted. */
function mayBeEncoded({ cells, fields }: Save, around: Surroundings): boolean {
  const hashesAPassword = fields.some(({ kind }) => kind === "credential");
  const encoded = cells.filter((cell) => {
    const value = cell.after ?? "";
    const isKey = around.shapes.some(
      ({ name, key, columns }) =>
        name === cell.table &&
        (key.includes(cell.column) || columns.some((one) => one.name === cell.column && one.references)),
    );
    const looksEncoded = value.length >= MIN_ENCODED_CHARS && (isOpaque(value) || value.startsWith("\\x"));
    return wasWritten(cell) && looksEncoded && !isKey && !around.isScratch(cell.table);
  });
  return encoded.length > (hashesAPassword ? 1 : 0);
}

/** What any request may write: a time, a session, a log. */
function isIncidental({ table, after }: Cell, { isScratch }: Surroundings): boolean {
  const isRecent = /^\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d\.\d/.test(after ?? "") || isEpoch(after ?? "");
  return isScratch(table) || isRecent;
}

function hasColumnFor({ name }: Entry, { shapes }: Surroundings): boolean {
  return shapes.some(({ columns }) => columns.some((column) => isSameName(column.name, name)));
}

/** A redirect may add its notice to the address. */
function asksTheSame({ request: one }: Exchange, { request: other }: Exchange): boolean {
  return new URL(one.url).pathname === new URL(other.url).pathname && one.body.equals(other.body);
}
