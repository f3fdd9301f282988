/** The app's physical tables, as the catalog describes them. */
import { sqlFile } from "./sql-file.ts";
import type { Queryable } from "./transaction.ts";

export interface Column {
  name: string;
  /** Its attnum, which a rename keeps. */
  number: number;
  declaredType: string;
  type: string;
  serial: boolean;
  generated: boolean;
  alwaysIdentity: boolean;
}

export interface ForeignKey {
  /** The `sqlName` of the parent. */
  table: string;
  columns: string[];
  parentColumns: string[];
}

export interface Table {
  oid: string;
  sqlName: string;
  /** Plain, partitioned, materialized view, foreign. */
  kind: "r" | "p" | "m" | "f";
  /** What users call it. For a partition or an inheritance child, that is the topmost parent's name. */
  name: string;
  rootSqlName: string;
  inHierarchy: boolean;
  owned: boolean;
  readable: boolean;
  /** Row security applies to Gauntlet's role. */
  filtered: boolean;
  extension: string | null;
  /** Changes when the journal's triggers on it are touched. Null when it has none. */
  seal: string | null;
  columns: Column[];
  key: { name: string; equals: string }[];
  foreignKeys: ForeignKey[];
}

/** A watched table in one shape. */
export interface Relation extends Table {
  id: number;
  /** It began during the run, so the journal holds all of its rows. */
  born: boolean;
  /** `retired` no longer exists in this shape. `lost` also went with rows or values that the journal never saw. */
  state: "live" | "retired" | "lost";
  /** Writes may be missing: its triggers were off for a time, or it was truncated under forced row security. */
  blind: boolean;
}

export async function readTables(client: Queryable): Promise<Table[]> {
  return (await client.query<Table>(sqlFile("tables"))).rows;
}

export function isWatchable(table: Table): boolean {
  return table.kind === "r" && table.owned;
}

/** Where the key's columns are in an image, counting from 1. */
export function keyFields(table: Table): number[] {
  return table.key.map((part) => table.columns.findIndex((column) => column.name === part.name) + 1);
}

/** Runs `work` with the row security that is forced on the tables' owner lifted, for this transaction alone. */
export async function unfiltered<T>(client: Queryable, tables: Table[], work: () => Promise<T>): Promise<T> {
  const forced = tables.filter((table) => table.filtered && table.owned);
  if (forced.length === 0) return work();
  const alter = (action: string): string =>
    forced.map((table) => `alter table only ${table.sqlName} ${action} row level security;`).join("");
  await client.query(alter("no force"));
  const result = await work();
  await client.query(alter("force"));
  return result;
}
