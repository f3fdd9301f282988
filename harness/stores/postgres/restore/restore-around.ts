/**
 * The restore of an exclusive database that also holds other people's work, from during the run or from after a kill.
 * In one transaction it takes back the run's rows and then the run's changes to the schema, wherever that work does not
 * build on them. Sequences stay where they are, since the work has used them.
 */
import pg from "pg";
import type { Leftover, Restore } from "../../../model/result.ts";
import { type ColumnJudge, columnJudge, isSecret } from "../../../secrets/names.ts";
import { REDACTED } from "../../../secrets/redact-data.ts";
import { listOtherWork, readOtherWork } from "../exclusive/other-work.ts";
import { type ObjectChange, readOwnChanges, withoutChanges } from "../exclusive/schema-changes.ts";
import { formatImage } from "../journal/row-image.ts";
import { describeSchemaChanges, type SchemaObject } from "../journal/schema.ts";
import { type Baseline, hasOverflowed, saveOutcome } from "../journal/store.ts";
import { unfiltered } from "../journal/tables.ts";
import { type Queryable, sqlState, tentatively, transaction } from "../journal/transaction.ts";
import type { Watcher } from "../journal/watcher.ts";
import { applyPlan, confirmPlan, PlanMismatch, readWork } from "./apply.ts";
import { finishMigration, migrateTables } from "./migrate.ts";
import { listTablesOverCapacity, readOwnRows } from "./own-rows.ts";
import { keepParents, planRows, type RowUndo, readFilledValues } from "./plan-around.ts";

const UNREADABLE = "Its columns were dropped or retyped during the run, so the run's rows in it stay.";
const TOO_MANY = "The run changed more rows than can be told apart from other people's work, so its rows stay.";

export async function restoreAround(watcher: Watcher, baseline: Baseline): Promise<Restore> {
  // From here on the journal does not add up to the tables, so no later try may rewind them whole.
  await watcher.pool.query("select setval('gauntlet.ended', 1)");
  await watcher.catchUp({ copyRows: false });
  return transaction(watcher.pool, { purpose: "take the run's rows back", shared: false }, async (client) => {
    const [was, is] = [baseline.layout.objects, watcher.layout.objects];
    const others = listOtherWork(await readOtherWork(client, was, is));
    const ownChanges = await readOwnChanges(client, was, is);
    const rows = await unfiltered(client, watcher.tables, () => undoRows(client, watcher, ownChanges));
    const schema = await undoSchema(client, watcher, was, ownChanges);

    const restore: Restore = { status: "owned", left: [...others, ...rows, ...schema] };
    if (await hasOverflowed(client)) {
      restore.left.push({
        table: "the database",
        key: "",
        reason: "The journal filled up, so later writes are unknown.",
      });
      restore.status = "incomplete";
    }
    if (rows.some(({ reason }) => reason === UNREADABLE || reason === TOO_MANY)) restore.status = "incomplete";
    await saveOutcome(client, restore);
    return restore;
  });
}

async function undoRows(client: Queryable, watcher: Watcher, ownChanges: ObjectChange[]): Promise<Leftover[]> {
  const unread = await listTablesOverCapacity(client, watcher);
  if (unread.length > 0) return unread.map((table) => ({ table, key: "", reason: TOO_MANY }));
  const made = ownChanges.filter(({ how, object }) => how === "added" && object.kind === "table");
  const tables = await readOwnRows(client, watcher, new Set(made.map(({ object }) => object.name)));
  if (tables.length === 0) return [];
  // This lock also holds back the check of any foreign key that would point at these tables.
  await client.query(`lock table ${tables.map(({ table }) => `only ${table.sqlName}`)} in exclusive mode`);

  const planned: RowUndo[][] = [];
  for (const table of tables) planned.push(await planRows(client, table));
  const undos = planned.flat();
  await keepParents(client, watcher, undos);
  await writeWhatFits(
    client,
    watcher,
    undos.filter(({ keptBecause }) => !keptBecause),
  );

  const judge = columnJudge(watcher.settings.secretColumns ?? []);
  return [
    ...undos.flatMap((undo) => {
      const reason = undo.keptBecause ?? undo.keptPart;
      return reason ? [{ table: undo.table.name, key: keyOf(undo, judge), reason }] : [];
    }),
    ...tables.flatMap(({ table, changes }) => (changes ? [] : [{ table: table.name, key: "", reason: UNREADABLE }])),
  ];
}

