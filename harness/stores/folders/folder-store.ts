/** The state folders as a store. In its changes a folder is a table, and each file, folder or link in it is a row. */
import type { RowChange, RowImage, TableChange } from "../../model/tables.ts";
import type { Store } from "../store.ts";
import { differences, type FolderImage } from "./folder-images.ts";
import type { StateCheckpoint, StateFolders } from "./state-folders.ts";

export function folderStore(folders: StateFolders): Store<StateCheckpoint> {
  return {
    snapshot: () => folders.checkpoint(),
    rewind: (to) => folders.rewind(to),
    async changes(from, rowLimit): Promise<TableChange[]> {
      const present = await folders.checkpoint();
      return [...present].flatMap(([folder, image]) => compare(folder, from.get(folder) ?? new Map(), image, rowLimit));
    },
    restore: () => folders.restore(),
  };
}

function compare(folder: string, from: FolderImage, to: FolderImage, rowLimit: number): TableChange[] {
  const rows: RowChange[] = differences(to, from).map((path) => ({
    before: rowOf(from, path),
    after: rowOf(to, path),
  }));
  if (rows.length === 0) return [];
  const inserted = rows.filter(({ before }) => !before).length;
  const deleted = rows.filter(({ after }) => !after).length;
  return [
    { table: folder, inserted, updated: rows.length - inserted - deleted, deleted, rows: rows.slice(0, rowLimit) },
  ];
}

function rowOf(image: FolderImage, path: string): RowImage | null {
  const entry = image.get(path);
  return entry ? { path, kind: entry.kind, content: entry.content, mode: entry.mode.toString(8) } : null;
}
