/** The tables as users know them, the references between them, and what the journal cannot do for them. */

import type { TableShape } from "../../../model/tables.ts";
import { RigFault, UsageError } from "../../../support/errors.ts";
import { suggest } from "../../../support/text/words.ts";
import type { Settings } from "./store.ts";
import { isWatchable, type Table } from "./tables.ts";

export interface ColumnName {
  table: string;
  column: string;
}

/** A foreign key or a declared link, between tables as users name them. */
export interface Reference {
  child: string;
  columns: string[];
  parent: string;
  parentColumns: string[];
}

/** Finds `users.email`, `public.users.email` or `"Users"."e-mail"`. */
export function findColumn(tables: Table[], written: string): ColumnName | undefined {
  const bare = written.replaceAll('"', "");
  for (const table of tables) {
    const names = (column: string): string[] => [`${table.name}.${column}`, `public.${table.name}.${column}`];
    const found = table.columns.find(({ name }) => names(name).some((full) => full === written || full === bare));
    if (found) return { table: table.name, column: found.name };
  }
  return undefined;
}

/** Finds `orders`, `public.orders` or `"Orders"`, and gives its name. */
export function findTable(tables: Table[], written: string): string | undefined {
  const spellings = [written, written.replaceAll('"', "")];
  return tables.find(({ name }) => spellings.includes(name) || spellings.includes(`public.${name}`))?.name;
}

export const NUMERIC_TYPES: Set<string> = new Set([
  "smallint",
  "integer",
  "bigint",
  "numeric",
  "real",
  "double precision",
]);

export function checkOwnership(tables: Table[]): void {
  const appTables = tables.filter(({ kind, extension }) => kind === "r" && !extension);
  if (appTables.length === 0 || appTables.some(isWatchable)) return;
  throw new RigFault({
    seen: "Gauntlet's role owns none of the database's tables.",
    why: "Only a table's owner can watch it, so nothing that the run wrote could be undone.",
    fix: "Connect as the role that runs the migrations, or as a member of it.",
  });
}

/** A misspelt column would quietly leave the run's rows behind, so it stops the run before anything is installed. */
export function checkSettings(tables: Table[], settings: Settings): void {
  const named = { actors: settings.actors, counters: settings.counters, links: Object.entries(settings.links).flat() };
  for (const [key, columns] of Object.entries(named)) {
    const unknown = columns.find((written) => !findColumn(tables, written));
    if (unknown === undefined) continue;
    const known = tables.flatMap((table) => table.columns.map((column) => `${table.name}.${column.name}`));
    throw new UsageError({
      seen: `database.${key} names "${unknown}", and the database has no such column.`,
      fix: suggest(unknown, [...new Set(known)]),
    });
  }
  for (const written of settings.parts ?? []) checkPart(tables, settings.links, written);
  for (const written of settings.counters) {
    const counter = findColumn(tables, written);
    const table = tables.find(({ name }) => name === counter?.table);
    const type = table?.columns.find(({ name }) => name === counter?.column)?.type ?? "";
    if (NUMERIC_TYPES.has(type)) continue;
    throw new UsageError({
      seen: `database.counters names "${written}", whose type is ${type}.`,
      why: "A counter is moved back by subtraction.",
      fix: "List only columns that hold numbers.",
    });
  }
}

function checkPart(tables: Table[], links: Settings["links"], written: string): void {
  if (findTable(tables, written)) return;
  const references = listReferences(tables, links).flatMap(({ child, columns }) =>
    columns.map((column) => `${child}.${column}`),
  );
  const place = findColumn(tables, written);
  if (place && references.includes(`${place.table}.${place.column}`)) return;
  throw new UsageError({
    seen: `database.parts names "${written}", which is neither a table nor a column that points at another row.`,
    fix: place
      ? "Name the column that points at the parent. If it has no foreign key, declare it in database.links too."
      : suggest(written, [...new Set([...tables.map(({ name }) => name), ...references])]),
  });
}

export function listReferences(tables: Table[], links: Settings["links"]): Reference[] {
  const names = new Map(tables.map((table) => [table.sqlName, table.name]));
  const references: Reference[] = tables.flatMap((table) =>
    table.foreignKeys.map(({ table: parent, columns, parentColumns }) => ({
      child: table.name,
      columns,
      parent: names.get(parent) ?? parent,
      parentColumns,
    })),
  );
  for (const link of Object.entries(links)) {
    const [from, to] = link.map((written) => findColumn(tables, written));
    if (!from || !to) continue;
    references.push({ child: from.table, columns: [from.column], parent: to.table, parentColumns: [to.column] });
  }
  // Each partition repeats its parent's foreign keys.
  return [...new Map(references.map((reference) => [JSON.stringify(reference), reference])).values()];
}

export function listShapes(tables: Table[], links: Settings["links"]): TableShape[] {
  const parents = new Map<string, string>();
  for (const { child, columns, parent } of listReferences(tables, links)) {
    for (const column of columns) parents.set(`${child}\0${column}`, parent);
  }
  return tables
    .filter((table) => table.sqlName === table.rootSqlName && table.owned && ["r", "p"].includes(table.kind))
    .map((table) => ({
      name: table.name,
      sqlName: table.sqlName,
      key: table.key.map((part) => part.name),
      columns: table.columns.map(({ name, type, serial }) => ({
        name,
        type,
        serial,
        references: parents.get(`${table.name}\0${name}`) ?? null,
      })),
    }));
}

export function listLimits(tables: Table[]): string[] {
  return [...new Set(tables.flatMap((table) => limitOf(table) ?? []))];
}

function limitOf(table: Table): string | null {
  if (table.kind === "f") return `${table.name} is not watched: it is a foreign table.`;
  if (table.kind === "m") return `${table.name} is a materialized view: only another refresh can undo a refresh.`;
  if (table.owned) return null;
  const owner = table.extension ? `the extension ${table.extension}` : "another role";
  return `${table.name} is not watched: it belongs to ${owner}.`;
}
