/**
 * A write to one of the run's rows, or under one, may name nobody. Then only its occasion says whose it is: a request
 * of the run's, one of the run's queued jobs, or a routine that treats everybody alike. With none, it is a stranger's.
 */
import { append } from "./kinship.ts";
import type { Knowledge } from "./knowledge.ts";
import type { Origin } from "./writes.ts";

/** A worker is taken to have been at a job for at most this long before it wrote the job's row. */
const JOB_MS = 5_000;

/** A write, as far as its occasion depends on it. */
export interface Act {
  origin: Origin;
  /** The same for writes that the same code makes to the same table. */
  manner: string;
  /** The same for updates that also set the same values, amounts and times aside. */
  routine: string | undefined;
  onActor: boolean;
  bringsText: boolean;
  /** Only a request or a job of the run's will do, because workers and routines pass on what strangers typed too. */
  needsCause: boolean;
}

export class Occasions {
  readonly #knowledge: Knowledge;
  /** By connection, and then by transaction: when it worked on a job of the run's. */
  readonly #shifts = new Map<number, Map<bigint, [fromMs: number, toMs: number]>>();
  readonly #routines = new Set<string>();
  /** By manner: what was done to the run's rows between its requests. */
  readonly #unasked = new Map<string, Act[]>();
  readonly #heard = new Set<string>();

  constructor(knowledge: Knowledge) {
    this.#knowledge = knowledge;
  }

  /** The transaction wrote the row of a job of the run's, which had last been written at `sinceMs`. */
  noteJob({ connection, xid, atMs }: Origin, sinceMs: number): void {
    const shifts = this.#shifts.get(connection) ?? new Map();
    this.#shifts.set(connection, shifts.set(xid, [Math.max(sinceMs, atMs - JOB_MS), atMs]));
  }

  /** This was done to a row that is not the run's. */
  noteRoutine(routine: string): void {
    this.#routines.add(routine);
  }

  explain(act: Act): boolean {
    const id = `${act.origin.xid} ${act.manner}`;
    if (!this.#heard.has(id) && !this.#knowledge.isDuringRequest(act.origin)) {
      this.#heard.add(id);
      append(this.#unasked, act.manner, act);
    }
    return this.#knowledge.relyOn(() => this.#isAutomatic(act) || this.#wasAskedFor(act));
  }

  #isAutomatic({ origin, routine, onActor, needsCause }: Act): boolean {
    const shifts = [...(this.#shifts.get(origin.connection)?.values() ?? [])];
    if (shifts.some(([fromMs, toMs]) => fromMs <= origin.atMs && origin.atMs <= toMs)) return true;
    if (needsCause) return false;
    const { server, background } = this.#knowledge;
    // People repeat themselves too, so from the server a routine counts only on the actor's own row.
    const isApart = !server.has(origin);
    if (routine !== undefined && this.#routines.has(routine) && (isApart || onActor)) return true;
    return isApart && background.has(origin);
  }

  #wasAskedFor({ origin, manner, onActor, bringsText }: Act): boolean {
    const knowledge = this.#knowledge;
    // A page may count its view or confirm an address, but text comes from somebody's form.
    const fits = knowledge.requests.at(origin.atMs).some(({ writes }) => writes || onActor || !bringsText);
    if (!fits || !knowledge.vouches(knowledge.machinery, origin)) return false;
    // Once a stranger is known to do this to the run's rows, falling within a request proves nothing.
    return (this.#unasked.get(manner) ?? []).every((other) => this.#isAutomatic(other));
  }
}
