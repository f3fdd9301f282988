/**
 * The statements that plant faults in one table. They come in groups, one for each column and one for each way of
 * getting the rows wrong. A group is first aimed at a few rows, spread over the table. If the check notices nothing,
 * it may not read those rows, so the group is aimed at the others too.
 */
import pg from "pg";
import type { TableShape } from "../../model/tables.ts";
import type { StoredColumn } from "./catalog.ts";
import { faultsFor, type ValueFault } from "./faults.ts";

const FEW_ROWS = 12;

export interface Plot {
  shape: TableShape;
  columns: StoredColumn[];
  /** The names of the columns that the check reads. */
  read: Set<string>;
  addresses: string[];
}

export interface Seed {
  /** Its last statement changes the rows. */
  sql: string;
  fault?: ValueFault;
}

export interface Group {
  /** `table.column`. */
  column?: string;
  /** Keys are seldom what a check is about, so they are tried only when all else went unnoticed. */
  lastResort: boolean;
  /** The same faults, aimed at more and more rows. */
  rounds: Seed[][];
}

export function planGroups(plot: Plot, huge: number): Group[] {
  const step = Math.max(2, Math.ceil(plot.addresses.length / FEW_ROWS));
  const spread = plot.addresses.filter((_address, index) => index % step === 0);
  const few = `ctid = any('{${spread.map((address) => `"${address}"`).join(",")}}'::tid[])`;
  const rowGroup = (sql: (where: string) => string): Group => ({
    lastResort: false,
    rounds: [few, `not ${few}`].map((where) => [{ sql: sql(where) }]),
  });

  const columnGroups = plot.columns
    .filter(({ name }) => plot.read.has(name))
    .map((column) => ({
      column: `${plot.shape.name}.${column.name}`,
      lastResort: column.primaryKey !== null,
      rounds: [few, "true"].map((where) => valueSeeds(plot, column, where, huge)),
    }));
  return [
    ...columnGroups,
    rowGroup((where) => `delete from ${plot.shape.sqlName} where ${where}`),
    rowGroup((where) => doubling(plot, where)),
  ];
}

function valueSeeds(plot: Plot, column: StoredColumn, where: string, huge: number): Seed[] {
  const name = pg.escapeIdentifier(column.name);
  const isKey = column.primaryKey !== null;
  const isJoinedOn = isKey || isReference(plot, column);
  return faultsFor(column.family, Math.min(huge, largestOf(column.type)))
    .filter((fault) => !(isJoinedOn && fault.flattens) && !(isKey && fault.isNull))
    .map((fault) => {
      const value = `(${fault.sql(name, column.type)})::${column.type}`;
      const changes = `${name}::text is distinct from ${value}::text`;
      const update = `update ${plot.shape.sqlName} set ${name} = ${value} where ${where} and ${changes}`;
      return { fault, sql: isKey ? withoutPrimaryKey(plot, update) : update };
    });
}

/** A doubled row gets an id of its own, as a double charge does. All values are given, so no sequence moves. */
function doubling(plot: Plot, where: string): string {
  const table = plot.shape.sqlName;
  const columns = plot.columns.filter((column) => !column.generated);
  const [key, ...moreKeys] = columns.filter((column) => column.primaryKey !== null);
  const freshKey = key && moreKeys.length === 0 && !isReference(plot, key) ? freshValue(key, table) : undefined;
  const names = columns.map(({ name }) => pg.escapeIdentifier(name));
  const values = columns.map((column, index) => (column === key && freshKey) || names[index]);
  const insert = `insert into ${table} (${names}) overriding system value select ${values} from ${table} where ${where}`;
  return freshKey ? insert : withoutPrimaryKey(plot, insert);
}

function freshValue({ name, family, type }: StoredColumn, table: string): string | undefined {
  const column = pg.escapeIdentifier(name);
  if (family === "number") return `(select max(${column}) from ${table}) + row_number() over ()`;
  return family === "uuid" || family === "text" ? `md5(${column}::text)::${type}` : undefined;
}

function withoutPrimaryKey({ shape, columns }: Plot, sql: string): string {
  const name = columns.find((column) => column.primaryKey !== null)?.primaryKey;
  return name ? `alter table ${shape.sqlName} drop constraint ${pg.escapeIdentifier(name)}; ${sql}` : sql;
}

function isReference({ shape }: Plot, { name }: StoredColumn): boolean {
  return shape.columns.some((column) => column.name === name && column.references !== null);
}

/** With room to spare, so that a sum in the check's query does not overflow at once. */
function largestOf(type: string): number {
  const numeric = /^numeric\((\d+),(\d+)\)$/.exec(type);
  if (numeric) return 10 ** (Number(numeric[1]) - Number(numeric[2])) - 1;
  if (type === "smallint") return 30_000;
  return /^(bigint|numeric|double precision)$/.test(type) ? Infinity : 1e9;
}
