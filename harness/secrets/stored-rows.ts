/**
 * A page or a log can show a row that the run never changes. So before a run, the rows most likely to matter are read:
 * settings, and in a database that Gauntlet did not seed, the tables that describe people and those that lead to them.
 */
import pg from "pg";
import type { RowImage, TableShape } from "../model/tables.ts";
import { isNameColumn, isValueColumn } from "./named-values.ts";
import { isPersonalColumn } from "./other-people.ts";
import type { KnownTable } from "./read-values.ts";
import type { Secrets } from "./secrets.ts";

const ROWS_PER_TABLE = 2000;
const MAX_TABLES = 100;
const CHARACTERS_PER_CELL = 2000;
const TIMEOUT = "2s";

export async function learnStoredRows(secrets: Secrets, pool: pg.Pool, tables: readonly TableShape[]): Promise<void> {
  secrets.learnTables(tables);
  const personal = secrets.hidesOtherPeople ? listPersonal(tables) : new Set<TableShape>();
  secrets.read?.learnTables(await describeTables(pool, tables, personal));
  for (const table of [...new Set([...tables.filter(holdsSettings), ...personal])].slice(0, MAX_TABLES)) {
    const { name, sqlName, columns } = table;
    const cells = columns
      .map((column) => pg.escapeIdentifier(column.name))
      .map((cell) => `left(${cell}::text, ${CHARACTERS_PER_CELL}) as ${cell}`);
    const query = `set local statement_timeout = '${TIMEOUT}'; select ${cells.join(", ")} from ${sqlName} limit ${ROWS_PER_TABLE}`;
    // A table that is locked or forbidden is left to the other nets.
    const results = await pool.query<RowImage>(query).catch(() => []);
    secrets.learnStored(name, [results].flat().at(-1)?.rows ?? [], personal.has(table));
  }
}

async function describeTables(
  pool: pg.Pool,
  tables: readonly TableShape[],
  personal: Set<TableShape>,
): Promise<KnownTable[]> {
  const { rows } = await pool.query<KnownTable>(
    `select oid, relname as name, given.personal as "isPersonal",
       (select coalesce(jsonb_object_agg(attnum, attname), '{}') from pg_attribute where attrelid = c.oid) as columns
     from unnest($1::text[], $2::bool[]) as given(name, personal) join pg_class c on c.oid = to_regclass(given.name)`,
    [tables.map(({ sqlName }) => sqlName), tables.map((table) => personal.has(table))],
  );
  return rows;
}

function holdsSettings({ columns }: TableShape): boolean {
  const names = columns.map(({ name }) => name);
  return names.some(isValueColumn) && names.some((name) => name !== "id" && isNameColumn(name));
}

/** The tables that describe people, then those that point at them, nearest first. */
function listPersonal(tables: readonly TableShape[]): Set<TableShape> {
  const personal = new Set(tables.filter(({ columns }) => columns.some(({ name }) => isPersonalColumn(name))));
  // A set's iterator also visits what is added meanwhile.
  for (const parent of personal) {
    for (const table of tables) {
      if (table.columns.some(({ references }) => references === parent.name)) personal.add(table);
    }
  }
  return personal;
}
