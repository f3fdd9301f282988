/** Where a row points: at the run's rows, at other people, or at other people's things. */
import type { RowImage } from "../../../model/tables.ts";
import { namesRecipient } from "./names.ts";
import type { Pointer } from "./schema-graph.ts";
import { isOwn, type TrackedRow, type TrackedRows } from "./tracked-rows.ts";

export interface References {
  /** To the run's rows, by a foreign key or a declared link. */
  own: (Pointer & { parent: TrackedRow })[];
  /** To the run's rows, going only by the column's name. */
  guessed: Pointer[];
  /** To unproven rows. */
  unproven: Pointer[];
  /** The columns that point at an actor. */
  actors: string[];
  /** The columns that point at somebody else. */
  people: string[];
  /** To rows that lead to a person, and are not the run's. */
  things: Pointer[];
}

/** What apps without foreign keys write for nobody. */
const NOBODY = new Set(["", "0", "-1"]);

export function referencesOf(tracked: TrackedRows, table: string, row: RowImage | null): References {
  const { graph } = tracked;
  const found: References = { own: [], guessed: [], unproven: [], actors: [], people: [], things: [] };
  for (const pointer of graph.pointers(table, row)) {
    const { link, address } = pointer;
    const parent = tracked.at(address);
    const column = columnOf(pointer);
    if (isOwn(parent)) {
      if (link.guessed) found.guessed.push(pointer);
      else found.own.push({ ...pointer, parent });
      if (!link.guessed && parent.owner === "actor") found.actors.push(column);
      continue;
    }
    if (parent) found.unproven.push(pointer);
    if (NOBODY.has(row?.[column] ?? "")) continue;
    if (graph.holdsPeople(link.parent)) found.people.push(column);
    else if (graph.isPersonal(link.parent)) found.things.push(pointer);
  }
  return found;
}

/** Of a key with several columns, the last is the one that picks the row. */
export function columnOf({ link }: Pointer): string {
  return link.columns.at(-1) ?? "";
}

/** The columns that point at an actor, other than as the one whom the row was sent to. */
export function doersOf(table: string, { actors }: References): string[] {
  return actors.filter((column) => !namesRecipient(table, column));
}

export function leadsToOthers({ people, things }: References): boolean {
  return people.length > 0 || things.length > 0;
}

export function leadsToRun({ own, guessed, unproven }: References): boolean {
  return own.length + guessed.length + unproven.length > 0;
}
