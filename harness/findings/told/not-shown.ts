/**
 * An edit form opens with some of its row's text, and without the rest. A test types over the field and never notices.
 * Somebody who leaves it alone stores what the form had in its place.
 */
import { type Cell, essenceOf, isSameName, wasWritten } from "../../record/requests/cells.ts";
import type { Entry, Save } from "./saves.ts";

export interface NotShown {
  entry: Entry;
  /** Holds the text as its `before`. */
  cell: Cell;
}

export function notShownIn({ exchange, entries, cells }: Save, earlierSaves: readonly Save[]): NotShown | undefined {
  const shown = (exchange.controls ?? []).filter(({ near, hidden, options }) => near && !hidden && !options);
  const typed = earlierSaves.flatMap((save) => save.entries.filter(({ isText }) => isText));
  const wasTypedAs = (name: string, { before }: Cell): boolean =>
    typed.some((one) => isSameName(one.name, name) && one.typed === before);
  const opensWith = (loaded: string, { before }: Cell): boolean => essenceOf(loaded) === essenceOf(before ?? "");

  for (const entry of entries.filter(({ isText, name }) => isText && shown.some((one) => one.name === name))) {
    const cell = cells.find((one) => wasWritten(one) && one.after === entry.typed && wasTypedAs(entry.name, one));
    if (!cell || opensWith(entry.old, cell)) continue;
    const isFilledFromRow = cells.some(
      (other) =>
        other.row === cell.row && shown.some(({ name, loaded }) => wasTypedAs(name, other) && opensWith(loaded, other)),
    );
    if (isFilledFromRow) return { entry, cell };
  }
  return undefined;
}
