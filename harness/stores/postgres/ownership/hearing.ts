/** One transaction while it is being judged: its writes, and the claims that they have led to so far. */
import type { RowImage } from "../../../model/tables.ts";
import { type Claim, type Claims, isOwn, type Standing } from "./claims.ts";
import type { Kinship } from "./kinship.ts";
import type { Knowledge } from "./knowledge.ts";
import type { Act } from "./occasions.ts";
import { type Parentage, parentageOf } from "./parentage.ts";
import { bringsText, changedColumns, isTime, mannerOf, type Origin, type Transaction, type Write } from "./writes.ts";

export class Hearing {
  readonly claims: Claims;
  readonly kinship: Kinship;
  readonly knowledge: Knowledge;
  readonly origin: Origin;
  readonly writes: Write[];
  readonly rows: Map<Write, Claim> = new Map();
  /** The writes that the run made or caused, beside the inserts of its own rows. */
  readonly caused: Set<Write> = new Set();
  readonly #movedWithin: Set<string>;
  /** It served other people too. */
  mixed = false;
  /** It did the same to the run's rows and to other people's. */
  batch = false;
  /** It made a row that can only be the run's, or worked on one of the run's jobs. */
  forRun = false;
  #newTargets: Set<string> | undefined;

  constructor(claims: Claims, knowledge: Knowledge, { origin, writes }: Transaction) {
    this.claims = claims;
    this.kinship = claims.kinship;
    this.knowledge = knowledge;
    this.origin = origin;
    this.writes = writes;
    for (const write of writes) {
      const claim = claims.take(write);
      if (claim) this.rows.set(write, claim);
    }
    const leaving = writes.filter(
      (write) => write.relation.inHierarchy && !write.after && !isOwn(this.rows.get(write)),
    );
    this.#movedWithin = new Set(origin.byRun ? [] : leaving.map(({ table }) => table));
  }

  /** An update that moves somebody's row to another partition is journalled as a delete and an insert. */
  #mayBeMove(write: Write): boolean {
    return this.#movedWithin.has(write.table) && !(write.before && write.after);
  }

  inserts(): Write[] {
    return this.writes.filter((write) => !write.before && !this.#mayBeMove(write));
  }

  parentage(write: Write, row: RowImage | null = write.after ?? write.before): Parentage {
    return parentageOf(this.claims, this.knowledge, write.table, row);
  }

  ownWrites(): Write[] {
    return this.writes.filter((write) => isOwn(this.rows.get(write)));
  }

  otherWrites(): Write[] {
    return this.writes.filter((write) => !isOwn(this.rows.get(write)) && !this.#mayBeMove(write));
  }

  /** Starts to follow the row, if that has not begun. */
  claim(write: Write, standing: Standing = "foreign"): Claim {
    const claim = this.rows.get(write) ?? this.claims.open(write, standing);
    this.rows.set(write, claim);
    return claim;
  }

  cause(write: Write): void {
    this.claim(write, write.before ? "foreign" : "effect");
    this.caused.add(write);
  }

  doubt(write: Write, reason: string): void {
    this.claim(write).doubt ??= reason;
  }

  byServer(): boolean {
    const { knowledge, origin } = this;
    return knowledge.relyOn(() => knowledge.vouches(knowledge.server, origin));
  }

  /** Whether something that the run did accounts for a write that does not say who made it. */
  hasOccasion(write: Write, traits: Partial<Pick<Act, "bringsText" | "needsCause">> = {}): boolean {
    if (this.forRun) return true;
    return this.knowledge.occasions.explain({
      origin: this.origin,
      manner: mannerOf(this.origin, write),
      routine: this.routineOf(write),
      onActor: this.rows.get(write)?.standing === "actor",
      bringsText: bringsText(write),
      needsCause: false,
      ...traits,
    });
  }

  /** What an update has in common with the same job's update of another row. */
  routineOf(write: Write): string | undefined {
    const { relation, before, after } = write;
    if (!before || !after) return undefined;
    const amounts = this.kinship.amounts(relation);
    const varies = (column: string): boolean => amounts.includes(column) || isTime(relation, column);
    const changes = changedColumns(write).map((column) => (varies(column) ? column : [column, after[column]]));
    return mannerOf(this.origin, write) + JSON.stringify(changes);
  }

  /** Whether the transaction inserts a row that points at this one. */
  addsUnder({ table, after }: Write): boolean {
    this.#newTargets ??= new Set(
      this.inserts().flatMap((write) => this.kinship.pointers(write.table, write.after).map(({ address }) => address)),
    );
    return this.kinship.addresses(table, after).some((address) => this.#newTargets?.has(address));
  }

  close(): void {
    const deed = { origin: this.origin, mixed: this.mixed, causedOthers: this.caused.size > 0, steps: [] };
    for (const [write, claim] of this.rows) {
      this.claims.record(claim, deed, write, this.caused.has(write) || (isOwn(claim) && !write.before));
    }
  }
}
