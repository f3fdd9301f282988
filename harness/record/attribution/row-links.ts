/** Rows tie a write to earlier steps: it writes one of their rows again, or points at one. */

import { targetOf } from "../../model/references.ts";
import type { RowChange, RowImage, TableChange, TableShape } from "../../model/tables.ts";
import type { PlayedStep } from "./played-step.ts";

/** Those of `steps` that wrote a row which `changes` write again, or point at. */
export function linkedSteps(
  changes: TableChange[],
  steps: PlayedStep[],
  tables: Map<string, TableShape>,
): PlayedStep[] {
  const touched = new Set(changes.flatMap((change) => [...rowNames(change, tables), ...pointedAt(change, tables)]));
  return steps.filter((step) => wroteAny(step, touched, tables));
}

export function rewrittenStep(
  changes: TableChange[],
  links: PlayedStep[],
  tables: Map<string, TableShape>,
): PlayedStep | undefined {
  const rewritten = new Set(changes.flatMap((change) => rowNames(change, tables)));
  return links.findLast((step) => wroteAny(step, rewritten, tables));
}

/** Whether `changes` update or delete a row that none of `history` inserted. */
export function changesOlderRows(
  changes: TableChange[],
  history: TableChange[],
  tables: Map<string, TableShape>,
): boolean {
  const namesOf = (some: TableChange[], areNew: boolean): string[] =>
    some.flatMap((change) =>
      rowNames({ ...change, rows: change.rows.filter(({ before }) => !before === areNew) }, tables),
    );
  const inserted = new Set(namesOf(history, true));
  return namesOf(changes, false).some((name) => !inserted.has(name));
}

function wroteAny({ changes }: PlayedStep, rows: Set<string>, tables: Map<string, TableShape>): boolean {
  return changes.some((change) => rowNames(change, tables).some((name) => rows.has(name)));
}

function imagesOf({ rows }: TableChange): RowImage[] {
  return rows.map(({ before, after }) => after ?? before ?? {});
}

export function rowNames(change: TableChange, tables: Map<string, TableShape>): string[] {
  const key = tables.get(change.table)?.key ?? [];
  return key.length === 0 ? [] : imagesOf(change).map((row) => `${change.table} ${key.map((name) => row[name])}`);
}

export function pointedAt(change: TableChange, tables: Map<string, TableShape>): string[] {
  const table = tables.get(change.table);
  return (table?.columns ?? []).flatMap(({ name }) => {
    const target = table && targetOf(table, name, tables);
    return target ? imagesOf(change).map((row) => `${target} ${row[name]}`) : [];
  });
}

/** A changed row, under a name that is the same in every attempt: `tickets 5`. */
export interface NamedRow extends RowChange {
  table: string;
  name: string;
  image: RowImage;
  /** The names of the rows that it points at. */
  parents: string[];
}

export function namedRowsIn(changes: readonly TableChange[], shapes: Map<string, TableShape>): NamedRow[] {
  return changes.flatMap(({ table, rows }) => {
    const shape = shapes.get(table);
    if (!shape) return [];
    return rows.map((row): NamedRow => {
      const image = row.after ?? row.before ?? {};
      const key = shape.key.length > 0 ? shape.key.map((column) => image[column]) : Object.values(image);
      const parents = shape.columns.flatMap(({ name }) => {
        const target = targetOf(shape, name, shapes);
        return target && image[name] ? [`${target} ${image[name]}`] : [];
      });
      return { ...row, table, name: `${table} ${key}`, image, parents };
    });
  });
}

/** The rows that it pointed at before it was changed. */
export function formerParentsOf({ table, before }: NamedRow, shapes: Map<string, TableShape>): string[] {
  const rows = before ? [{ before, after: null }] : [];
  return namedRowsIn([{ table, inserted: 0, updated: 0, deleted: 1, rows }], shapes)[0]?.parents ?? [];
}
