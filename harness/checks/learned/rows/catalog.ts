/** The tables that rules can be learned about, with what each column can hold and what Postgres enforces by itself. */
import pg from "pg";
import { listReferences, NUMERIC_TYPES } from "../../../stores/postgres/journal/shapes.ts";
import { readTables } from "../../../stores/postgres/journal/tables.ts";
import type { Queryable } from "../../../stores/postgres/journal/transaction.ts";

export interface Column {
  name: string;
  /** Of an `other` column, only whether it is null is ever read. */
  holds: "integer" | "decimal" | "flag" | "text" | "uuid" | "other";
  /** It is part of the key or of a foreign key, or a sequence fills it. */
  isId: boolean;
  /** A CHECK, a domain or a generating expression has a say in its values. */
  isBounded: boolean;
}

export interface Table {
  name: string;
  sqlName: string;
  key: string[];
  columns: Column[];
  /** The columns of each unique index. */
  uniques: string[][];
}

/** A column holds one value: `deleted` is `f`. */
export interface Discriminator {
  column: string;
  value: string;
}

/** A column of `child` points at rows of `parent`. */
export interface Link {
  child: Table;
  column: string;
  parent: Table;
  parentColumn: string;
  /** A polymorphic column points at `parent` only in these rows. */
  only?: Discriminator;
  /** `possible` rests on nothing but small numbers that happen to be keys too. */
  basis: "foreign-key" | "sure" | "possible";
}

export interface Catalog {
  tables: Map<string, Table>;
  /** Foreign keys, and the links that the config declares. */
  links: Link[];
}

interface Enforced {
  oid: string;
  words: string[];
  bounded: string[];
  uniques: string[][];
}

const ENFORCED = `
  select c.oid::text as oid,
    array(select attname::text from pg_attribute join pg_type t on t.oid = atttypid
      where attrelid = c.oid and typcategory in ('S', 'E')) as words,
    array(select attname::text from pg_attribute where attrelid = c.oid and attnum > 0 and (attgenerated <> '' or exists (
      select from pg_constraint
      where contype = 'c' and (contypid = atttypid or (conrelid = attrelid and attnum = any (conkey)))))) as bounded,
    (select coalesce(jsonb_agg(array(
        select attname from pg_attribute where attrelid = indrelid and attnum > 0
          and (attnum = any (indkey) or strpos(pg_get_expr(indexprs, indrelid), attname) > 0))), '[]')
      from pg_index where indrelid = c.oid and indisunique) as uniques
  from pg_class c where c.oid = any ($1::oid[])`;

/** A table that row security would filter is left out, since half of its rows prove nothing. */
export async function readCatalog(client: Queryable, declared: Record<string, string>): Promise<Catalog> {
  const all = await readTables(client);
  const usable = all.filter(
    ({ kind, sqlName, rootSqlName, readable, filtered, extension }) =>
      ["r", "p"].includes(kind) && sqlName === rootSqlName && readable && !filtered && !extension,
  );
  const { rows } = await client.query<Enforced>(ENFORCED, [usable.map(({ oid }) => oid)]);
  const enforced = new Map(rows.map((row) => [row.oid, row]));
  const references = listReferences(all, declared);

  const tables = new Map<string, Table>();
  for (const { oid, name, sqlName, key: parts, columns } of usable) {
    const { words, bounded, uniques } = enforced.get(oid) as Enforced;
    const key = parts.map((part) => part.name);
    const ids = [...key, ...references.flatMap((reference) => (reference.child === name ? reference.columns : []))];
    const described = columns.map(
      (column): Column => ({
        name: column.name,
        holds: words.includes(column.name) ? "text" : holdingOf(column.type),
        isId: column.serial || ids.includes(column.name),
        isBounded: bounded.includes(column.name),
      }),
    );
    tables.set(name, { name, sqlName, key, uniques, columns: described });
  }

  const enforcedLinks = new Set(listReferences(all, {}).map((reference) => JSON.stringify(reference)));
  const links = references.flatMap((reference): Link[] => {
    const [child, parent] = [tables.get(reference.child), tables.get(reference.parent)];
    const [[column, ...more], [parentColumn]] = [reference.columns, reference.parentColumns];
    if (!child || !parent || column === undefined || parentColumn === undefined || more.length > 0) return [];
    if (columnOf(child, column).holds === "other") return [];
    const basis = enforcedLinks.has(JSON.stringify(reference)) ? "foreign-key" : "sure";
    return [{ child, column, parent, parentColumn, basis }];
  });
  return { tables, links };
}

function holdingOf(type: string): Column["holds"] {
  if (["smallint", "integer", "bigint"].includes(type)) return "integer";
  if (NUMERIC_TYPES.has(type)) return "decimal";
  if (type === "boolean") return "flag";
  return type === "uuid" ? "uuid" : "other";
}

export function columnOf(table: Table, name: string): Column {
  return table.columns.find((column) => column.name === name) as Column;
}

export function isNumber({ holds }: Column): boolean {
  return holds === "integer" || holds === "decimal";
}

/** A column in a query: `t."itemTotal"`. After an alias, even a keyword needs no quotes. */
export function sqlColumn(alias: string, name: string): string {
  return `${alias}.${/^[a-z_][a-z\d_]*$/.test(name) ? name : pg.escapeIdentifier(name)}`;
}
