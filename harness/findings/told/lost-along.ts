/**
 * Text that the user typed goes missing in a step that was about something else: a move, a merge, a copy, or a change
 * to another row. Any of these may be meant, so each is only ever a question.
 */

import type { NameHints } from "../../model/name-hints.ts";
import type { TableShape } from "../../model/tables.ts";
import { formerParentsOf, type NamedRow, namedRowsIn } from "../../record/attribution/row-links.ts";
import { type Cell, cellsIn, isWords, placeOf, wasWritten } from "../../record/requests/cells.ts";
import type { Save } from "./saves.ts";
import type { Surroundings } from "./unsaved.ts";

export interface LostAlong {
  save: Save;
  /** Holds the text as its `before`. */
  cell: Cell;
  /**
   * `moved`: its row went to another parent. `copied`: the copy of its row lacks it. Its row was deleted along with its
   * parent (`deleted`), with one of its children (`emptied`), or when its parent was changed (`edited`). `shared`: an edit of
   * a copy replaced it in the original too.
   */
  how: "moved" | "copied" | "deleted" | "emptied" | "edited" | "shared";
  /** The table of that other row. */
  with?: string;
}

/** Rows beyond these are a bulk write's. */
const MAX_ROWS = 200;
/** An address, a slug or a code, which a copy can seldom share. */
const NAMES_ONE_ROW = /^[^\s@\d_-]*[@\d_-]\S*$/;

export function lostAlongIn(saves: readonly Save[], { shapes: tables, hints }: Surroundings): LostAlong[] {
  const shapes = new Map(tables.map((table) => [table.name, table]));
  const steps = [...new Set(saves.map(({ step }) => step))];
  const moments = steps.map(({ changes }) => namedRowsIn(changes, shapes).slice(0, MAX_ROWS));
  return steps.flatMap((step, index) => {
    const [save, another] = saves.filter((one) => one.step === step);
    if (!save || another) return [];
    const earlier = saves.filter((one) => steps.indexOf(one.step) < index);
    const typed = new Set(
      earlier.flatMap(({ entries }) => entries.flatMap((one) => (one.isText ? one.typed.trim() : []))),
    );
    const around = {
      save,
      earlier,
      steps,
      rows: moments[index] ?? [],
      past: moments.slice(0, index),
      typed,
      shapes,
      hints,
    };
    if (save.entries.some(({ isText }) => isText)) return [...lostInEdit(around), ...lostToCopy(around)];
    return [lostInMove, lostInCopy, lostWithParent, lostWithChild, lostInEdit].flatMap((find) => find(around));
  });
}

interface Around {
  save: Save;
  earlier: Save[];
  steps: Save["step"][];
  /** What this step wrote, and what each step before it wrote. */
  rows: NamedRow[];
  past: NamedRow[][];
  hints: NameHints;
  typed: Set<string>;
  shapes: Map<string, TableShape>;
}

/** The cells of a row that hold typed text, as that row was before the step. */
function typedIn(row: NamedRow, image: NamedRow["before"], { typed }: Around): Cell[] {
  // One field may hold a list, as a pasted table does.
  const parts = [...typed].flatMap((text) => [text, ...text.split(/\s*[,;\t\n]\s*/)]);
  return cellsIn({ ...row, before: image }).filter(({ before }) => before && isWords(before) && parts.includes(before));
}

/** Text that the step wrote into another column has been kept, as a merge keeps a second address. */
function isGone({ before, after }: Cell, { rows }: Around): boolean {
  return !after && !rows.some((row) => Object.values(row.after ?? {}).some((value) => value?.includes(before ?? "")));
}

function isAskedFor({ name, table }: NamedRow, { save }: Pick<Around, "save">): boolean {
  return save.fields.some(({ value }) => name === `${table} ${value}`);
}

/** The place among the earlier steps of the one that made the row, or -1. */
function madeIn({ name }: NamedRow, { past }: Around): number {
  return past.findIndex((rows) => rows.some((row) => row.name === name && !row.before));
}

function tableOf(name: string): string {
  return name.slice(0, name.lastIndexOf(" "));
}

/** The row itself is pointed elsewhere, or it is deleted and made again under the other parent. */
function lostInMove(around: Around): LostAlong[] {
  const { save, rows } = around;
  return rows.flatMap((row) => {
    const was = formerParentsOf(row, around.shapes);
    const hasMoved = ({ parents }: NamedRow): boolean =>
      was.some(
        (old) => !parents.includes(old) && parents.some((one) => !was.includes(one) && tableOf(one) === tableOf(old)),
      );
    const isRemade = (other: NamedRow): boolean =>
      !other.before && other.table === row.table && other.parents.some((one) => was.includes(one));
    const moved = (row.after ? [row] : rows.filter(isRemade)).find(hasMoved);
    const lost = moved ? typedIn(moved, row.before, around).filter((cell) => isGone(cell, around)) : [];
    return lost.map((cell) => ({ save, cell, how: "moved" }) as const);
  });
}

