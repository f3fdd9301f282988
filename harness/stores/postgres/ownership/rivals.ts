/**
 * A row that only points at an actor may be the actor's order, or a stranger's like of the actor. Nothing in it says
 * which. It counts as the actor's only as the one outcome of a write request. Where other transactions touched the run
 * during that request, any of them may be a stranger's, so each that has no better proof stays.
 */
import { append } from "../../../support/group.ts";
import type { RequestSpan } from "../journal/store.ts";
import { toClaim } from "./advice.ts";
import { isOwn, type TrackedRow } from "./tracked-rows.ts";
import type { TransactionState } from "./transaction-state.ts";

const CONTESTED =
  "Several transactions touched the run's rows during one request, and nothing proves who made this one.";

interface Outcome {
  requests: RequestSpan[];
  /** The rows that it wrote with no better proof, each with the reason to list. */
  presumed: [TrackedRow, string][];
}

export class Rivals {
  readonly #byRequest = new Map<RequestSpan, Outcome[]>();

  add(state: TransactionState): void {
    const touchesRun = [...state.rows].some(
      ([write, row]) => isOwn(row) || row.owner === "unproven" || state.caused.has(write),
    );
    // A sign-up is often followed by a session or a profile in a transaction of its own.
    const makesActor = state.inserts().some((write) => state.rows.get(write)?.owner === "actor");
    if (!touchesRun || makesActor || state.mixed || state.origin.byRun) return;
    const presumed = [...state.presumed].map(([write, part]): [TrackedRow, string] => [
      state.track(write),
      `${CONTESTED} ${write.before ? toClaim.edit(part) : toClaim.part(part)}`,
    ]);
    const outcome = { requests: state.requests.filter(({ writes }) => writes), presumed };
    for (const request of outcome.requests) append(this.#byRequest, request, outcome);
  }

  /** The rows that must stay as they are. */
  contested(): Map<TrackedRow, string> {
    // Requests that overlap account for one transaction each.
    const crowded = [...this.#byRequest.values()].filter(
      (outcomes) => outcomes.length > new Set(outcomes.flatMap(({ requests }) => requests)).size,
    );
    return new Map(crowded.flat().flatMap(({ presumed }) => presumed));
  }
}
