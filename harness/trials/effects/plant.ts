/** A property's comparison is measured like any other check: spoil a right effect, and see whether it still passes. */
import type { RowChange, TableChange } from "../../model/tables.ts";
import type { Effect } from "./effect.ts";

export interface Planted {
  table: string;
  planted: number;
  caught: number;
}

/** One count for each table of the effect. */
export function plantInEffect(effect: Effect, passes: (effect: Effect) => boolean): Planted[] {
  return effect.map((change) => {
    const spoiled = spoilings(change).map((rows) =>
      effect.map((other) => (other === change ? withRows(change, rows) : other)),
    );
    return {
      table: change.table,
      planted: spoiled.length,
      caught: spoiled.filter((candidate) => !passes(candidate)).length,
    };
  });
}

/** A missing row, a row too many, and a changed value in each column. */
function spoilings({ rows }: TableChange): RowChange[][] {
  const [first, ...rest] = rows;
  if (!first) return [];
  const changed = Object.entries(first.after ?? {}).map(([column, value]) => [
    { ...first, after: { ...first.after, [column]: `${value ?? ""}1` } },
    ...rest,
  ]);
  return [rest, [first, first, first, ...rest], ...changed];
}

function withRows(change: TableChange, rows: RowChange[]): TableChange {
  const leftOut = change.inserted + change.updated + change.deleted - change.rows.length;
  return { table: change.table, inserted: rows.length + leftOut, updated: 0, deleted: 0, rows };
}
