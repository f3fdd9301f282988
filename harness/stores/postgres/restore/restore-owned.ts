/**
 * The restore of a shared database, in one short transaction: plan, lock the planned rows, read what was committed
 * meanwhile, and plan again. Once the plan needs no more locks, nobody can change what it rests on.
 */
import pg from "pg";
import type { Leftover, Restore } from "../../../model/result.ts";
import type { RowImage } from "../../../model/tables.ts";
import { columnJudge } from "../../../secrets/names.ts";
import { describeSchemaChanges } from "../journal/schema.ts";
import { type Baseline, hasEnded, hasOverflowed, outwaitRequests, saveOutcome } from "../journal/store.ts";
import { type Relation, type Table, unfiltered } from "../journal/tables.ts";
import { type Queryable, tentatively, transaction } from "../journal/transaction.ts";
import type { Watcher } from "../journal/watcher.ts";
import { Ownership } from "../ownership/ownership.ts";
import type { Reading } from "../ownership/reading.ts";
import { UNANSWERED_MS } from "../ownership/requests.ts";
import type { TrackedRow } from "../ownership/tracked-rows.ts";
import { applyPlan, confirmPlan, PlanMismatch, readSwitches, readWork } from "./apply.ts";
import { addMissedEdits, findUnseenChildren, groupByTable, lockRows, type PlanRow, planRows } from "./live-rows.ts";
import { type OwnedPlan, planOwned, type Undo } from "./plan-owned.ts";

export async function restoreOwned(watcher: Watcher, baseline: Baseline): Promise<Restore> {
  // The app may still be at work on the last request of a run that was killed.
  await outwaitRequests(watcher.pool, UNANSWERED_MS);
  const ownership = new Ownership(watcher, baseline.snapshot);
  await ownership.load();
  const schemaChanges = describeSchemaChanges(baseline.layout.objects, watcher.layout.objects).map(
    ({ subject, words }): Leftover => ({
      table: subject,
      key: "",
      reason: `Somebody ${words}, and it may not have been the run.`,
    }),
  );
  return transaction(watcher.pool, { purpose: "take the run's rows back", shared: true }, async (client) => {
    const overflowed = await hasOverflowed(client);
    const missedWrites = overflowed || (await hasEnded(client));
    const { left, isComplete } = await new Attempt(client, watcher, ownership, missedWrites).run();
    const status = isComplete && !overflowed ? "owned" : "incomplete";
    const restore: Restore = { status, left: [...left, ...schemaChanges] };
    if (overflowed) {
      restore.left.push({
        table: "the database",
        key: "",
        reason: "The journal filled up, so later writes are unknown.",
      });
    }
    await saveOutcome(client, restore);
    return restore;
  });
}

interface Outcome {
  left: Leftover[];
  isComplete: boolean;
}

class Attempt {
  readonly #client: Queryable;
  readonly #watcher: Watcher;
  readonly #ownership: Ownership;
  readonly #live: Map<string, Relation>;
  readonly #unseen: Table[];
  readonly #missedWrites: boolean;

