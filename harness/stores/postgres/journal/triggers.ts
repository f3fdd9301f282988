/** The triggers that feed the journal. */
import pg from "pg";
import { saveRelation } from "./store.ts";
import type { Relation } from "./tables.ts";
import type { Queryable } from "./transaction.ts";

/** Longer than deadlock_timeout, after which autovacuum gives way. */
const VACUUM_WAIT_MS = 2_000;

const TRANSITION_TABLES = {
  insert: "new table as new_rows",
  update: "old table as old_rows new table as new_rows",
  delete: "old table as old_rows",
};

/** Waits for vacuum to leave the table, with a lock that no reader or writer queues behind. */
export async function outwaitVacuum(client: Queryable, sqlName: string): Promise<void> {
  const { rows } = await client.query("show lock_timeout");
  await client.query(
    `set local lock_timeout = ${VACUUM_WAIT_MS};
     lock table only ${sqlName} in share update exclusive mode;
     set local lock_timeout = '${rows[0].lock_timeout}'`,
  );
}

/** Points the table's triggers at this relation, and stores the relation with their new seal. */
export async function attachTriggers(client: Queryable, relation: Relation, poolName: string): Promise<Relation> {
  const writer = poolName ? `, ${pg.escapeLiteral(poolName)}` : "";
  const create = (event: string, timing: string, form: string): string =>
    `create or replace trigger gauntlet_${event} ${timing} ${event} on ${relation.sqlName} ${form}
       execute function gauntlet.record(${relation.id}${writer});
     alter table only ${relation.sqlName} enable always trigger gauntlet_${event};`;
  // Statement triggers are faster, but fire only on the table that a statement names.
  const writes = Object.entries(TRANSITION_TABLES).map(([event, tables]) =>
    create(event, "after", relation.inHierarchy ? "for each row" : `referencing ${tables} for each statement`),
  );
  await client.query([...writes, create("truncate", "before", "for each statement")].join(""));

  const { rows } = await client.query(
    `select string_agg(xmin::text, ',' order by tgname) as seal from pg_trigger
     where tgrelid = $1::regclass and tgfoid = 'gauntlet.record'::regproc`,
    [relation.sqlName],
  );
  const attached = { ...relation, seal: rows[0].seal };
  await saveRelation(client, attached);
  return attached;
}
