/** Takes the journal out of the database, one table at a time, so that nobody waits long and nobody deadlocks. */
import type pg from "pg";
import { transaction } from "../journal/transaction.ts";
import { outwaitVacuum } from "../journal/triggers.ts";

export async function removeJournal(pool: pg.Pool, shared: boolean): Promise<void> {
  const triggers = await transaction(pool, { purpose: "stop its journal", shared }, async (client) => {
    // This needs no lock on the app's tables, so recording stops even if one of them is held for ever.
    await client.query(
      "create or replace function gauntlet.record() returns trigger language plpgsql as 'begin return null; end'",
    );
    const { rows } = await client.query<{ table: string; drops: string }>(
      `select tgrelid::regclass::text as table,
         string_agg(format('drop trigger if exists %I on %s;', tgname, tgrelid::regclass), '') as drops
       from pg_trigger join pg_proc on pg_proc.oid = tgfoid
       where pronamespace = 'gauntlet'::regnamespace and tgparentid = 0 group by tgrelid`,
    );
    return rows;
  });
  for (const { table, drops } of triggers) {
    await transaction(pool, { purpose: `remove its triggers from ${table}`, shared }, async (client) => {
      await outwaitVacuum(client, table);
      await client.query(drops);
    });
  }
  await transaction(pool, { purpose: "drop its journal", shared }, (client) =>
    client.query("drop schema gauntlet cascade"),
  );
}
