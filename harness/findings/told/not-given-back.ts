/**
 * One step moves a stock, a balance or a total for a row, and a later one deletes, cancels or refunds that row.
 * If nothing is given back by the end of the journey, the app may have forgotten that path. It may also be meant,
 * as with damaged goods or a fee, so this is only ever a question.
 */
import type { NameHints } from "../../model/name-hints.ts";
import { isWriteRequest } from "../../model/route.ts";
import type { TableShape } from "../../model/tables.ts";
import { isEpoch, numberColumns } from "../../model/values.ts";
import type { PlayedStep } from "../../record/attribution/played-step.ts";
import { type NamedRow, namedRowsIn } from "../../record/attribution/row-links.ts";

export type Step = Pick<PlayedStep, "title" | "changes" | "calls" | "queries" | "lateWrites">;

export interface Journey {
  steps: readonly Step[];
  shapes: Map<string, TableShape>;
  hints: NameHints;
  isScratch(table: string): boolean;
}

export interface NotGivenBack {
  /** The row that was taken from, as that left it. */
  supply: NamedRow;
  column: string;
  by: number;
  takenIn: Step;
  undoneIn: Step;
  /** What became of the row that it was taken for, as a clause. */
  undoing: string;
}

type Undoing = "deletion" | "status" | "refund";

interface Taking {
  supply: NamedRow;
  /** The rows that it was taken for, and all that the step wrote. */
  holders: NamedRow[];
  written: NamedRow[];
  undoneBy: Undoing[];
}

/** A step, with the rows that it wrote. */
interface Moment {
  step: Step;
  rows: NamedRow[];
}

/** Rows beyond these are a bulk write's. */
const MAX_ROWS = 200;

export function momentsOf({ steps, shapes, isScratch }: Journey): Moment[] {
  return steps.map((step) => {
    const changes = step.changes.filter(({ table }) => !isScratch(table));
    return { step, rows: namedRowsIn(changes, shapes).slice(0, MAX_ROWS) };
  });
}

export function notGivenBackIn(journey: Journey): NotGivenBack[] {
  const { shapes } = journey;
  const moments = momentsOf(journey);
  return moments.flatMap((taking, index) =>
    taking.rows.flatMap((supply) =>
      takenFrom(supply, journey).flatMap(({ column, undoneBy }): NotGivenBack[] => {
        const by = moveOf(supply, column);
        const holders = holdersOf(supply, Math.abs(by), moments.slice(0, index + 1), shapes);
        // A numbering goes on, whatever becomes of the rows that drew from it.
        if (by === 1 && !undoneBy.includes("deletion") && holders.some((row) => drewFrom(row, supply, column, shapes)))
          return [];
        if (by > 0 && holders.some((row) => isCopyOf(row, supply, column))) return [];
        // It may itself be the way back from an earlier move.
        const earlier = moments.slice(0, index).flatMap(({ rows }) => rows);
        if (by > 0 && earlier.some((row) => row.name === supply.name && moveOf(row, column) === -by)) return [];
        const later = moments.slice(index + 1);
        const isGivenBack = ({ name, after }: NamedRow, move: number): boolean =>
          name === supply.name && (!after || move * by < 0);
        if (holders.length === 0 || later.some(({ rows }) => rows.some((row) => isGivenBack(row, moveOf(row, column)))))
          return [];
        for (const moment of later.filter(({ step }) => isByApp(step))) {
          const undoing = undoingIn(moment, { supply, holders, written: taking.rows, undoneBy }, journey.hints);
          if (undoing) return [{ supply, column, by, takenIn: taking.step, undoneIn: moment.step, undoing }];
        }
        return [];
      }),
    ),
  );
}

function moveOf({ before, after }: NamedRow, column: string): number {
  return before && after ? Number((Number(after[column] ?? 0) - Number(before[column] ?? 0)).toFixed(6)) : 0;
}

/**
 * The numbers that fell or rose towards a limit, which anything should put back, and those named as a total. A total keeps
 * what was refunded, and a count may keep what was deleted, as a lifetime's does. Any other rise is passed over.
 */
