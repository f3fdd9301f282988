/** Takes the run's writes out of a row that other people use too, column by column, and keeps theirs. */
import type { RowImage } from "../../../model/tables.ts";
import { toClaim } from "../ownership/advice.ts";
import type { SchemaGraph } from "../ownership/schema-graph.ts";
import type { TrackedRow, TrackedWrite } from "../ownership/tracked-rows.ts";
import { changedColumns, isTime } from "../ownership/writes.ts";

export type Reversal = { image: RowImage | null } | { obstacle: string };

export function revertRow(graph: SchemaGraph, row: TrackedRow, undone: (entry: TrackedWrite) => boolean): Reversal {
  const last = row.writes.at(-1);
  if (last && !row.image && !undone(last)) return { image: null };
  const image = { ...(row.image ?? last?.write.before) };
  const { name: table } = row.relation;
  const overwritten = new Set<string>();

  for (const entry of row.writes.toReversed()) {
    const { before, after } = entry.write;
    if (!after) continue;
    for (const column of changedColumns(entry.write)) {
      const [was, became, is] = [before ? before[column] : "0", after[column], image[column]];
      const counter = graph.counters(table).includes(column);
      if (!undone(entry)) overwritten.add(column);
      else if (!before && !counter) continue;
      else if (!overwritten.has(column) && is === became) image[column] = was ?? null;
      else if (counter && was && became && is) image[column] = moveBack(is, was, became);
      else if (!isSuperseded(graph, row, column, was === is)) return { obstacle: conflict(graph, row, column) };
    }
  }
  return { image };
}

/** Whether a later write by somebody else left nothing of the run's in the column. An amount may still include it. */
function isSuperseded(graph: SchemaGraph, { relation }: TrackedRow, column: string, asBefore: boolean): boolean {
  if (graph.amounts(relation).includes(column)) return false;
  return asBefore || isTime(relation, column) || graph.isLinked(relation.name, column);
}

function conflict(graph: SchemaGraph, { relation }: TrackedRow, column: string): string {
  const advice = graph.amounts(relation).includes(column) ? ` ${toClaim.counter(relation.name, column)}` : "";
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