  constructor(client: Queryable, watcher: Watcher, ownership: Ownership, missedWrites: boolean) {
    this.#missedWrites = missedWrites;
    this.#client = client;
    this.#watcher = watcher;
    this.#ownership = ownership;
    this.#live = new Map(watcher.layout.relations.map((relation) => [relation.oid, relation]));
    this.#unseen = watcher.tables.filter(({ oid, kind }) => {
      const relation = this.#live.get(oid);
      return kind === "r" && (missedWrites || !relation || relation.blind || relation.born);
    });
  }

  async run(): Promise<Outcome> {
    const reading = await this.#ownership.catchUp(this.#client);
    const relations = this.#relationsOf(this.#plan(reading, new Map()).undos);
    await this.#lockTables(relations);
    return unfiltered(this.#client, relations, () => this.#converge(reading));
  }

  /** Each round either ends, or locks more rows, or gives some up, so there are only so many. */
  async #converge(first: Reading): Promise<Outcome> {
    let reading = first;
    let pinned = new Map<TrackedRow, string>();
    for (;;) {
      const { undos } = this.#plan(reading, pinned);
      const held = new Set(undos.map(({ row }) => row));
      const seen = await this.#lockRows(undos);
      const latest = await this.#ownership.catchUp(this.#client);
      if (latest !== reading) pinned = new Map();
      reading = latest;
      const { capacity } = reading;
      if (this.#missedWrites || capacity.unreadTables.size > 0) addMissedEdits(reading, undos, seen);
      const plan = this.#plan(reading, pinned);
      if (!plan.undos.every(({ row }) => held.has(row))) continue;

      const obstacles = await this.#carryOut(reading, plan.undos, seen);
      if (obstacles.size === 0)
        return { left: [...capacity.leftovers(), ...plan.left], isComplete: !capacity.isExceeded };
      for (const [row, reason] of obstacles) pinned.set(row, reason);
    }
  }

  #plan(reading: Reading, pinned: Map<TrackedRow, string>): OwnedPlan {
    return planOwned(reading, pinned, columnJudge(this.#watcher.settings.secretColumns ?? []));
  }

  #relationsOf(undos: Undo[]): Relation[] {
    return [...groupByTable(undos).keys()].flatMap((oid) => this.#live.get(oid) ?? []);
  }

  /** Before any row, because a writer that waits for one of those rows holds its table. */
  async #lockTables(relations: Relation[]): Promise<void> {
    const switched = new Set((await readSwitches(this.#client, relations, "linked")).map(({ table }) => table));
    const whole = relations.filter(({ sqlName, key }) => switched.has(sqlName) || key.length === 0);
    if (whole.length === 0) return;
    await this.#client.query(`lock table ${whole.map(({ sqlName }) => `only ${sqlName}`)} in share row exclusive mode`);
  }

  async #lockRows(undos: Undo[]): Promise<Map<string, RowImage>> {
    const seen = new Map<string, RowImage>();
    for (const [oid, group] of groupByTable(undos)) {
      const relation = this.#live.get(oid);
      if (!relation || relation.key.length === 0) continue;
      for (const [id, image] of await lockRows(this.#client, relation, group)) seen.set(id, image);
    }
    return seen;
  }

  /** Writes the plan, unless some rows stand in its way. Returns those. */
  async #carryOut(
    { tracked, capacity }: Reading,
    undos: Undo[],
    seen: Map<string, RowImage>,
  ): Promise<Map<TrackedRow, string>> {
    const unread = this.#watcher.tables.filter(({ kind, name }) => kind === "r" && capacity.unreadTables.has(name));
    const unseen = [...new Set([...this.#unseen, ...unread])];
    const obstacles = await findUnseenChildren(this.#client, tracked, undos, unseen);
    const planned = new Map<Undo, PlanRow[]>();
    for (const undo of undos) {
      const relation = this.#live.get(undo.row.relation.oid);
      // A table that is gone took the run's rows along.
      const rows = relation ? planRows(relation, undo, seen) : [];
      if (rows) planned.set(undo, rows);
      else obstacles.set(undo.row, "It has changed in a way that the journal did not see.");
    }
    if (obstacles.size > 0) return obstacles;

    const failure = await tentatively(this.#client, () => this.#write([...planned.values()].flat()));
    if (!failure) return obstacles;
    const reason = `The database refused to take it back: ${failure.message.split("\n")[0]}`;
    return new Map(suspects(undos, failure).map(({ row }) => [row, reason]));
  }

  async #write(rows: PlanRow[]): Promise<void> {
    await this.#client.query(
      "insert into gauntlet.plan select * from json_populate_recordset(null::gauntlet.plan, $1)",
      [JSON.stringify(rows)],
    );
    await applyPlan(this.#client, await readWork(this.#client, this.#watcher.relations), "linked");
    await confirmPlan(this.#client, { computed: true });
  }
}

/** The undos most likely to have caused a failure. If it is none of them, the next round gives up more. */
function suspects(undos: Undo[], failure: Error): Undo[] {
  const named =
    failure instanceof PlanMismatch ? failure.tables : [failure instanceof pg.DatabaseError && failure.table];
  const inTable = undos.filter(({ row }) => named.some((name) => `.${row.relation.name}`.endsWith(`.${name}`)));
  const rewrites = (list: Undo[]): Undo[] => list.filter(({ image }) => image);
  return [rewrites(inTable), inTable, rewrites(undos)].find((list) => list.length > 0) ?? undos;
}
