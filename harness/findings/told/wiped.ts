/**
 * A save that wipes something which the user entered earlier and did not touch now. Only an edit of the same row counts:
 * a button that clears, deletes or moves a value on has been asked to.
 */
import { type Cell, essenceOf, isKeptIn, isSameName, isWords, wasWritten } from "../../record/requests/cells.ts";
import { shownBy } from "../../record/requests/shown.ts";
import type { Entry, Save } from "./saves.ts";

export interface Wiped {
  cell: Cell;
  /** The save in which the user entered it. */
  earlier: Save;
  isCertain: boolean;
}

const EMPTY = [null, "", "{}", "[]"];

export function wipedIn(save: Save, earlierSaves: readonly Save[]): Wiped[] {
  const edited = save.cells.filter(
    (cell) => cell.row.before && wasWritten(cell) && save.entries.some((entry) => isStoredAs(entry, cell, cell.after)),
  );
  const written = save.cells.filter(wasWritten).map(({ after }) => essenceOf(after ?? ""));
  return save.cells.flatMap((cell): Wiped[] => {
    const isEmptied = EMPTY.includes(cell.after) || (cell.before === "t" && cell.after === "f");
    if (!isEmptied || EMPTY.includes(cell.before)) return [];
    const entryIn = ({ entries, cells, step }: Save): Entry | undefined => {
      const put = cells.some((one) => one.table === cell.table && one.column === cell.column && wasWritten(one));
      return put && step !== save.step ? entries.find((entry) => isStoredAs(entry, cell, cell.before)) : undefined;
    };
    const earlier = earlierSaves.findLast(entryIn);
    const entry = earlier && entryIn(earlier);
    if (!earlier || !entry || wasAskedFor(entry, cell, save)) return [];
    if (!edited.some(({ row }) => row === cell.row) && !isLeftBlank(entry, cell, save)) return [];
    if (entry.isText && written.includes(essenceOf(entry.typed)) && !isCopied(entry, cell, save)) return [];
    return [{ cell, earlier, isCertain: hasNoInnocentReading(entry, cell, save) }];
  });
}

function isStoredAs({ isText, typed, name }: Entry, { column }: Cell, value: string | null): boolean {
  if (!value || !typed) return false;
  return isText ? isKeptIn(typed, [value]) && isKeptIn(value, [typed]) : isSameName(name, column);
}

/** The form has a field for it, which opened empty beside others that show the same row. */
function isLeftBlank({ name }: Entry, { row }: Cell, { exchange, entries, cells }: Save): boolean {
  const controls = (exchange.controls ?? []).filter(({ near, hidden }) => near && !hidden);
  const showsRow = controls.some(
    ({ loaded }) => isWords(loaded) && cells.some((one) => one.row === row && one.before === loaded),
  );
  const isBlank = controls.some((one) => isSameName(one.name, name) && !one.touched && one.loaded === "");
  return entries.length > 0 && showsRow && isBlank;
}

/** A value that goes to another column of its row has moved, as a draft does when it is published. A history only copies it. */
function isCopied({ typed }: Entry, { row }: Cell, { cells }: Save): boolean {
  return !cells.some((one) => one.row === row && wasWritten(one) && essenceOf(one.after ?? "") === essenceOf(typed));
}

function wasAskedFor(entry: Entry, { column, before }: Cell, { exchange, fields, entries }: Save): boolean {
  const isIt = (name: string): boolean => isSameName(name, entry.name) || isSameName(name, column);
  if (entries.some(({ name }) => isIt(name))) return true;
  if (exchange.controls) {
    const wasLoaded = (loaded: string): boolean => entry.isText && essenceOf(loaded) === essenceOf(before ?? "");
    // A choice often clears what depends on it, as a country does a state.
    const onlyChose = entries.every(({ isChoice, typed }) => isChoice || typed === "");
    const wasCleared = exchange.controls.some(
      ({ touched, name, loaded, value }) => touched && value === "" && (isIt(name) || wasLoaded(loaded)),
    );
    return onlyChose || wasCleared;
  }
  // A PUT replaces the whole thing, so to leave a field out is to clear it.
  const sent = fields.find(({ name }) => isIt(name));
  return sent ? sent.value !== entry.typed : exchange.request.method === "PUT";
}

/** An edit may be meant to void what the form does not show, such as an approval's note. And a script may clear a field. */
function hasNoInnocentReading(entry: Entry, { before }: Cell, { exchange, fields, entries, reads }: Save): boolean {
  if (!entry.isText || entries.some(({ isText }) => !isText)) return false;
  const sent = fields.find(({ name }) => isSameName(name, entry.name));
  if (!sent) return exchange.request.method === "PATCH";
  if (essenceOf(sent.value) === essenceOf(before ?? "")) return true;
  const loaded = reads.before.flatMap(shownBy).findLast(({ where, name }) => where === "control" && name === sent.name);
  return sent.control !== undefined && loaded?.value === "";
}
