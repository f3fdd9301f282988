/**
 * One move of the whole database, from where it is to a checkpoint, in one transaction. It adds up the entries and the
 * segments in between, so a row that changed a thousand times is written once.
 */
import type pg from "pg";
import { RigFault } from "../../../support/errors.ts";
import { compareSchemas, readCatalogStamp } from "../journal/schema.ts";
import { type Layout, type Sequences, saveRelation } from "../journal/store.ts";
import { type Relation, readTables } from "../journal/tables.ts";
import { type Queryable, tentatively, transaction } from "../journal/transaction.ts";
import { attachTriggers } from "../journal/triggers.ts";
import type { Watcher } from "../journal/watcher.ts";
import { applyPlan, confirmPlan, readWork, type Work } from "./apply.ts";
import { dropForeignKeys, finishMigration, migrateTables } from "./migrate.ts";
import { keepingPlans } from "./rewind-line.ts";

export interface Move {
  /** The checkpoints taken since the last move, oldest first. Their entries become segments. */
  unsealed: { id: number; snapshot: string }[];
  /** The checkpoints from the baseline to here, and from the baseline to the destination. */
  from: number[];
  to: number[];
  /** Null leaves the schema as it is, and moves only the rows of the tables that still have their shape. */
  layout: Layout | null;
  sequences: Sequences;
  /** Runs first, once the app's writes are held back. It throws if the move would undo what is not the run's. */
  guard?(client: Queryable): Promise<void>;
  /** Runs at the destination, while the app's writes are still held back. */
  inspect?(client: Queryable): Promise<void>;
}

const CATCH_UPS = 10;

/** `line` is the rewind line, where there is one. It suits only a move with a layout. */
export async function move(watcher: Watcher, route: Move, line?: pg.Pool): Promise<void> {
  const options = { purpose: "rewind the database", shared: false };
  for (let catchUps = 0; catchUps < CATCH_UPS; catchUps++) {
    const stamp = await transaction(line ?? watcher.pool, options, async (connection, attempt) => {
      const client = line ? keepingPlans(connection) : connection;
      await holdWriters(client, attempt);
      const { current, superuser } = await readFooting(client, watcher, route);
      if (!current) return null;
      await route.guard?.(client);
      return moveWithin(client, watcher, route, superuser);
    });
    if (stamp) watcher.stamp = stamp;
    else await watcher.catchUp();
    if (stamp !== null) return;
  }
  throw new RigFault({
    seen: "The schema kept changing while Gauntlet tried to rewind the database.",
    fix: "Stop whatever runs migrations during the sweep.",
  });
}

/**
 * Every writer passes through the entries, so one lock waits for those under way and holds back the rest. A writer
 * that is held there may hold a row that the move needs. After such a clash, they are held at their tables instead.
 */
async function holdWriters(client: Queryable, attempt: number): Promise<void> {
  if (attempt > 0) {
    const { rows } = await client.query(
      `select oid::regclass::text as name from pg_class where oid in (
         select (record ->> 'oid')::oid from gauntlet.relations where id in (select relation from gauntlet.entries))`,
    );
    if (rows.length > 0) await client.query(`lock table ${rows.map((row) => row.name)} in exclusive mode`);
  }
  await client.query("lock table gauntlet.entries in exclusive mode");
}

/** Whether the catalog is as it was last read. Throws if the journal is in no state to be followed. */
async function readFooting(
  client: Queryable,
  watcher: Watcher,
  { from, unsealed }: Move,
): Promise<{ current: boolean; superuser: boolean }> {
  const { rows } = await client.query(
    `select gauntlet.catalog_stamp() = $1 as current, current_setting('is_superuser')::boolean as superuser,
       is_called as overflowed, path = $2 as expected from gauntlet.overflow, gauntlet.run`,
    [watcher.stamp, from.slice(0, from.length - unsealed.length)],
  );
  if (!rows[0].expected) {
    throw new RigFault({
      seen: "A connection was lost just as a rewind committed, and the database is not where Gauntlet thought.",
      fix: "Run the sweep again.",
    });
  }
  if (!rows[0].overflowed) return rows[0];
  throw new RigFault({
    seen: "The journal reached its size limit and stopped recording.",
    why: "Later writes are unknown, so nothing can be undone safely.",
    fix: "Make the database again.",
  });
}

/** Returns the catalog's stamp afterwards, or "" when the catalog must be read again. */
async function moveWithin(client: Queryable, watcher: Watcher, route: Move, superuser: boolean): Promise<string> {
  const { layout } = route;
  const lost = layout?.relations.filter(({ id }) => watcher.relations.get(id)?.state === "lost") ?? [];
  if (lost.length > 0) {
    throw new RigFault({
      seen: `${lost.map(({ name }) => name).join(", ")} was dropped, or lost or retyped a column.`,
      why: "The journal never saw the values that went with it.",
      fix: "Run migrations in database.setup, before the journey.",
    });
  }
  // When only some tables can go back, foreign keys must be there to object.
  const replica = superuser && layout !== null;
  await sealSegments(client, route.unsealed);
  await planMove(client, route, !replica);
  const work = await readWork(client, watcher.relations);

  let stamp = watcher.stamp;
  const inOneGo = async (): Promise<void> => {
    const switched = await applyPlan(client, work, replica ? "replica" : "linked");
    await confirmPlan(client);
    if (switched) stamp = await readCatalogStamp(client);
  };
  if (layout === null || (replica && isSameLayout(watcher.layout, layout))) {
    await inOneGo();
  } else if (!isSameLayout(watcher.layout, layout) || (await tentatively(client, inOneGo))) {
    await rebuild(client, watcher, work, layout, replica);
    stamp = "";
  }
  await client.query(
    `with moved as (update gauntlet.run set path = $1 where path <> $1)
     select gauntlet.clear_entries(), gauntlet.set_sequences($2)`,
    [route.to, route.sequences],
  );
  await route.inspect?.(client);
  return stamp;
}

