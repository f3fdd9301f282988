/** A seed always gives the same actors, so one that an earlier run left behind cannot sign up again. */
import pg from "pg";
import { RigFault } from "../../../support/errors.ts";
import { type ColumnName, findColumn } from "../journal/shapes.ts";
import type { Table } from "../journal/tables.ts";
import { type Queryable, transaction } from "../journal/transaction.ts";
import type { Watcher } from "../journal/watcher.ts";

/** Throws if one of these lower-case identities is already in a column of `database.actors`. */
export async function requireUnusedIdentities({ pool, tables, settings }: Watcher, values: string[]): Promise<void> {
  if (values.length === 0) return;
  for (const place of settings.actors.flatMap((written) => findColumn(tables, written) ?? [])) {
    const table = tables.find(({ name, sqlName, rootSqlName }) => name === place.table && sqlName === rootSqlName);
    // Seeing past forced row security would lock other people out of the table.
    if (!table?.readable || table.filtered) continue;
    const options = { purpose: "look for its actors", shared: true };
    const taken = await transaction(pool, options, (client) => findIdentity(client, table, place, values));
    if (taken === undefined) continue;
    throw new RigFault({
      seen: `The actor "${taken}" is already in ${place.table}.${place.column}.`,
      why: "A seed always gives the same actors, and an earlier run with this seed most likely left this one behind.",
      fix: "Use another seed: pass a different --seed, or none.",
    });
  }
}

async function findIdentity(
  client: Queryable,
  { sqlName }: Table,
  { column }: ColumnName,
  values: string[],
): Promise<string | undefined> {
  const value = `lower(trim(${pg.escapeIdentifier(column)}::text))`;
  const { rows } = await client.query<{ value: string }>(
    `select ${value} as value from ${sqlName} where ${value} = any($1) limit 1`,
    [values],
  );
  return rows[0]?.value;
}
