/** One reading of the journal from its start, transaction by transaction. */

import type { Settings } from "../journal/store.ts";
import type { Table } from "../journal/tables.ts";
import { toClaim } from "./advice.ts";
import { keepTransfersWhole } from "./amounts.ts";
import { matchOf } from "./authorship.ts";
import { Capacity } from "./capacity.ts";
import { doubtDeletions, takesOthersRowsAlong } from "./deletions.ts";
import { judgeEdit } from "./edits.ts";
import type { Evidence } from "./evidence.ts";
import { claimProven, holdsIdentity, isRunsTransaction } from "./proof.ts";
import { RowView } from "./row-view.ts";
import { SchemaGraph } from "./schema-graph.ts";
import { claimSideEffects } from "./side-effects.ts";
import { TrackedRows } from "./tracked-rows.ts";
import { TransactionState } from "./transaction-state.ts";
import { UniqueValues } from "./unique-values.ts";
import { emailColumns, trackUnproven } from "./unproven.ts";
import { UnrelatedWrites } from "./unrelated-writes.ts";
import { rowId, type Transaction, type Write } from "./writes.ts";

export class Reading {
  readonly tracked: TrackedRows;
  readonly unrelated: UnrelatedWrites;
  readonly view: RowView = new RowView();
  readonly capacity: Capacity = new Capacity();
  readonly #evidence: Evidence;
  readonly #uniqueValues = new UniqueValues();
  /** New people who have no email yet. */
  readonly #guests = new Set<string>();

  constructor(tables: Table[], settings: Settings, evidence: Evidence) {
    this.tracked = new TrackedRows(new SchemaGraph(tables, settings, [...evidence.actorColumns]));
    this.unrelated = new UnrelatedWrites(this.tracked);
    this.#evidence = evidence;
  }

  add(transaction: Transaction): void {
    const state = new TransactionState(this.tracked, this.#evidence, transaction);
    if (takesOthersRowsAlong(state)) {
      for (const row of state.rows.values()) row.isGone = true;
      this.unrelated.add(state, this.view.add(state));
      return;
    }
    state.match = matchOf(state);
    const withUniqueValue = this.#uniqueValues.firstWrites(state);
    if (isRunsTransaction(state)) {
      for (const write of [...state.ownWrites(), ...state.undecided()]) state.cause(write);
    } else {
      claimSideEffects(state, claimProven(state, withUniqueValue));
      keepTransfersWhole(state);
    }
    for (const write of state.ownWrites()) judgeEdit(state, write);
    trackUnproven(state);
    doubtDeletions(state);
    for (const write of state.writes) {
      if (state.graph.holdsPeople(write.table)) this.#findLateActor(state, write);
      else if (withUniqueValue.has(write) || state.origin.byRun) learnActorColumns(state, write);
    }
    this.unrelated.add(state, this.view.add(state));
    state.close();
    this.capacity.hold(state.rows.keys());
  }

  /** A guest who signs up later was the actor all along. */
  #findLateActor(state: TransactionState, write: Write): void {
    const { table, relation, before, after } = write;
    if (!after || state.isOwn(write) || state.caused.has(write)) return;
    const id = rowId(relation, before ?? after);
    if (!holdsIdentity(state, table, after)) {
      const hasEmail = state.graph.actorColumns(table).some((column) => after[column]?.includes("@"));
      if (hasEmail) this.#guests.delete(id);
      else if (!before) this.#guests.add(id);
    } else if (this.#guests.has(id) && !this.#evidence.learnsActorColumns) {
      this.#evidence.learn(this.#evidence.lateActors, id);
    } else state.doubt(write, `It holds an actor's identity, but the run did not make it. ${toClaim.anything()}`);
  }
}

/** Without `database.actors`, people are kept where an email first lands, in a row that others can point at. */
function learnActorColumns(state: TransactionState, write: Write): void {
  const { evidence, graph } = state;
  if (!evidence.learnsActorColumns || write.before || graph.linksTo(write.table).length === 0) return;
  const holdsEmail = (address: string): boolean => {
    const parent = state.insertAt(address);
    return parent !== undefined && parent !== write && emailColumns(state, parent).length > 0;
  };
  if (graph.pointers(write.table, write.after).some(({ address }) => holdsEmail(address))) return;
  for (const column of emailColumns(state, write)) evidence.learn(evidence.actorColumns, `${write.table}.${column}`);
}
