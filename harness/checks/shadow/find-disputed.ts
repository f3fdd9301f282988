/**
 * Finds the `from` rows behind a broken shadow's wrong rows, by a second look at the same snapshot.
 *
 * A row that differs, is missing or is doubled has a `from` row that gives its key. An extra row has none. Its
 * `from` row is one that kept it back and carries the same key; failing that, all rows that may have kept it back
 * are suspects.
 */

import type { Shadow } from "../../project/check.ts";
import type { Row } from "../../project/journey.ts";
import { cellOf } from "../compare/cell.ts";
import { keyOfRow } from "../compare/layout.ts";
import type { Tally } from "../compare/tally.ts";
import type { Source } from "../read/source.ts";
import { derivedRows } from "./derive.ts";

const MAX_DISPUTED = 100;
const MAX_SUSPECTS = 2000;

export async function findDisputed(
  shadow: Shadow,
  from: Source,
  { layout, wrongKeys, firstExtra }: Tally,
): Promise<{ disputed: Row[]; suspects: Row[] }> {
  const keyColumns = layout.columns.slice(0, layout.keyLength);
  const isWrong = (row: Row): boolean => wrongKeys.has(keyOfRow(layout, row));
  const carriesExtraKey = (row: Row): boolean =>
    keyColumns.every(({ name }) => name in row) && wrongKeys.get(keyOfRow(layout, row)) === "extra";
  const fitsFirstExtra = (row: Row): boolean =>
    keyColumns.every(({ name, kind }, index) => !(name in row) || cellOf(row[name], kind) === firstExtra?.[index]);

  const disputed: Row[] = [];
  const suspects: Row[] = [];
  let isStopped = false;
  const visit = (row: Row): void => {
    if (isStopped) return;
    const derived = shadow.derive(row);
    const rows = derivedRows(derived);
    const mayHoldBack = firstExtra !== undefined && (rows.length === 0 || Array.isArray(derived));
    if (rows.some(isWrong) || (mayHoldBack && carriesExtraKey(row))) disputed.push(row);
    else if (mayHoldBack && suspects.length <= MAX_SUSPECTS && fitsFirstExtra(row)) suspects.push(row);
    isStopped = disputed.length >= Math.min(MAX_DISPUTED, wrongKeys.size);
  };
  await from.scan(
    () => visit,
    () => isStopped,
  );

  const hasAllSuspects = !isStopped && suspects.length <= MAX_SUSPECTS;
  return { disputed, suspects: hasAllSuspects ? suspects : [] };
}
