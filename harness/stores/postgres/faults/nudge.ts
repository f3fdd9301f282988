/** Small changes to a rewound state, made before a trial. The next rewind undoes them. */
import pg from "pg";
import type { RowImage, TableShape } from "../../../model/tables.ts";

/** Moves every sequence on, so that a control run shows which columns follow from new ids. */
export async function skipIds(pool: pg.Pool): Promise<void> {
  await pool.query(`
    select nextval(seqrelid) from pg_sequence join pg_class on pg_class.oid = seqrelid
    where relnamespace::regnamespace::text <> 'gauntlet' and relpersistence <> 't'
      and has_sequence_privilege(seqrelid, 'usage, update')`);
}

/** One row of a table that has a key. */
export interface Place {
  table: TableShape;
  /** The values of the table's key, in order. */
  key: string[];
}

export async function readRow(pool: pg.Pool, place: Place): Promise<RowImage | undefined> {
  const columns = place.table.columns.map(({ name }) => `${pg.escapeIdentifier(name)}::text`);
  const sql = `select ${columns.join(", ")} from ${place.table.sqlName} where ${matching(place)}`;
  return (await pool.query<RowImage>(sql, place.key)).rows[0];
}

/** The first rows of a table that has a key. */
export async function readRows(pool: pg.Pool, table: TableShape, limit: number): Promise<RowImage[]> {
  const columns = table.columns.map(({ name }) => `${pg.escapeIdentifier(name)}::text`);
  const order = table.key.map((name) => `t.${pg.escapeIdentifier(name)}`);
  const sql = `select ${columns.join(", ")} from ${table.sqlName} t order by ${order.join(", ")} limit $1`;
  return (await pool.query<RowImage>(sql, [limit])).rows;
}

/** Sets a number to `from` less `less`. Postgres subtracts, so that decimals stay exact. */
export async function setAmount(pool: pg.Pool, place: Place, column: string, from: string, less = "0"): Promise<void> {
  const next = place.key.length + 1;
  const amount = `$${next}::numeric - $${next + 1}::numeric`;
  const sql = `update ${place.table.sqlName} set ${pg.escapeIdentifier(column)} = ${amount} where ${matching(place)}`;
  await pool.query(sql, [...place.key, from, less]);
}

export async function setValues(pool: pg.Pool, place: Place, values: RowImage): Promise<void> {
  const sets = Object.keys(values).map(
    (name, index) => `${pg.escapeIdentifier(name)} = $${place.key.length + index + 1}`,
  );
  const sql = `update ${place.table.sqlName} set ${sets.join(", ")} where ${matching(place)}`;
  await pool.query(sql, [...place.key, ...Object.values(values)]);
}

function matching({ table }: Place): string {
  return table.key.map((name, index) => `${pg.escapeIdentifier(name)} = $${index + 1}`).join(" and ");
}
