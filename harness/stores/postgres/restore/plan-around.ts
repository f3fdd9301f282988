/**
 * Plans an undo around other people's work, which the journal may not have seen, so the tables themselves are asked.
 * A row goes back only if it is still as the run left it, and is deleted only if no row that stays points at it.
 */
import { snakeCase } from "change-case";
import pg from "pg";
import pluralize from "pluralize";
import type { RowImage } from "../../../model/tables.ts";
import { groupBy } from "../../../support/group.ts";
import { namedImage } from "../journal/row-image.ts";
import { listReferences, type Reference } from "../journal/shapes.ts";
import type { Relation, Table } from "../journal/tables.ts";
import { type Queryable, tentatively } from "../journal/transaction.ts";
import type { Watcher } from "../journal/watcher.ts";
import { takeAmountsBack } from "./amounts-around.ts";
import { type OwnRows, valuesOf } from "./own-rows.ts";

/** One row's way back, in the table's present columns. */
export interface RowUndo {
  table: Relation;
  present: RowImage | null;
  wanted: RowImage | null;
  /** Why it is not to be undone. */
  keptBecause?: string;
  /** What stays of the run's, although the rest is undone. */
  keptPart?: string;
}

const CHANGED = "The run wrote it, and somebody else has changed it since.";

export async function planRows(
  client: Queryable,
  { table, columns, key, hasKey, changes }: OwnRows,
): Promise<RowUndo[]> {
  const keys = (changes ?? []).map(({ found, left }) => valuesOf(left ?? found ?? {}, key));
  const { rows } = await client.query(`select (t.*)::text as image from ${matching(table, key)}`, [keys]);
  const live = groupBy(
    rows.map(({ image }) => namedImage(table, image)),
    (row) => valuesOf(row, key),
  );
  const filled = await readFilledValues(client, table, columns);
  const later = Object.keys(filled);

  let isOneMissing = false;
  const undos = (changes ?? []).flatMap(({ found, left, all }): RowUndo[] => {
    const present = ((hasKey || left) && live.get(valuesOf(left ?? found ?? {}, key))?.pop()) || null;
    const isAs = (row: RowImage | null): boolean =>
      row && present ? valuesOf(row, columns) === valuesOf(present, columns) : row === present;
    const undo = { table, present, wanted: found && { ...filled, ...present, ...found } };
    if (left && !present) isOneMissing = true;
    if ((isAs(found) && all.found.length <= 1) || (left && !present)) return [];
    const hasLaterValues = !found && later.some((name) => present?.[name] !== filled[name]);
    const isInterleaved = all.left.length > 1 || all.found.length > 1;
    if (!isInterleaved && isAs(left) && !hasLaterValues) return [undo];
    const wasOnlyEdited = hasKey && present && all.found.length === all.left.length;
    const amounts = wasOnlyEdited ? takeAmountsBack(table, all, present) : undefined;
    return [{ ...undo, ...(amounts ?? { keptBecause: CHANGED }) }];
  });
  // Without a key, a row that is missing may be the later form of any row that the run took away.
  if (!hasKey && isOneMissing) for (const undo of undos) if (undo.wanted) undo.keptBecause = CHANGED;
  return undos;
}

/** For each column besides `known`, the value that the old rows got when it was added. */
export async function readFilledValues(client: Queryable, table: Table, known: string[]): Promise<RowImage> {
  const { rows } = await client.query(
    `select attname as name, (attmissingval::text::text[])[1] as value from pg_attribute
     where attrelid = $1 and attnum > 0 and not attisdropped and attgenerated = '' and attname <> all ($2)`,
    [table.oid, known],
  );
  return Object.fromEntries(rows.map(({ name, value }) => [name, value]));
}

/** The columns' values as `valuesOf` gives them. A cast to text would not do: it spells a boolean another way. */
function valuesSql(columns: string[]): string {
  const texts = columns
    .map((name) => `t.${pg.escapeIdentifier(name)}`)
    .map((column) => `case when num_nulls(${column}) = 0 then format('%s', ${column}) end`);
  return `to_jsonb(array[${texts}]::text[])`;
}

