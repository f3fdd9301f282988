/** The net change that an exclusive run made to each row, from its segments and its own entries. */
import type { RowImage } from "../../../model/tables.ts";
import { groupBy } from "../../../support/group.ts";
import { OWN_ENTRY } from "../journal/changes.ts";
import { parseImage } from "../journal/row-image.ts";
import type { Relation } from "../journal/tables.ts";
import type { Queryable } from "../journal/transaction.ts";
import { keepsColumns, type Watcher } from "../journal/watcher.ts";
import { CHARS_PER_ROW, MAX_ROWS } from "../ownership/capacity.ts";

/** An edited row has two. */
const MAX_IMAGES = 2 * MAX_ROWS;

export interface OwnChange {
  /** The row as the run found it, and as the run left it. Null where there was none. */
  found: RowImage | null;
  left: RowImage | null;
  /** Every such image. There are more where somebody else wrote to the row between two writes of the run's. */
  all: { found: RowImage[]; left: RowImage[] };
}

export interface OwnRows {
  /** The table as it is now. */
  table: Relation;
  /** Those of its columns that it had when the run began, under their present names. The images hold only these. */
  columns: string[];
  /** The columns that tell its rows apart. Without a key, that is all of `columns`. */
  key: string[];
  hasKey: boolean;
  /** Null when the table's columns changed in a way that leaves the journal's images unreadable. */
  changes: OwnChange[] | null;
}

interface NetImage {
  relation: Relation;
  image: string;
  copies: number;
}

const NET = `
  select relation, image, sum(copies)::int as copies from (
    select relation, image, copies from gauntlet.entries, lateral (values (before, -1), (after, 1)) _(image, copies)
    where image is not null and source <> 'reshaped' and ${OWN_ENTRY}
    union all select relation, image, copies from gauntlet.segments, gauntlet.run where checkpoint = any (path)
  ) parts group by 1, 2 having sum(copies) <> 0`;

/** The tables that the run wrote to, if together they hold more of its rows than memory should. Otherwise none. */
export async function listTablesOverCapacity(client: Queryable, watcher: Watcher): Promise<string[]> {
  const { rows } = await client.query(
    `select array_agg(distinct relation) as ids from (${NET}) net
     having sum(abs(copies) * (1 + octet_length(image) / ${CHARS_PER_ROW}.0)) > ${MAX_IMAGES}`,
  );
  const ids: number[] = rows[0]?.ids ?? [];
  return [...new Set(ids.flatMap((id) => watcher.relations.get(id)?.name ?? []))];
}

/** `ownTables` are the `sqlName`s of the tables that the run made. Other new tables are not its to touch. */
export async function readOwnRows(client: Queryable, watcher: Watcher, ownTables: Set<string>): Promise<OwnRows[]> {
  const { rows } = await client.query(NET);
  const net: NetImage[] = rows.map((row) => ({ ...row, relation: watcher.relations.get(row.relation) }));
  const byTable = groupBy(net, ({ relation }) => relation.oid);
  return watcher.layout.relations.flatMap((table) => {
    const images = byTable.get(table.oid);
    const first = [...watcher.relations.values()].find(({ oid }) => oid === table.oid);
    if (!images || !first || (first.born && !ownTables.has(table.sqlName))) return [];
    return [summarise(table, first, images)];
  });
}

function summarise(table: Relation, first: Relation, images: NetImage[]): OwnRows {
  const places = table.columns.flatMap(({ name, number }) => {
    const place = first.columns.findIndex((column) => column.number === number);
    return place === -1 ? [] : [{ name, place }];
  });
  const columns = places.map(({ name }) => name);
  const hasKey = table.key.length > 0 && table.key.every(({ name }) => columns.includes(name));
  const key = hasKey ? table.key.map(({ name }) => name) : columns;

  // A table that gained a column has its rows in two shapes, which cancel out once that column is left out.
  const net = new Map<string, { row: RowImage; copies: number }>();
  for (const { relation, image, copies } of images) {
    const fields = parseImage(image);
    if (!keepsColumns(first, relation) || fields.length < relation.columns.length) {
      return { table, columns, key, hasKey, changes: null };
    }
    const row = Object.fromEntries(places.map(({ name, place }) => [name, fields[place] ?? null]));
    const id = valuesOf(row, columns);
    net.set(id, { row, copies: copies + (net.get(id)?.copies ?? 0) });
  }

  const sides = [...net.values()].flatMap(({ row, copies }) =>
    Array.from({ length: Math.abs(copies) }, () => ({ row, isLeft: copies > 0 })),
  );
  const groups = hasKey ? [...groupBy(sides, ({ row }) => valuesOf(row, key)).values()] : sides.map((side) => [side]);
  const changes = groups.map((group) => {
    const left = group.flatMap(({ row, isLeft }) => (isLeft ? [row] : []));
    const found = group.flatMap(({ row, isLeft }) => (isLeft ? [] : [row]));
    return { found: found[0] ?? null, left: left[0] ?? null, all: { found, left } };
  });
  return { table, columns, key, hasKey, changes };
}

/** Some of a row's values, as text that is equal when they are. */
export function valuesOf(row: RowImage, columns: string[]): string {
  return JSON.stringify(columns.map((name) => row[name] ?? null));
}
