/** Holds a shared restore's plan against the tables as they are now, and locks what it is going to write. */
import pg from "pg";
import type { RowImage } from "../../../model/tables.ts";
import { append } from "../../../support/group.ts";
import { formatImage, namedImage } from "../journal/row-image.ts";
import type { Relation, Table } from "../journal/tables.ts";
import { type Queryable, tentatively } from "../journal/transaction.ts";
import type { Reading } from "../ownership/reading.ts";
import type { TrackedRow, TrackedRows } from "../ownership/tracked-rows.ts";
import { changedColumns, rowId } from "../ownership/writes.ts";
import type { Undo } from "./plan-owned.ts";

export function groupByTable(undos: Undo[]): Map<string, Undo[]> {
  const groups = new Map<string, Undo[]>();
  for (const undo of undos) append(groups, undo.row.relation.oid, undo);
  return groups;
}

/** Locks the rows of a keyed table, and returns them by `rowId`. */
export async function lockRows(client: Queryable, relation: Relation, undos: Undo[]): Promise<Map<string, RowImage>> {
  const keys = undos.flatMap(({ row }) => (row.image ? [relation.key.map(({ name }) => row.image?.[name])] : []));
  const matches = relation.key.map(({ name, equals }, place) => {
    const type = relation.columns.find((column) => column.name === name)?.declaredType;
    return `t.${pg.escapeIdentifier(name)} ${equals} (wanted.key ->> ${place})::${type}`;
  });
  // A row that stays needs only the weaker lock, which lets other people's foreign keys be checked against it.
  const strength = undos.some(({ image }) => !image) ? "update" : "no key update";
  const { rows } = await client.query(
    `select (t.*)::text as image from only ${relation.sqlName} t
     join unnest($1::jsonb[]) as wanted (key) on ${matches.join(" and ")} for ${strength} of t`,
    [keys.map((key) => JSON.stringify(key))],
  );
  const images = rows.map(({ image }) => namedImage(relation, image));
  return new Map(images.map((image) => [rowId(relation, image), image]));
}

/** Tells the reading how shared rows have changed since the journal stopped, so that a counter can still be moved back. */
export function addMissedEdits(reading: Reading, undos: Undo[], locked: Map<string, RowImage>): void {
  for (const { relation, image: before } of undos.map(({ row }) => row).filter(({ owner }) => owner === "other")) {
    const after = before && locked.get(rowId(relation, before));
    const write = after && { relation, table: relation.name, before, after, entries: [] };
    if (!write || changedColumns(write).length === 0) continue;
    const origin = { xid: 0n, atMs: Number.MAX_SAFE_INTEGER, statements: [], traces: [], byRun: false };
    reading.add({ origin, writes: [write] });
  }
}

export interface PlanRow {
  relation: number;
  before: string | null;
  after: string | null;
}

/** The rows of gauntlet.plan for one undo, or null if the row is not as the journal last saw it. */
export function planRows(relation: Relation, { row, image }: Undo, locked: Map<string, RowImage>): PlanRow[] | null {
  const keyless = relation.key.length === 0;
  const present = row.isGone ? null : row.image && (keyless ? row.image : locked.get(rowId(relation, row.image)));
  if (present === undefined) return null;
  const changed =
    present && Object.entries(row.image ?? {}).some(([name, value]) => name in present && present[name] !== value);
  // A column that was added since keeps the value that it has.
  const wanted = image && { ...present, ...image };
  const incomplete = [present, wanted].some(
    (values) => values && relation.columns.some(({ name }) => !(name in values)),
  );
  if (changed || incomplete) return null;

  const [before = null, after = null] = [present, wanted].map((values) => values && formatImage(relation, values));
  const { id } = relation;
  if (present && wanted && !keyless && rowId(relation, present) === rowId(relation, wanted)) {
    return [{ relation: id, before, after }];
  }
  return [
    ...(before ? [{ relation: id, before, after: null }] : []),
    ...(after ? [{ relation: id, before: null, after }] : []),
  ];
}

/** The journal cannot say what points at the run's rows from tables that it did not see, so those are asked. */
export async function findUnseenChildren(
  client: Queryable,
  tracked: TrackedRows,
  undos: Undo[],
  unseen: Table[],
): Promise<Map<TrackedRow, string>> {
  const needed = new Map<TrackedRow, string>();
  const doomed = groupByTable(undos.filter(({ image }) => !image));
  for (const parents of doomed.values()) {
    for (const link of tracked.graph.linksTo(parents[0]?.row.relation.name ?? "")) {
      for (const child of unseen.filter(({ name }) => name === link.child)) {
        const valuesOf = (columns: string[], { row }: Undo): string =>
          JSON.stringify(columns.map((name) => row.image?.[name]));
        const counts = await countChildren(
          client,
          child,
          link.columns,
          parents.map((undo) => valuesOf(link.parentColumns, undo)),
        );
        for (const going of doomed.get(child.oid) ?? []) {
          const values = valuesOf(link.columns, going);
          counts?.set(values, (counts.get(values) ?? 0) - 1);
        }
        for (const undo of parents) {
          if (!counts) needed.set(undo.row, `${child.name} may point at it, and Gauntlet may not read that table.`);
          else if ((counts.get(valuesOf(link.parentColumns, undo)) ?? 0) > 0)
            needed.set(undo.row, `A row of ${child.name} points at it.`);
        }
      }
    }
  }
  return needed;
}

/** How many rows hold each of these JSON lists of values. Null when the table cannot be read whole. */
async function countChildren(
  client: Queryable,
  child: Table,
  columns: string[],
  wanted: string[],
): Promise<Map<string, number> | null> {
  const values = `to_jsonb(array[${columns.map((name) => `${pg.escapeIdentifier(name)}::text`)}])`;
  const counts = new Map<string, number>();
  const failure = await tentatively(client, async () => {
    const { rows } = await client.query(
      `select ${values} as values, count(*)::int from only ${child.sqlName} where ${values} = any ($1::jsonb[]) group by 1`,
      [wanted],
    );
    for (const row of rows) counts.set(JSON.stringify(row.values), row.count);
  });
  return failure ? null : counts;
}