/** Other work may have taken a unique value or removed a parent. Halving finds those rows, and the rest still go back. */
async function writeWhatFits(client: Queryable, watcher: Watcher, undos: RowUndo[]): Promise<void> {
  const attempt = async (some: RowUndo[]): Promise<RowUndo[]> => {
    const failure = await tentatively(client, () => write(client, watcher, some));
    if (failure && !(failure instanceof PlanMismatch || /^2[23]/.test(sqlState(failure)))) throw failure;
    if (failure && some.length > 1) {
      const half = Math.ceil(some.length / 2);
      return [...(await attempt(some.slice(0, half))), ...(await attempt(some.slice(half)))];
    }
    // The database's own message may quote the row's values, so only the constraint is named.
    const obstacle = (failure instanceof pg.DatabaseError && failure.constraint) || "other people's work";
    for (const undo of some)
      undo.keptBecause = failure ? `The run's write cannot be undone without breaking ${obstacle}.` : undefined;
    return failure ? some : [];
  };
  // A row that was refused may fit once others have gone back.
  for (let pending = undos, tried = 0; pending.length > 0 && pending.length !== tried; ) {
    tried = pending.length;
    pending = await attempt(pending);
  }
}

async function write(client: Queryable, watcher: Watcher, undos: RowUndo[]): Promise<void> {
  const rows = undos.map(({ table, present, wanted }) => ({
    relation: table.id,
    before: present && formatImage(table, present),
    after: wanted && formatImage(table, wanted),
  }));
  await client.query("insert into gauntlet.plan select * from json_populate_recordset(null::gauntlet.plan, $1)", [
    JSON.stringify(rows),
  ]);
  // The caller has lifted row security already.
  const work = await readWork(client, watcher.relations);
  await applyPlan(
    client,
    work.map((item) => ({ ...item, relation: { ...item.relation, filtered: false } })),
    "linked",
  );
  await confirmPlan(client, { computed: true });
  await client.query("delete from gauntlet.entries where xid = pg_current_xact_id()");
}

function keyOf({ table, present, wanted }: RowUndo, judge: ColumnJudge): string {
  const pairs = table.key.map(({ name }) => {
    const value = String((present ?? wanted)?.[name]);
    return `${name}=${isSecret(judge(table.name, name), value) ? REDACTED : value}`;
  });
  return pairs.join(", ") || "(no key)";
}

/** All of the run's changes go, or none: they may depend on each other. */
async function undoSchema(
  client: Queryable,
  watcher: Watcher,
  baseline: SchemaObject[],
  own: ObjectChange[],
): Promise<Leftover[]> {
  if (own.length === 0) return [];
  const present = watcher.layout.objects;
  const wanted = withoutChanges(present, baseline, own);
  let isUndone = false;
  await tentatively(client, async () => {
    for (const change of own) if (await wouldLoseData(client, watcher, baseline, change)) return;
    await migrateTables(client, wanted);
    await finishMigration(client, wanted);
    isUndone = true;
  });
  if (isUndone) return [];
  return describeSchemaChanges(wanted, present).map(({ subject, words }) => ({
    table: subject,
    key: "",
    reason: `The run ${words}. That is kept, since other people's work may build on it.`,
  }));
}

/** The run's own rows have gone by now, so whatever its tables and columns still hold may be somebody else's. */
async function wouldLoseData(
  client: Queryable,
  watcher: Watcher,
  baseline: SchemaObject[],
  { how, object }: ObjectChange,
): Promise<boolean> {
  const { kind, name, owner, identity } = object;
  if (kind !== "table" && kind !== "column") return false;
  const isIn = (objects: SchemaObject[]): boolean => objects.some((other) => other.identity === identity);
  const wasRenamed = how !== "changed" && isIn(baseline) && isIn(watcher.layout.objects);
  if (wasRenamed || how !== "added") return !wasRenamed;

  const table = watcher.tables.find(({ sqlName }) => sqlName === (owner ?? name));
  if (!table) return true;
  await client.query(`lock table ${table.sqlName}`);
  if (kind === "table") return (await client.query(`select from ${name} limit 1`)).rows.length > 0;
  const column = table.columns.find(({ number }) => identity === `${table.oid}.${number}`);
  if (!column || column.generated) return !column;
  const filled = (await readFilledValues(client, table, []))[column.name];
  const value = pg.escapeIdentifier(column.name);
  const { rows } = await client.query(
    `select from ${table.sqlName} where num_nulls(${value}) = 0 and format('%s', ${value}) is distinct from $1 limit 1`,
    [filled],
  );
  return rows.length > 0;
}
