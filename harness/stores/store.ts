/**
 * A store is a place where the app keeps state: its database, its folders. A sandbox holds a list of them, and takes
 * snapshots of them, rewinds them and restores them together. To support another kind, implement this interface and
 * add it to the list in app/open-sandbox.ts.
 */
import type { Restore } from "../model/result.ts";
import type { TableChange } from "../model/tables.ts";

/** A `Snapshot` means something only to the store that gave it. */
export interface Store<Snapshot = unknown> {
  /** A moment that can be returned to, any number of times and in any order. */
  snapshot(): Promise<Snapshot>;
  /** Puts everything as it was at the snapshot, or throws a RigFault. */
  rewind(to: Snapshot): Promise<void>;
  /** What differs between the snapshot and now, as tables with at most `rowLimit` rows each. */
  changes(from: Snapshot, rowLimit: number): Promise<TableChange[]>;
  /** Undoes the run and verifies that. It never throws: what it could not undo is in the result. */
  restore(): Promise<Restore>;
}
