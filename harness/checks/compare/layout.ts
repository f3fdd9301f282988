/** A layout is what a shadow compares: the columns of `actual`, key first, each with its kind and tolerance. */
import { suggest } from "../../support/text/words.ts";
import { type Cells, cellOf, cellsAgree, takesTolerance } from "./cell.ts";
import type { Column } from "./kind.ts";
import { Unverifiable } from "./unverifiable.ts";

export interface Layout {
  columns: (Column & { tolerance: number | undefined })[];
  keyLength: number;
}

export function layoutOf(columns: Column[], key: string[], tolerance: Record<string, number> = {}): Layout {
  const names = columns.map((column) => column.name);
  const find = (name: string, option: string): Column => {
    const column = columns.find((candidate) => candidate.name === name);
    if (column) return column;
    throw new Unverifiable(`\`${option}\` names "${name}", which \`actual\` does not return. ${suggest(name, names)}`);
  };

  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated !== undefined) throw new Unverifiable(`\`actual\` returns two columns named "${repeated}". Rename one.`);
  if (key.length === 0) throw new Unverifiable("`key` is empty. Name the columns that identify a row.");
  const amounts = new Map(Object.entries(tolerance));
  for (const [name, amount] of amounts) checkTolerance(find(name, "tolerance"), amount, key);

  const keyColumns = [...new Set(key)].map((name) => find(name, "key"));
  const ordered = [...keyColumns, ...columns.filter((column) => !key.includes(column.name))];
  return {
    columns: ordered.map(({ name, kind }) => ({ name, kind, tolerance: amounts.get(name) })),
    keyLength: keyColumns.length,
  };
}

function checkTolerance({ name, kind }: Column, amount: number, key: string[]): void {
  const subject = `\`tolerance\` for "${name}"`;
  if (!Number.isFinite(amount) || amount < 0) throw new Unverifiable(`${subject} must be a number, zero or more.`);
  if (key.includes(name)) throw new Unverifiable(`${subject} cannot apply, because keys are matched exactly.`);
  if (!takesTolerance(kind)) throw new Unverifiable(`${subject} cannot apply, because it is no number or timestamp.`);
}

/** Identifies a row's key. `("a|b", "c")` and `("a", "b|c")` stay apart. */
export function keyText(layout: Layout, cells: Cells): string {
  return JSON.stringify(cells.slice(0, layout.keyLength));
}

export function keyOfRow(layout: Layout, row: Record<string, unknown>): string {
  const keyColumns = layout.columns.slice(0, layout.keyLength);
  return JSON.stringify(keyColumns.map(({ name, kind }) => cellOf(row[name], kind)));
}

export function sameKey(layout: Layout, left: Cells, right: Cells): boolean {
  for (let index = 0; index < layout.keyLength; index++) if (left[index] !== right[index]) return false;
  return true;
}

/** The names of the columns in which two rows with one key disagree. */
export function differingColumns(layout: Layout, expected: Cells, actual: Cells): string[] {
  const names: string[] = [];
  for (let index = layout.keyLength; index < layout.columns.length; index++) {
    const column = layout.columns[index];
    const wanted = expected[index];
    if (!column || wanted === undefined) continue;
    if (!cellsAgree(wanted, actual[index] ?? null, column.kind, column.tolerance)) names.push(column.name);
  }
  return names;
}
