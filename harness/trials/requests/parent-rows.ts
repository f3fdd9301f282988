/** The rows that a request's own rows point at, as they are in the rewound state: a product, a plan, a gift card. */
import { targetOf } from "../../model/references.ts";
import type { RowImage, TableShape } from "../../model/tables.ts";
import { isWholeNumberType, numberColumns } from "../../model/values.ts";
import { UUID } from "../../record/requests/hints.ts";
import { readRow } from "../../stores/postgres/faults/nudge.ts";
import { uniqueBy } from "../../support/group.ts";
import type { Effect } from "../effects/effect.ts";
import type { Replayer } from "../replayer.ts";

const MAX_ROWS_FOLLOWED = 3;

export interface ParentRow {
  table: TableShape;
  row: RowImage;
  /** Its amounts, by column. */
  numbers: Map<string, number>;
}

/** The caller has rewound. */
export async function parentRowsOf({ rig }: Replayer, effect: Effect): Promise<ParentRow[]> {
  const shapes = rig.state.shapes();
  const pointers = effect.flatMap(({ table: name, rows }) =>
    rows.slice(0, MAX_ROWS_FOLLOWED).flatMap(({ after }) =>
      Object.entries(after ?? {}).flatMap(([column, id]) => {
        const shape = shapes.get(name);
        const table = shape && shapes.get(targetOf(shape, column, shapes) ?? "");
        return table?.key.length === 1 && id !== null && isComparable(id, table) ? [{ table, key: [id] }] : [];
      }),
    ),
  );
  const found: ParentRow[] = [];
  for (const place of uniqueBy(pointers, ({ table, key }) => `${table.name} ${key}`)) {
    const row = await readRow(rig.sandbox.pool, place);
    if (row) found.push(withNumbers(place.table, row, shapes));
  }
  return found;
}

export function withNumbers(table: TableShape, row: RowImage, shapes: Map<string, TableShape>): ParentRow {
  const filled = numberColumns(table, shapes).filter(({ name }) => Number(row[name]));
  return { table, row, numbers: new Map(filled.map(({ name }) => [name, Number(row[name])])) };
}

/** A link that is only guessed from a name may hold something that is no key of that table at all. */
function isComparable(id: string, { key, columns }: TableShape): boolean {
  const type = columns.find(({ name }) => name === key[0])?.type ?? "";
  return type === "uuid" ? UUID.test(id) : !isWholeNumberType(type) || /^\d{1,9}$/.test(id);
}