function isSameLayout(one: Layout, other: Layout): boolean {
  if (one === other) return true;
  const ids = (layout: Layout): string => layout.relations.map(({ id }) => id).join();
  const differences = Object.values(compareSchemas(one.objects, other.objects)).flat();
  return differences.length === 0 && ids(one) === ids(other);
}

/** Gives each entry to the first checkpoint that saw it. Those that none saw stay entries. */
async function sealSegments(client: Queryable, unsealed: Move["unsealed"]): Promise<void> {
  if (unsealed.length === 0) return;
  await client.query(
    `with homes as materialized (
       select xid, (
         select min(id) from unnest($1::int[], $2::pg_snapshot[]) as _(id, snapshot)
         where pg_visible_in_snapshot(xid, snapshot)) as checkpoint
       from (select distinct xid from gauntlet.entries) written
     ), sealed as (
       delete from gauntlet.entries using homes where entries.xid = homes.xid and checkpoint is not null
       returning checkpoint, relation, before, after
     )
     insert into gauntlet.segments
     select checkpoint, relation, image, sum(copies) from sealed, lateral (values (before, -1), (after, 1)) _(image, copies)
     where image is not null group by 1, 2, 3 having sum(copies) <> 0`,
    [unsealed.map(({ id }) => id), unsealed.map(({ snapshot }) => snapshot)],
  );
}

/** With `paired`, the two images of one key share a row of the plan, so that it can be updated in place. */
async function planMove(client: Queryable, { from, to, layout }: Move, paired: boolean): Promise<void> {
  const [here, there] = [new Set(from), new Set(to)];
  const sides = `
    select relation, case when copies < 0 then image end as before, case when copies > 0 then image end as after, copy
    from (
      select relation, image, sum(copies)::int as copies from (
        select relation, image, -copies as copies from gauntlet.images
        union all select relation, image, -copies from gauntlet.segments where checkpoint = any ($1)
        union all select relation, image, copies from gauntlet.segments where checkpoint = any ($2)
      ) parts group by 1, 2 having sum(copies) <> 0
    ) net, generate_series(1, abs(copies)) copy`;
  const intact = "where record ->> 'state' = 'live' and not (record -> 'born')::boolean";
  const rows = paired
    ? `select relation, min(before), min(after) from sides join gauntlet.relations on id = relation ${layout ? "" : intact}
       group by relation, gauntlet.key_of(coalesce(before, after), key_fields), copy`
    : "select relation, before, after from sides";
  await client.query(`with sides as (${sides}) insert into gauntlet.plan ${rows}`, [
    from.filter((id) => !there.has(id)),
    to.filter((id) => !here.has(id)),
  ]);
}

/** The slow way, for another schema or for rows that cannot be updated in place: rows out, migrate, rows in. */
async function rebuild(
  client: Queryable,
  watcher: Watcher,
  work: Work[],
  layout: Layout,
  replica: boolean,
): Promise<void> {
  const method = replica ? "replica" : "unlinked";
  const taken = work.filter((item) => item.taken > 0 && item.relation.state === "live");
  if (!replica) {
    const present = work.map(({ relation }) => relation).filter(({ state }) => state === "live");
    await dropForeignKeys(client, [...new Set(present.flatMap((table) => [table.sqlName, table.rootSqlName]))]);
  }
  await applyPlan(
    client,
    taken.map((item) => ({ ...item, given: 0 })),
    method,
  );

  await migrateTables(client, layout.objects);
  const revived = await rebind(client, watcher, layout);
  const given = work.flatMap((item) => {
    const relation = revived.get(item.relation.id);
    return relation && item.given > 0 ? [{ relation, taken: 0, given: item.given }] : [];
  });
  await applyPlan(client, given, method);
  await confirmPlan(client);
  await finishMigration(client, layout.objects);
}

/** Makes the layout's relations the live ones, on whichever tables now have their names. */
async function rebind(client: Queryable, watcher: Watcher, layout: Layout): Promise<Map<number, Relation>> {
  const tables = new Map((await readTables(client)).map((table) => [table.sqlName, table]));
  const bound = new Map<number, Relation>();
  for (const { id, sqlName, columns } of layout.relations) {
    const [known, table] = [watcher.relations.get(id), tables.get(sqlName)];
    const order = (list: { name: string }[] | undefined): string => JSON.stringify(list?.map(({ name }) => name));
    if (!known || !table || order(table.columns) !== order(columns)) {
      throw new RigFault({
        seen: `Gauntlet cannot give ${sqlName} its columns back.`,
        fix: "Run migrations in database.setup, before the journey.",
      });
    }
    const relation: Relation = { ...known, ...table, state: "live" };
    const untouched = known.state === "live" && known.oid === table.oid;
    bound.set(id, untouched ? relation : await attachTriggers(client, relation, watcher.settings.poolName));
  }
  for (const relation of watcher.layout.relations) {
    if (!bound.has(relation.id)) await saveRelation(client, { ...relation, state: "retired" });
  }
  return bound;
}
