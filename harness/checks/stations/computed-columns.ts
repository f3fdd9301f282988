import type { NameHints } from "../../model/name-hints.ts";
import { targetOf } from "../../model/references.ts";
import type { ColumnShape, RowChange, TableShape } from "../../model/tables.ts";
import { isEpoch, isNumberType } from "../../model/values.ts";
import type { PlayedStep } from "../../record/attribution/played-step.ts";

/**
 * `table.column` for each column that the app worked out: a number that the step did not send, or a value that it
 * changed in place. Ids, references and times are left out.
 */
export function computedColumns(
  steps: PlayedStep[],
  shapes: Map<string, TableShape>,
  hints: NameHints,
): Map<string, Set<string>> {
  const computed = new Map<string, Set<string>>();
  for (const step of steps) {
    const sent = [
      ...step.calls.map(({ event }) => `${event.url.replace(/^.*?\/\/[^/]*/, "")} ${event.body ?? ""}`),
      ...step.queries.map(({ text }) => text),
    ];
    const inputs = new Set(sent.join(" ").split(/[^\p{L}\p{N}.-]+/u));
    for (const { table, rows } of step.changes) {
      const shape = shapes.get(table);
      const plain = shape?.columns.filter(
        ({ name, serial }) => !serial && !shape.key.includes(name) && !targetOf(shape, name, shapes),
      );
      for (const column of plain ?? []) {
        if (!rows.some((row) => isComputed(column, row, inputs, hints))) continue;
        computed.set(table, (computed.get(table) ?? new Set<string>()).add(`${table}.${column.name}`));
      }
    }
  }
  return computed;
}

function isComputed(
  { name, type }: ColumnShape,
  { before, after }: RowChange,
  inputs: Set<string>,
  hints: NameHints,
): boolean {
  const value = after?.[name];
  if (value === null || value === undefined || value === before?.[name] || inputs.has(value) || isEpoch(value))
    return false;
  if (isNumberType(type)) return true;
  return before !== null && (type === "boolean" || hints.suggests("status", name));
}
