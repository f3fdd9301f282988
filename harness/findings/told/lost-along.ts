/**
 * Text that the user typed goes missing in a step that was about something else: a move, a merge, a copy, or the deletion
 * of another row. Any of these may be meant, so each is only ever a question.
 */
import type { TableShape } from "../../model/tables.ts";
import { type NamedRow, namedRowsIn } from "../../record/attribution/row-links.ts";
import { type Cell, cellsOf, isWords } from "../../record/requests/cells.ts";
import type { Save } from "./saves.ts";

export interface LostAlong {
  save: Save;
  /** Holds the text as its `before`. */
  cell: Cell;
  /** `moved`: its row went to another parent. `copied`: the copy of its row lacks it. `deleted`: its row went with another. */
  how: "moved" | "copied" | "deleted";
  /** The table of the row that it went with. */
  with?: string;
}

/** Rows beyond these are a bulk write's. */
const MAX_ROWS = 200;

export function lostAlongIn(saves: readonly Save[], tables: readonly TableShape[]): LostAlong[] {
  const shapes = new Map(tables.map((table) => [table.name, table]));
  const steps = [...new Set(saves.map(({ step }) => step))];
  const moments = steps.map(({ changes }) => namedRowsIn(changes, shapes).slice(0, MAX_ROWS));
  return steps.flatMap((step, index) => {
    const [save, another] = saves.filter((one) => one.step === step);
    if (!save || another || save.entries.some(({ isText }) => isText)) return [];
    const earlier = saves.filter((one) => steps.indexOf(one.step) < index);
    const typed = new Set(
      earlier.flatMap(({ entries }) => entries.flatMap((one) => (one.isText ? one.typed.trim() : []))),
    );
    const past = moments.slice(0, index).flat();
    const around = { save, rows: moments[index] ?? [], past, typed, shapes };
    return [...lostInMove(around), ...lostInCopy(around), ...lostWithAnother(around)];
  });
}

interface Around {
  save: Save;
  /** What this step wrote, and what the steps before it wrote. */
  rows: NamedRow[];
  past: NamedRow[];
  typed: Set<string>;
  shapes: Map<string, TableShape>;
}

/** The cells of a row that hold typed text, as that row was before the step. */
function typedIn(row: NamedRow, image: NamedRow["before"], { typed }: Around): Cell[] {
  const cells = cellsOf([
    { table: row.table, inserted: 0, updated: 1, deleted: 0, rows: [{ before: image, after: row.after }] },
  ]);
  return cells.filter(({ before }) => before !== null && isWords(before) && typed.has(before));
}

/** Text that the step wrote into another column has been kept, as a merge keeps a second address. */
function isGone({ before, after }: Cell, { rows }: Around): boolean {
  return !after && !rows.some((row) => Object.values(row.after ?? {}).some((value) => value?.includes(before ?? "")));
}

function parentsBefore(row: NamedRow, { shapes }: Around): string[] {
  const rows = [{ before: row.before, after: null }];
  return namedRowsIn([{ table: row.table, inserted: 0, updated: 0, deleted: 1, rows }], shapes)[0]?.parents ?? [];
}

function tableOf(name: string): string {
  return name.slice(0, name.lastIndexOf(" "));
}

/** The row itself is pointed elsewhere, or it is deleted and made again under the other parent. */
function lostInMove(around: Around): LostAlong[] {
  const { save, rows } = around;
  return rows.flatMap((row) => {
    const was = row.before ? parentsBefore(row, around) : [];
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
  const { save, rows, past } = around;
  const named = past.findLast(
    (row) =>
      row.after &&
      rows.some(({ table, before }) => !before && table === row.table) &&
      save.fields.some(({ value }) => row.name === `${row.table} ${value}`),
  );
  const copy =
    named &&
    rows.find(({ table, before, parents }) => !before && table === named.table && !parents.includes(named.name));
  const cells = copy ? typedIn(copy, named.after, around) : [];
  if (!cells.some(({ before, after }) => after?.includes(before ?? ""))) return [];
  return cells.filter((cell) => isGone(cell, around)).map((cell) => ({ save, cell, how: "copied" }));
}

/** A row that was there before it had anything to do with the deleted one has a life of its own. */
function lostWithAnother(around: Around): LostAlong[] {
  const { save, rows, past } = around;
  const deleted = rows.filter(({ after }) => !after);
  const isAskedFor = ({ name, table }: NamedRow): boolean =>
    save.fields.some(({ value }) => name === `${table} ${value}`);
  return deleted.flatMap((row) => {
    const parent = deleted.find((other) => other !== row && row.parents.includes(other.name) && isAskedFor(other));
    const first = past.find(({ name, before }) => name === row.name && !before);
    const stoodAlone = parent && first && !first.parents.some((one) => tableOf(one) === parent.table);
    if (!stoodAlone || isAskedFor(row)) return [];
    const lost = typedIn(row, row.before, around).filter((cell) => isGone(cell, around));
    return lost.slice(0, 1).map((cell) => ({ save, cell, how: "deleted", with: parent.table }) as const);
  });
}
