/**
 * Decides what a shared restore takes back. Everything of the run's goes, unless something that stays needs it. A row
 * that stays keeps its parents, its parts and the rest of the transactions that wrote it, so whatever added up before
 * the clean-up still adds up after it.
 */
import type { Leftover } from "../../../model/result.ts";
import type { RowImage } from "../../../model/tables.ts";
import { type ColumnJudge, isSecret } from "../../../secrets/names.ts";
import { REDACTED } from "../../../secrets/redact-data.ts";
import { append } from "../../../support/group.ts";
import { toClaim } from "../ownership/advice.ts";
import type { Reading } from "../ownership/reading.ts";
import {
  isOwn,
  type TrackedRow,
  type TrackedRows,
  type TrackedTransaction,
  type TrackedWrite,
} from "../ownership/tracked-rows.ts";
import { changedColumns, keyColumns } from "../ownership/writes.ts";
import { revertRow } from "./revert-row.ts";

const BROUGHT_BACK = "The run had deleted it, and it is back.";

export interface Undo {
  row: TrackedRow;
  /** Null deletes it. */
  image: RowImage | null;
}

export interface OwnedPlan {
  undos: Undo[];
  left: Leftover[];
}

/** `pinned` are rows that the database would not let go, with the reason. */
export function planOwned(reading: Reading, pinned: Map<TrackedRow, string>, judge: ColumnJudge): OwnedPlan {
  return new Planner(reading.tracked, judge).plan(reading.unrelated.doubts(), pinned);
}

class Planner {
  readonly #tracked: TrackedRows;
  readonly #judge: ColumnJudge;
  readonly #staying = new Map<TrackedRow, string>();
  readonly #heldTransactions = new Set<TrackedTransaction>();
  readonly #children = new Map<TrackedRow, TrackedRow[]>();
  readonly #listed = new Map<TrackedRow, string>();
  readonly #queue: [TrackedRow, string][] = [];

