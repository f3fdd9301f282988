/**
 * A history of revisions adds a row at each save, and marks the one before as no longer current. Its rows hold what the
 * user typed, and others may hang from them, yet one more of them is no second thing: just one is current, as before.
 */
import type { Change } from "./changes.ts";
import type { EffectComparer } from "./comparer.ts";
import { type Effect, insertsTo, rowsOf } from "./effect.ts";

/** The tables to which a repeat added only a revision, or a part of one. `base` is what would be there without it. */
export function revisedTables(usual: Effect, base: Effect, repeated: Effect, comparer: EffectComparer): Set<string> {
  const added = usual.map((change) => ({ ...change, rows: change.rows.filter(({ before }) => !before) }));
  const isHistory = ({ table }: Effect[number]): boolean =>
    marksOfCurrent(table, usual, comparer).some((mark) => gainIn(repeated, mark) === gainIn(base, mark));
  const revised = new Set(added.filter(isHistory));
  for (const parent of revised) for (const part of added) if (comparer.hangsFrom(part, parent)) revised.add(part);
  return new Set([...revised].map(({ table }) => table));
}

/** Whether a change only hands the mark of the current revision on to a new one, as the request usually does. */
export function retiresRevision(change: Change, usual: Effect, played: Effect, comparer: EffectComparer): boolean {
  return marksOfCurrent(change.table, usual, comparer).some(
    (mark) => mark.column === change.column && mark.value === change.from && gainIn(played, mark) === 0,
  );
}

/** A value that an old row lost, and a new row of its table has: `latest` is true, or `valid_to` is null. */
interface Mark {
  table: string;
  column: string;
  value: string | null | undefined;
}

function marksOfCurrent(table: string, effect: Effect, comparer: EffectComparer): Mark[] {
  const lost = rowsOf(effect, table).flatMap(({ before, after }) =>
    before && after
      ? comparer.columnsBetween(table, before, after).map((column) => ({ table, column, value: before[column] }))
      : [],
  );
  return lost.filter(({ column, value }) => insertsTo(table, effect).some((row) => row[column] === value));
}

/** How many more rows have the mark than had it before. */
function gainIn(effect: Effect, { table, column, value }: Mark): number {
  const marked = (side: "before" | "after"): number =>
    rowsOf(effect, table).filter((row) => row[side]?.[column] === value).length;
  return marked("after") - marked("before");
}
