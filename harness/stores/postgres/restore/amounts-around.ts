/**
 * The run took from a product's stock, and somebody else then renamed the product. The run's order goes, so the stock has
 * to come back too. Other edits of the run's stay in such a row, since the later work may build on them.
 */
import type { RowImage } from "../../../model/tables.ts";
import { isNumberType, isTimeType } from "../../../model/values.ts";
import type { Relation } from "../journal/tables.ts";
import type { OwnChange } from "./own-rows.ts";

type Images = OwnChange["all"];

/** Nothing when the run changed more in the row than its numbers and times. */
export function takeAmountsBack(
  { columns }: Relation,
  images: Images,
  present: RowImage,
): { wanted: RowImage; keptPart?: string } | { keptBecause: string } | undefined {
  const wanted = { ...present };
  const moves: string[] = [];
  for (const { name, type } of columns.filter((column) => !column.generated && column.name in (images.left[0] ?? {}))) {
    const value = valueWithoutRun(images, present, name);
    if (value === present[name] || isTimeType(type)) continue;
    if (!isNumberType(type)) return undefined;
    if (value === undefined) moves.push(`${name} by ${netMove(images, name)}`);
    else wanted[name] = value;
  }
  const stays =
    moves.length > 0
      ? `The run moved ${moves.join(" and ")}, and somebody else has changed that too. It still includes the run's part.`
      : undefined;
  if (columns.some(({ name }) => wanted[name] !== present[name])) return { wanted, keptPart: stays };
  return stays ? { keptBecause: stays } : undefined;
}

/** Each value that the run left must be one that it found again, or the present one. If not, both changed the column. */
function valueWithoutRun({ found, left }: Images, present: RowImage, column: string): string | null | undefined {
  const values = [...found, present].map((row) => row[column] ?? null);
  for (const row of left) {
    const place = values.indexOf(row[column] ?? null);
    if (place === -1) return undefined;
    values.splice(place, 1);
  }
  return values[0];
}

function netMove({ found, left }: Images, column: string): number {
  const total = (rows: RowImage[]): number => rows.reduce((sum, row) => sum + Number(row[column]), 0);
  return Number((total(left) - total(found)).toFixed(6));
}