  constructor(tracked: TrackedRows, judge: ColumnJudge) {
    this.#tracked = tracked;
    this.#judge = judge;
    for (const row of tracked.all.filter(isOwn)) {
      for (const parent of this.#parents(row, row.image)) append(this.#children, parent, row);
    }
  }

  plan(doubts: Map<TrackedRow, string>, pinned: Map<TrackedRow, string>): OwnedPlan {
    const rows = this.#tracked.all;
    for (const [row, reason] of doubts) this.#doubt(row, reason);
    for (const row of rows) if (row.doubt) this.#doubt(row, row.doubt);
    for (const row of rows) if (row.deleted) this.#listed.set(row, row.deleted);
    for (const row of rows) if (row.edited && !row.standalone) this.#keep(row, row.edited);
    for (const [row, reason] of pinned) this.#giveUp(row, reason);

    // Whatever is held may be the obstacle to something else, so the plan is made until nothing more is held.
    let undos: Undo[] = [];
    for (let held = -1; held !== this.#staying.size + this.#heldTransactions.size; ) {
      held = this.#staying.size + this.#heldTransactions.size;
      undos = rows.flatMap((row) => this.#undo(row) ?? []);
      this.#spread();
    }
    const gone = new Set(rows.filter((row) => row.isGone && !pinned.has(row)));
    const left = [...new Map([...this.#listed, ...this.#staying])].map(([row, reason]) => ({
      table: row.relation.name,
      key: keyOf(row, this.#judge),
      reason: gone.has(row) ? `${BROUGHT_BACK} ${reason}` : reason,
    }));
    return { undos: withGoneRows(undos, [...gone]), left };
  }

  #undo(row: TrackedRow): Undo | null {
    if (isOwn(row) && (!row.image || this.#staying.has(row))) return null;
    if (isOwn(row) && !this.#isUsedByOthers(row)) return { row, image: null };

    const undone = (entry: TrackedWrite): boolean => this.#isUndone(entry);
    const reversal = row.writes.some(undone) ? revertRow(this.#tracked.graph, row, undone) : { image: row.image };
    if ("obstacle" in reversal) {
      this.#giveUp(row, reversal.obstacle);
      return null;
    }
    if (isOwn(row)) this.#listed.set(row, row.edited ?? "The run made it, but others have written to it since.");
    for (const parent of this.#parents(row, reversal.image)) this.#keep(parent, `${this.#describe(row)} points at it.`);
    return JSON.stringify(reversal.image) === JSON.stringify(row.image) ? null : { row, image: reversal.image };
  }

  #isUndone({ ours, transaction }: TrackedWrite): boolean {
    return ours && !this.#heldTransactions.has(transaction);
  }

  /** A row that merely came first from the run, such as a day's totals, is everybody's once others add to it. */
  #isUsedByOthers(row: TrackedRow): boolean {
    if (!row.standalone || !row.edited) return false;
    const { graph } = this.#tracked;
    const theirs = row.writes.filter((entry) => !entry.ours);
    const changed = new Set(theirs.flatMap((entry) => changedColumns(entry.write)));
    if (graph.counters(row.relation.name).some((column) => changed.has(column))) return true;
    const amount = graph.amounts(row.relation).find((column) => changed.has(column));
    if (amount && theirs.some(({ transaction }) => transaction.mixed)) {
      this.#keep(row, `The run made it, and others have added to it. ${toClaim.counter(row.relation.name, amount)}`);
    }
    return true;
  }

  #doubt(row: TrackedRow, reason: string): void {
    if (isOwn(row) && !row.image) this.#holdTransactionsOf(row);
    else if (isOwn(row)) this.#keep(row, reason);
    else if (row.image || row.writes[0]?.write.before) this.#listed.set(row, reason);
  }

  #giveUp(row: TrackedRow, reason: string): void {
    if (isOwn(row)) this.#keep(row, reason);
    else this.#listed.set(row, reason);
    for (const entry of row.writes) if (this.#isUndone(entry)) this.#hold(entry.transaction, row);
  }

  #keep(row: TrackedRow, reason: string): void {
    if (!row.image || this.#staying.has(row)) return;
    this.#staying.set(row, reason);
    this.#queue.push([row, this.#describe(row)]);
  }

  #hold(transaction: TrackedTransaction, because: TrackedRow): void {
    if (this.#heldTransactions.has(transaction)) return;
    this.#heldTransactions.add(transaction);
    const reason = `It was written together with ${this.#describe(because)}, which stays as it is.`;
    for (const { row, ours } of transaction.writes) {
      if (isOwn(row) && row.image) this.#keep(row, reason);
      else if (isOwn(row)) this.#holdTransactionsOf(row, because);
      else if (ours && !this.#listed.has(row)) this.#listed.set(row, reason);
    }
  }

  /** A job that served everybody ties the run's rows together only if it also changed a shared row for them. */
  #holdTransactionsOf(row: TrackedRow, because: TrackedRow = row): void {
    for (const { transaction } of row.writes)
      if (!transaction.mixed || transaction.causedOthers) this.#hold(transaction, because);
  }

  #spread(): void {
    for (let next = this.#queue.pop(); next; next = this.#queue.pop()) {
      const [row, name] = next;
      for (const parent of this.#parents(row, row.image)) this.#keep(parent, `${name} stays, and points at it.`);
      this.#holdTransactionsOf(row);
      if (row.owner === "actor" && !this.#hasRunningTotal(row)) continue;
      for (const child of this.#children.get(row) ?? []) this.#keep(child, `It is part of ${name}, which stays.`);
    }
  }

  /** An actor's rows can go without the actor, unless they may be what a balance is made of. */
  #hasRunningTotal({ relation, writes }: TrackedRow): boolean {
    const amounts = this.#tracked.graph.amounts(relation);
    return writes.some(({ write }) => write.before && changedColumns(write).some((column) => amounts.includes(column)));
  }

  #parents({ relation }: TrackedRow, image: RowImage | null): TrackedRow[] {
    const { graph } = this.#tracked;
    return graph.pointers(relation.name, image).flatMap(({ address }) => this.#tracked.ownAt(address) ?? []);
  }

  #describe(row: TrackedRow): string {
    return `${row.relation.name} ${keyOf(row, this.#judge)}`;
  }
}

/** A row that is gone needs no deleting, and has to be written if it is to stay. */
function withGoneRows(undos: Undo[], gone: TrackedRow[]): Undo[] {
  const planned = new Map(undos.map((undo) => [undo.row, undo]));
  const returning = gone.map((row) => planned.get(row) ?? { row, image: row.image }).filter(({ image }) => image);
  return [...undos.filter(({ row }) => !row.isGone), ...returning];
}

/**
 * A key may be a live secret, such as a token, and leftovers are printed in many places, so it is hidden here. A
 * keyless row has no name but its values, so it is given none.
 */
function keyOf({ relation, image, writes }: TrackedRow, judge: ColumnJudge): string {
  if (relation.key.length === 0) return "(no key)";
  const values = image ?? writes.at(-1)?.write.before;
  const pairs = keyColumns(relation).map((name) => {
    const value = String(values?.[name]);
    return `${name}=${isSecret(judge(relation.name, name), value) ? REDACTED : value}`;
  });
  return pairs.join(", ");
}
