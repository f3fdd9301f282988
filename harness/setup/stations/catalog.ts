/** What the database enforces by itself. A check of that could never fail, so none is drafted. */
import type pg from "pg";
import type { ColumnShape, TableShape } from "../../model/tables.ts";
import { listShapes } from "../../stores/postgres/journal/shapes.ts";
import { readTables } from "../../stores/postgres/journal/tables.ts";

export interface CatalogColumn extends ColumnShape {
  /** Quoted where it has to be. */
  sqlName: string;
  /** A CHECK, a domain or a generating expression has a say in its values. */
  isBounded: boolean;
  isUnique: boolean;
}

export interface CatalogTable extends TableShape {
  columns: CatalogColumn[];
}

type Enforced = Pick<CatalogColumn, "name" | "sqlName" | "isBounded" | "isUnique">;

export async function readCatalog(pool: pg.Pool): Promise<CatalogTable[]> {
  const tables: CatalogTable[] = [];
  for (const shape of listShapes(await readTables(pool), {})) {
    const enforced = await readEnforced(pool, shape.sqlName);
    const columns = shape.columns.flatMap((column) =>
      enforced.filter(({ name }) => name === column.name).map((rules) => ({ ...column, ...rules })),
    );
    tables.push({ ...shape, columns });
  }
  return tables;
}

async function readEnforced(pool: pg.Pool, table: string): Promise<Enforced[]> {
  const { rows } = await pool.query<Enforced>(
    `select attname::text as name, quote_ident(attname) as "sqlName",
            attgenerated <> '' or exists (
              select from pg_constraint
              where contype = 'c' and (contypid = atttypid or (conrelid = attrelid and attnum = any (conkey)))
            ) as "isBounded",
            exists (
              select from pg_index
              where indrelid = attrelid and indisunique
                and (attnum = any (indkey) or strpos(pg_get_expr(indexprs, indrelid), attname) > 0)
            ) as "isUnique"
     from pg_attribute where attrelid = $1::regclass and attnum > 0 and not attisdropped`,
    [table],
  );
  return rows;
}