function takenFrom(row: NamedRow, { shapes, hints }: Journey): { column: string; undoneBy: Undoing[] }[] {
  const shape = shapes.get(row.table);
  const numbers = (shape ? numberColumns(shape, shapes) : []).map(({ name }) => name);
  const isLimitOf = (limit: string, used: string): boolean =>
    moveOf(row, limit) === 0 && Number(row.image[limit]) >= Number(row.image[used]) && hints.suggests("ceiling", limit);
  return numbers.flatMap((column) => {
    const move = isEpoch(row.image[column] ?? "") ? 0 : moveOf(row, column);
    if (move === 0 || hints.suggests("version", column)) return [];
    if (move < 0 || numbers.some((limit) => isLimitOf(limit, column)))
      return { column, undoneBy: ["deletion", "status", "refund"] };
    if (!hints.suggests("total", column)) return [];
    return { column, undoneBy: move === 1 ? ["status"] : ["deletion", "status"] };
  });
}

/** The journey's rows that point at the supply and hold the amount. One of something needs no column. */
function holdersOf(supply: NamedRow, amount: number, moments: Moment[], shapes: Journey["shapes"]): NamedRow[] {
  const all = moments.flatMap(({ rows }) => rows);
  const made = new Set(all.filter(({ before }) => !before).map(({ name }) => name));
  const holdsAmount = ({ table, image }: NamedRow): boolean =>
    numberColumns(shapes.get(table) as TableShape, shapes).some(({ name }) => Math.abs(Number(image[name])) === amount);
  const latest = [...new Map(all.map((row) => [row.name, row])).values()];
  return latest
    .filter(({ name, after, parents }) => after && made.has(name) && parents.includes(supply.name))
    .filter((row) => holdsAmount(row) || (amount === 1 && moments.at(-1)?.rows.includes(row)));
}

function drewFrom({ table, image }: NamedRow, supply: NamedRow, column: string, shapes: Journey["shapes"]): boolean {
  const drawn = [supply.before?.[column], supply.image[column]].filter((value) => Number(value) > 0);
  return numberColumns(shapes.get(table) as TableShape, shapes).some(({ name }) => drawn.includes(image[name]));
}

/** An order takes over its cart's whole total, so it is no part of that total. A first part is all of it too. */
function isCopyOf({ image }: NamedRow, supply: NamedRow, column: string): boolean {
  return Number(supply.before?.[column]) > 0 && Number(image[column]) === Number(supply.image[column]);
}

function isHeldBy({ image }: NamedRow, move: number): boolean {
  return Math.abs(move) > 1 && Object.values(image).some((value) => Number(value) === Math.abs(move));
}

export function isByApp({ queries, calls }: Step): boolean {
  return !queries.some(({ writes }) => writes) && calls.some(({ event }) => isWriteRequest(event));
}

function undoingIn(
  { step, rows }: Moment,
  { supply, holders, written, undoneBy }: Taking,
  hints: NameHints,
): string | undefined {
  // A line's order was written with it. Its buyer and its product were not, or are the supply.
  const wholes = holders.flatMap(({ parents }) =>
    parents.filter((parent) => parent !== supply.name && written.some(({ name }) => name === parent)),
  );
  const subjects = new Set([...holders.map(({ name }) => name), ...wholes]);
  // It may be booked in another column, such as `refunded_total`.
  const booked = rows.find(({ name }) => name === supply.name);
  if (
    booked &&
    holders.some((holder) => Object.keys(booked.image).some((name) => isHeldBy(holder, moveOf(booked, name))))
  )
    return undefined;
  const added = rows.filter(({ before }) => !before);
  // A refund that also points at something else, such as one product, may be of that part alone.
  const isOf = ({ parents }: NamedRow, holder: NamedRow): boolean =>
    (parents.includes(holder.name) || (parents.includes(supply.name) && parents.some((one) => wholes.includes(one)))) &&
    parents.every((parent) => parent === holder.name || holder.parents.includes(parent));
  const refund = added.find(
    (row) => holders.some((holder) => isOf(row, holder)) && hints.suggests("undoing", row.table),
  );
  if (refund && undoneBy.includes("refund")) return `added a row of ${refund.table} for it`;

  for (const { table, before, after } of rows.filter(({ name }) => subjects.has(name))) {
    // A job deletes what it has worked off, and a cart's line becomes an order's.
    const isByJob = step.lateWrites.some(({ tables }) => tables.includes(table));
    const isReplaced = added.some(({ parents }) => parents.includes(supply.name));
    if (!before || isByJob || isReplaced) continue;
    if (!undoneBy.includes(after ? "status" : "deletion")) continue;
    if (!after) return `deleted its row of ${table}`;
    const [column] = hints.undoneIn({ before, after });
    if (column) return `set its ${table}.${column}`;
  }
  return undefined;
}