/** The rows whose values in these columns are among $1. */
function matching(table: Table, columns: string[]): string {
  return `only ${table.sqlName} t where ${valuesSql(columns)} in (select unnest($1::jsonb[]))`;
}

/** Keeps each row that a row which stays points at, and then its parents in turn. */
export async function keepParents(client: Queryable, watcher: Watcher, undos: RowUndo[]): Promise<void> {
  const byTable = groupBy(undos, ({ table }) => table.name);
  const references = [...listReferences(watcher.tables, watcher.settings.links), ...likelyReferences(watcher.tables)];
  const checks: (() => boolean)[] = [];
  for (const { parent, parentColumns, child, columns } of references) {
    const doomed = (byTable.get(parent) ?? []).filter(({ wanted }) => !wanted);
    if (doomed.length === 0) continue;
    const addressOf = ({ present }: RowUndo): string => valuesOf(present ?? {}, parentColumns);
    const children = watcher.tables.filter(({ name, kind }) => name === child && kind === "r");
    const counts = await countRows(client, children, columns, doomed.map(addressOf));
    checks.push(() => {
      const staying = new Map(counts);
      const add = (row: RowImage | null, copies: number): void => {
        if (row) staying.set(valuesOf(row, columns), (staying.get(valuesOf(row, columns)) ?? 0) + copies);
      };
      for (const { present, wanted } of (byTable.get(child) ?? []).filter(({ keptBecause }) => !keptBecause)) {
        add(present, -1);
        add(wanted, 1);
      }
      const isNeeded = (undo: RowUndo): boolean =>
        parentColumns.every((name) => undo.present?.[name] !== null) &&
        (!counts || (staying.get(addressOf(undo)) ?? 0) > 0);
      const needed = doomed.filter((undo) => !undo.keptBecause && isNeeded(undo));
      for (const undo of needed)
        undo.keptBecause = `The run made it, and a row of ${child} that stays ${counts ? "points" : "may point"} at it.`;
      return needed.length > 0;
    });
  }
  for (let keptMore = true; keptMore; ) keptMore = checks.map((check) => check()).includes(true);
}

/** `orders.user_id` with no foreign key. The name is only a hint, and all that it can do is keep a row. */
function likelyReferences(tables: Table[]): Reference[] {
  const roots = tables.filter(({ sqlName, rootSqlName }) => sqlName === rootSqlName);
  const parents = groupBy(
    roots.filter(({ key }) => key.length === 1),
    ({ name }) => `${pluralize.singular(snakeCase(name.replace(/.*\./, "")))}_id`,
  );
  return roots.flatMap((child) =>
    child.columns
      .filter(({ name }) => !child.foreignKeys.some(({ columns }) => columns.includes(name)))
      .flatMap(({ name }) =>
        (parents.get(snakeCase(name)) ?? [])
          .filter((parent) => parent !== child)
          .map((parent) => ({
            child: child.name,
            columns: [name],
            parent: parent.name,
            parentColumns: parent.key.map((part) => part.name),
          })),
      ),
  );
}

/** How many rows hold each of these values. Null when a table cannot be read whole. */
async function countRows(
  client: Queryable,
  tables: Table[],
  columns: string[],
  values: string[],
): Promise<Map<string, number> | null> {
  const counts = new Map<string, number>();
  const failure = await tentatively(client, async () => {
    for (const table of tables) {
      const { rows } = await client.query(
        `select ${valuesSql(columns)} as values, count(*)::int from ${matching(table, columns)} group by 1`,
        [values],
      );
      for (const row of rows) {
        const id = JSON.stringify(row.values);
        counts.set(id, (counts.get(id) ?? 0) + row.count);
      }
    }
  });
  return failure ? null : counts;
}
