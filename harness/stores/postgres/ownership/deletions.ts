/**
 * When the actor deletes a thing of theirs, the app may delete what other people hung from it too. Such a deletion is
 * not recorded: its rows are judged as if they were still there, and the restore brings back those that have to stay.
 */
import { keyedValue } from "../../../support/text/fingerprint.ts";
import { toClaim } from "./advice.ts";
import { namesOf } from "./authorship.ts";
import { isRunsTransaction } from "./proof.ts";
import { leadsToRun } from "./references.ts";
import type { TransactionState } from "./transaction-state.ts";
import { keyColumns, type Write } from "./writes.ts";

const DELETED = `It may have been somebody else's, and was deleted during a request of the run's. ${toClaim.anything()}`;

/** It does nothing but delete, and the run asked for that: a request named one of its rows that went, or an actor went. */
export function takesOthersRowsAlong(state: TransactionState): boolean {
  if (state.writes.some(({ after }) => after)) return false;
  const own = state.ownWrites();
  const others = state.writes.filter((write) => !state.isOwn(write));
  const hangsFromRun = (write: Write): boolean => state.rows.has(write) && leadsToRun(state.references(write));
  if (own.length === 0 || others.length === 0 || !others.every(hangsFromRun)) return false;
  return isRunsTransaction(state) || own.some((write) => wasAskedFor(state, write));
}

function wasAskedFor(state: TransactionState, write: Write): boolean {
  const { table, relation, before } = write;
  if (state.rows.get(write)?.owner === "actor")
    return state.requests.some(({ writes, carried }) => writes && !carried.refused);
  const [key = ""] = keyColumns(relation);
  return [key, ...namesOf(table)].some((name) => state.wasSent(keyedValue(name, before?.[key] ?? "")));
}

/** A deletion with no proof is not undone, but no row that may be somebody's goes unmentioned during a request. */
export function doubtDeletions(state: TransactionState): void {
  if (!state.requests.some(({ writes }) => writes)) return;
  const takesRunsRows = state.ownWrites().some(({ after }) => !after);
  for (const write of state.undecided()) {
    const row = state.rows.get(write);
    if (write.after || row?.owner !== "unproven" || !(takesRunsRows || state.isPersonal(write))) continue;
    row.deleted = DELETED;
  }
}