/** The request names a row, and a new one in its table takes over some of its text and not the rest. */
function lostInCopy(around: Around): LostAlong[] {
  const { save, rows, past, earlier } = around;
  const named = past
    .flat()
    .findLast(
      (row) => row.after && rows.some(({ table, before }) => !before && table === row.table) && isAskedFor(row, around),
    );
  const copy =
    named &&
    rows.find(({ table, before, parents }) => !before && table === named.table && !parents.includes(named.name));
  const cells = copy ? typedIn(copy, named.after, around) : [];
  if (!copy || !cells.some(({ before, after }) => after?.includes(before ?? ""))) return [];
  const wasTyped = (cell: Cell): boolean =>
    earlier.some(
      ({ entries, cells: written }) =>
        entries.some(({ typed }) => typed === cell.before) &&
        written.some((one) => placeOf(one) === placeOf(cell) && wasWritten(one) && one.after === cell.before),
    );
  // A stock rightly starts again at nothing.
  const numbers = cellsIn({ ...copy, before: named.after }).filter(
    (cell) => Number(cell.before) > 0 && wasWritten(cell) && Number(cell.after ?? 1) !== 0 && wasTyped(cell),
  );
  const texts = cells.filter((cell) => isGone(cell, around) && !NAMES_ONE_ROW.test(cell.before ?? ""));
  return [...texts, ...numbers].map((cell) => ({ save, cell, how: "copied" }));
}

/** A row that was there before it had anything to do with the deleted one has a life of its own. */
function lostWithParent(around: Around): LostAlong[] {
  const { save, rows, past } = around;
  const deleted = rows.filter(({ after }) => !after);
  return deleted.flatMap((row) => {
    const parent = deleted.find((one) => one !== row && row.parents.includes(one.name) && isAskedFor(one, around));
    const first = past.flat().find(({ name, before }) => name === row.name && !before);
    const stoodAlone = parent && first && !first.parents.some((one) => tableOf(one) === parent.table);
    if (!stoodAlone || isAskedFor(row, around)) return [];
    return firstGoneFrom(row, around).map((cell) => ({ save, cell, how: "deleted", with: parent.table }) as const);
  });
}

/** So has a parent that was made before its child. A topic and its first post are made together. */
function lostWithChild(around: Around): LostAlong[] {
  const { save, rows } = around;
  const deleted = rows.filter(({ after }) => !after);
  const keyOf = ({ name, table }: NamedRow): string => name.slice(table.length + 1);
  const isNamed = (row: NamedRow): boolean =>
    save.fields.some(({ kind, value }) => kind === "id" && value === keyOf(row));
  return deleted.filter(isNamed).flatMap((child) => {
    const parent = deleted.find((one) => child.parents.includes(one.name) && keyOf(one) !== keyOf(child));
    if (!parent || madeIn(parent, around) >= madeIn(child, around)) return [];
    return firstGoneFrom(parent, around).map((cell) => ({ save, cell, how: "emptied", with: child.table }) as const);
  });
}

/** A step sets some text or a flag of a row, and deletes a note or a label that an earlier step had added to it. */
function lostInEdit(around: Around): LostAlong[] {
  const { save, rows, past, hints } = around;
  if (save.entries.some(({ isText }) => !isText)) return [];
  const isEdit = (row: NamedRow): boolean => {
    const written = row.before && row.after ? cellsIn(row).filter(wasWritten) : [];
    const isSet = ({ after }: Cell): boolean => after === "f" || save.entries.some(({ typed }) => typed === after);
    return written.some(isSet) && !written.some(({ column, after }) => hints.saysUndone(column, after));
  };
  return rows.flatMap((row) => {
    const parent = rows.find((one) => !row.after && row.parents.includes(one.name) && isEdit(one));
    const beside = past[madeIn(row, around)] ?? [];
    if (!parent || isAskedFor(row, around) || madeIn(parent, around) >= madeIn(row, around)) return [];
    if (rows.some(({ table, before }) => !before && table === row.table)) return [];
    // A link to a label holds no text itself.
    const labels = beside.filter(({ name, before }) => !before && row.parents.includes(name));
    const [text] = [row, ...labels].flatMap((one) => firstGoneFrom({ ...one, before: one.image, after: null }, around));
    if (!text || save.entries.some(({ old }) => old.includes(text.before ?? ""))) return [];
    return [{ save, cell: { ...text, table: row.table }, how: "edited", with: parent.table } as const];
  });
}

/** A row's text is kept in a row of its own. A copy points at that same row, so an edit of the copy changes both. */
function lostToCopy(around: Around): LostAlong[] {
  const { save, rows, past } = around;
  const latest = [...new Map([...past.flat(), ...rows].map((row) => [row.name, row])).values()];
  return rows.flatMap((content) => {
    const holders = latest.filter(({ after, parents }) => after && parents.includes(content.name));
    const original = holders.find((row) => madeIn(row, around) === madeIn(content, around) && !isAskedFor(row, around));
    const isCopy = (row: NamedRow): boolean => {
      const copying = around.earlier.find(({ step }) => step === around.steps[madeIn(row, around)]);
      if (!original || !copying || row.table !== original.table) return false;
      return isAskedFor(row, around) && isAskedFor(original, { save: copying });
    };
    if (!original || !content.after || isAskedFor(content, around) || !holders.some(isCopy)) return [];
    const [cell] = typedIn(content, content.before, around).filter(wasWritten);
    return cell ? [{ save, cell, how: "shared", with: original.table } as const] : [];
  });
}

function firstGoneFrom(row: NamedRow, around: Around): Cell[] {
  return typedIn(row, row.before, around)
    .filter((cell) => isGone(cell, around))
    .slice(0, 1);
}
