/** Takes the run's writes out of a row that other people use too, column by column, and keeps theirs. */
import type { RowImage } from "../../../model/tables.ts";
import type { Claim, Step } from "../ownership/claims.ts";
import type { Kinship } from "../ownership/kinship.ts";
import { changedColumns, isTime } from "../ownership/writes.ts";

export type Reversal = { image: RowImage | null } | { obstacle: string };

export function revertRow(kinship: Kinship, row: Claim, undone: (step: Step) => boolean): Reversal {
  const last = row.steps.at(-1);
  if (last && !row.image && !undone(last)) return { image: null };
  const image = { ...(row.image ?? last?.write.before) };
  const { name: table } = row.relation;
  const overwritten = new Set<string>();

  for (const step of row.steps.toReversed()) {
    const { before, after } = step.write;
    if (!after) continue;
    for (const column of changedColumns(step.write)) {
      const [was, became, is] = [before ? before[column] : "0", after[column], image[column]];
      const counter = kinship.counters(table).includes(column);
      if (!undone(step)) overwritten.add(column);
      else if (!before && !counter) continue;
      else if (!overwritten.has(column)) image[column] = was ?? null;
      else if (counter && was && became && is) image[column] = moveBack(is, was, became);
      else if (!isSuperseded(kinship, row, column, was === is)) return { obstacle: conflict(kinship, row, column) };
    }
  }
  return { image };
}

/** Whether a later write by somebody else left nothing of the run's in the column. An amount may still include it. */
function isSuperseded(kinship: Kinship, { relation }: Claim, column: string, asBefore: boolean): boolean {
  if (kinship.amounts(relation).includes(column)) return false;
  return asBefore || isTime(relation, column) || kinship.isLinked(relation.name, column);
}

function conflict(kinship: Kinship, { relation }: Claim, column: string): string {
  const advice = kinship.amounts(relation).includes(column) ? " If it is a counter, list it in database.counters." : "";
  return `The run changed ${column}, and so did a write that stays.${advice}`;
}

const DECIMAL = /^-?\d+(\.\d+)?$/;

/** `is - (became - was)`, without a float's rounding. */
export function moveBack(is: string, was: string, became: string): string {
  const texts = [is, was, became];
  if (!texts.every((text) => DECIMAL.test(text))) return String(Number(is) - (Number(became) - Number(was)));
  const parts = texts.map((text) => text.split("."));
  const scale = Math.max(...parts.map(([, fraction = ""]) => fraction.length));
  const [now = 0n, from = 0n, to = 0n] = parts.map(([whole, fraction = ""]) =>
    BigInt(whole + fraction.padEnd(scale, "0")),
  );
  const result = now - (to - from);
  const digits = (result < 0n ? -result : result).toString().padStart(scale + 1, "0");
  const unsigned = scale === 0 ? digits : `${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
  return result < 0n ? `-${unsigned}` : unsigned;
}
