/**
 * A request of an actor's may write none of the run's rows: it renames a product, or deletes an old post. Nothing but
 * time ties such a write to the run, and time is no licence to undo it. It is listed, unless it looks like other
 * people's traffic.
 */
import type { RequestSpan } from "../journal/store.ts";
import { type Claim, isOwn } from "./claims.ts";
import type { Hearing } from "./hearing.ts";
import type { Knowledge } from "./knowledge.ts";
import { isPersonalRow } from "./traits.ts";
import { mannerOf, type Origin, type Write } from "./writes.ts";

/** A job may write a million rows while a request is under way. A few are enough to find the transaction by. */
const LISTED_ROWS = 50;

interface Stray {
  origin: Origin;
  rows: Map<Write, Claim>;
  personal: boolean;
}

export class Strays {
  readonly #strays: Stray[] = [];
  /** Requests during which the run's rows were written. */
  readonly #accountedFor = new Set<RequestSpan>();
  /** The manners of the writes that came between the run's requests. */
  readonly #everyday = new Set<string>();

  observe(hearing: Hearing): void {
    const { origin, writes, knowledge } = hearing;
    if (origin.byRun) return;
    const requests = knowledge.requests.at(origin.atMs);
    if (writes.some((write) => hearing.caused.has(write) || isOwn(hearing.rows.get(write)))) {
      if (!hearing.batch) for (const request of requests) this.#accountedFor.add(request);
    } else if (requests.length === 0) {
      for (const write of writes) this.#everyday.add(mannerOf(origin, write));
    } else {
      const rows = new Map(writes.slice(0, LISTED_ROWS).map((write) => [write, hearing.claim(write)]));
      this.#strays.push({ origin, rows, personal: writes.some((write) => isPersonalRow(hearing, write)) });
    }
  }

  /** The rows to list. `settled` are writes that have since been found to be the run's. */
  suspects(knowledge: Knowledge, settled: Map<Write, unknown>): Claim[] {
    return this.#strays
      .filter((stray) => this.#mayBeRuns(stray, knowledge))
      .flatMap(({ rows }) => [...rows].flatMap(([write, row]) => (settled.has(write) ? [] : [row])));
  }

  #mayBeRuns({ origin, rows, personal }: Stray, knowledge: Knowledge): boolean {
    // Until an actor has signed up, any connection may be the app's.
    if (!knowledge.machinery.isEmpty() && !knowledge.vouches(knowledge.machinery, origin)) return false;
    const unusual = [...rows.keys()].some((write) => !this.#everyday.has(mannerOf(origin, write)));
    const requests = knowledge.requests.at(origin.atMs);
    const onlyOutcome = requests.some((request) => request.writes && !this.#accountedFor.has(request));
    return personal ? unusual && onlyOutcome : unusual || onlyOutcome;
  }
}
