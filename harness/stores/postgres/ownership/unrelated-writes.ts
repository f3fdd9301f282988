/**
 * A request of an actor's may write none of the run's rows: it renames a product, or moves a counter in a transaction
 * of its own. Only time ties such a write to the run, so it is never undone. It is listed, unless it looks like other
 * people's traffic.
 */
import type { RequestSpan } from "../journal/store.ts";
import { toClaim } from "./advice.ts";
import { movesOnlyCounters } from "./amounts.ts";
import { isOwn, type TrackedRow, type TrackedRows } from "./tracked-rows.ts";
import type { TransactionState } from "./transaction-state.ts";
import type { Write } from "./writes.ts";

/** A job may write a million rows while a request is under way. A few are enough to find the transaction by. */
const LISTED_ROWS = 50;
const UNRELATED = `during a request of the run's, but nothing proves that the run did it. ${toClaim.anything()}`;
const COUNTED = `A counter that it points at moved in another transaction, which may have been for it. ${toClaim.anything()}`;

interface Unrelated {
  requests: RequestSpan[];
  rows: TrackedRow[];
  kinds: string[];
  personal: boolean;
  /** The addresses of the counters that it moved, if it did nothing else. */
  counters: string[];
}

export class UnrelatedWrites {
  readonly #tracked: TrackedRows;
  readonly #found: Unrelated[] = [];
  /** Requests during which the run's rows were written. */
  readonly #accountedFor = new Set<RequestSpan>();
  /** The kinds of write that came between the run's requests. */
  readonly #everyday = new Set<string>();

  constructor(tracked: TrackedRows) {
    this.#tracked = tracked;
  }

  add(state: TransactionState, touchesRun: boolean): void {
    const { origin, writes, requests, graph } = state;
    const kindOf = ({ table, before, after }: Write): string =>
      JSON.stringify([table, before !== null, after !== null, origin.statements.toSorted()]);
    if (touchesRun) {
      if (!state.mixed) for (const request of requests) this.#accountedFor.add(request);
    } else if (requests.length === 0) {
      for (const write of writes) this.#everyday.add(kindOf(write));
    } else {
      const first = writes.slice(0, LISTED_ROWS);
      const moves = writes.every((write) => movesOnlyCounters(state, write)) ? first : [];
      this.#found.push({
        requests,
        rows: first.map((write) => state.track(write)),
        kinds: first.map(kindOf),
        personal: writes.some((write) => state.isPersonal(write)),
        counters: moves.flatMap(({ table, after }) => graph.addresses(table, after)),
      });
    }
  }

  /** The rows to list, and the run's rows that must stay because a counter may include them. */
  doubts(): Map<TrackedRow, string> {
    const doubts = new Map<TrackedRow, string>();
    const moved = new Map(this.#found.flatMap((found) => found.counters.map((address) => [address, found])));
    const countedIn = new Set<Unrelated>();
    for (const row of moved.size > 0 ? this.#tracked.all.filter(isOwn) : []) {
      for (const { link, address } of this.#tracked.graph.pointers(row.relation.name, row.image)) {
        const found = moved.get(address);
        if (!found || wasMadeWithWriteTo(row, link.parent)) continue;
        doubts.set(row, COUNTED);
        countedIn.add(found);
      }
    }
    for (const found of this.#found) {
      if (!countedIn.has(found) && !this.#mayBeRuns(found)) continue;
      for (const row of found.rows) doubts.set(row, `It was ${row.image ? "written" : "deleted"} ${UNRELATED}`);
    }
    return doubts;
  }

  #mayBeRuns({ requests, kinds, personal }: Unrelated): boolean {
    const unusual = kinds.some((kind) => !this.#everyday.has(kind));
    const onlyOutcome = requests.some((request) => request.writes && !this.#accountedFor.has(request));
    return personal ? unusual && onlyOutcome : unusual || onlyOutcome;
  }
}

function wasMadeWithWriteTo(row: TrackedRow, table: string): boolean {
  return row.writes[0]?.transaction.writes.some(({ write }) => write.before && write.table === table) ?? false;
}
