/**
 * Decides what a shared restore takes back. Everything of the run's goes, unless something that stays needs it. A row
 * that stays keeps its parents, its parts and the rest of the transactions that wrote it, so whatever added up before
 * the clean-up still adds up after it.
 */
import type { Leftover } from "../../../model/result.ts";
import type { RowImage } from "../../../model/tables.ts";
import { type ColumnJudge, isSecret } from "../../../secrets/names.ts";
import { REDACTED } from "../../../secrets/redact-data.ts";
import { type Claim, type Claims, type Deed, isOwn, type Step } from "../ownership/claims.ts";
import { append } from "../ownership/kinship.ts";
import type { Settlement } from "../ownership/neighbours.ts";
import { changedColumns, keyColumns } from "../ownership/writes.ts";
import { revertRow } from "./revert-row.ts";

export interface Undo {
  row: Claim;
  /** Null deletes it. */
  image: RowImage | null;
}

export interface OwnedPlan {
  undos: Undo[];
  left: Leftover[];
}

interface Exceptions {
  /** Rows that the database would not let go, with the reason. */
  pinned: Map<Claim, string>;
  /** Other rows that a request of the run's may have written. */
  strays: Claim[];
}

const EDITED = "The run made it, but it was changed by a write that no request or job of the run's accounts for.";
const STRAY = "It was written while a request of the run's was with the app, but nothing proves that the run did it.";

export function planOwned(
  claims: Claims,
  settlement: Settlement,
  exceptions: Exceptions,
  judge: ColumnJudge,
): OwnedPlan {
  return new Planner(claims, settlement, judge).plan(exceptions);
}

class Planner {
  readonly #claims: Claims;
  readonly #settlement: Settlement;
  readonly #judge: ColumnJudge;
  readonly #staying = new Map<Claim, string>();
  readonly #heldDeeds = new Set<Deed>();
  readonly #children = new Map<Claim, Claim[]>();
  readonly #listed = new Map<Claim, string>();
  readonly #queue: [Claim, string][] = [];

  constructor(claims: Claims, settlement: Settlement, judge: ColumnJudge) {
    this.#claims = claims;
    this.#settlement = settlement;
    this.#judge = judge;
    for (const row of claims.all.filter(isOwn)) {
      for (const parent of this.#parents(row, row.image)) append(this.#children, parent, row);
    }
  }

  plan({ pinned, strays }: Exceptions): OwnedPlan {
    const rows = this.#claims.all;
    for (const row of strays) this.#doubt(row, STRAY);
    for (const row of rows) if (row.doubt) this.#doubt(row, row.doubt);
    for (const row of rows) if (row.edited) this.#keep(row, EDITED);
    for (const [row, reason] of this.#settlement.doubts) this.#keep(row, reason);
    for (const [row, reason] of pinned) this.#giveUp(row, reason);

    // Whatever is held may be the obstacle to something else, so the plan is made until nothing more is held.
    let undos: Undo[] = [];
    for (let held = -1; held !== this.#staying.size + this.#heldDeeds.size; ) {
      held = this.#staying.size + this.#heldDeeds.size;
      undos = rows.flatMap((row) => this.#undo(row) ?? []);
      this.#spread();
    }
    const left = [...new Map([...this.#listed, ...this.#staying])].map(([row, reason]) => ({
      table: row.relation.name,
      key: keyOf(row, this.#judge),
      reason,
    }));
    return { undos, left };
  }

  #undo(row: Claim): Undo | null {
    if (isOwn(row) && (!row.image || this.#staying.has(row))) return null;
    if (isOwn(row) && !this.#isUsedByOthers(row)) return { row, image: null };

    const undone = (step: Step): boolean => this.#isUndone(step);
    const reversal = row.steps.some(undone) ? revertRow(this.#claims.kinship, row, undone) : { image: row.image };
    if ("obstacle" in reversal) {
      this.#giveUp(row, reversal.obstacle);
      return null;
    }
    if (isOwn(row)) this.#listed.set(row, "The run made it, but others have written to it since.");
    for (const parent of this.#parents(row, reversal.image)) this.#keep(parent, `${this.#describe(row)} points at it.`);
    return JSON.stringify(reversal.image) === JSON.stringify(row.image) ? null : { row, image: reversal.image };
  }

  #isUndone({ ours, deed, write }: Step): boolean {
    const cause = this.#settlement.moves.get(write);
    return !this.#heldDeeds.has(deed) && (cause ? !this.#staying.has(cause) : ours);
  }

  /** A row that merely came first from the run, such as a day's totals, is everybody's once others add to it. */
  #isUsedByOthers(row: Claim): boolean {
    if (!row.loose) return false;
    const { kinship } = this.#claims;
    const theirs = row.steps.filter((step) => !step.ours && !step.deed.origin.byRun);
    const changed = new Set(theirs.flatMap((step) => changedColumns(step.write)));
    if (kinship.counters(row.relation.name).some((column) => changed.has(column))) return true;
    if (theirs.some(({ deed }) => deed.mixed) && kinship.amounts(row.relation).some((column) => changed.has(column))) {
      this.#keep(
        row,
        "The run made it, and others have added to it. If it is a counter, list it in database.counters.",
      );
    }
    return theirs.length > 0;
  }

  #doubt(row: Claim, reason: string): void {
    if (isOwn(row) && !row.image) this.#holdDeedsOf(row);
    else if (isOwn(row)) this.#keep(row, reason);
    else if (row.image || row.steps[0]?.write.before) this.#listed.set(row, reason);
  }

  #giveUp(row: Claim, reason: string): void {
    if (isOwn(row)) this.#keep(row, reason);
    else this.#listed.set(row, reason);
    for (const step of row.steps) if (this.#isUndone(step)) this.#hold(step.deed, row);
  }

  #keep(row: Claim, reason: string): void {
    if (!row.image || this.#staying.has(row)) return;
    this.#staying.set(row, reason);
    this.#queue.push([row, this.#describe(row)]);
  }

  #hold(deed: Deed, because: Claim): void {
    if (this.#heldDeeds.has(deed)) return;
    this.#heldDeeds.add(deed);
    const reason = `It was written together with ${this.#describe(because)}, which stays as it is.`;
    for (const { row, ours, write } of deed.steps) {
      const cause = this.#settlement.moves.get(write);
      if (cause) this.#keep(cause, reason);
      if (isOwn(row) && row.image) this.#keep(row, reason);
      else if (isOwn(row)) this.#holdDeedsOf(row, because);
      else if (ours && !this.#listed.has(row)) this.#listed.set(row, reason);
    }
  }

  /** A job that served everybody ties the run's rows together only if it also changed a shared row for them. */
  #holdDeedsOf(row: Claim, because: Claim = row): void {
    for (const { deed } of row.steps) if (!deed.mixed || deed.causedOthers) this.#hold(deed, because);
  }

  #spread(): void {
    for (let next = this.#queue.pop(); next; next = this.#queue.pop()) {
      const [row, name] = next;
      for (const parent of this.#parents(row, row.image)) this.#keep(parent, `${name} stays, and points at it.`);
      this.#holdDeedsOf(row);
      if (row.standing === "actor" && !this.#hasRunningTotal(row)) continue;
      for (const child of this.#children.get(row) ?? []) this.#keep(child, `It is part of ${name}, which stays.`);
    }
  }

  /** An actor's rows can go without the actor, unless they may be what a balance is made of. */
  #hasRunningTotal({ relation, steps }: Claim): boolean {
    const amounts = this.#claims.kinship.amounts(relation);
    return steps.some(({ write }) => write.before && changedColumns(write).some((column) => amounts.includes(column)));
  }

  #parents({ relation }: Claim, image: RowImage | null): Claim[] {
    const { kinship } = this.#claims;
    return kinship.pointers(relation.name, image).flatMap(({ address }) => this.#claims.ownAt(address) ?? []);
  }

  #describe(row: Claim): string {
    return `${row.relation.name} ${keyOf(row, this.#judge)}`;
  }
}

/**
 * A key may be a live secret, such as a token, and leftovers are printed in many places, so it is hidden here. A
 * keyless row has no name but its values, so it is given none.
 */
function keyOf({ relation, image, steps }: Claim, judge: ColumnJudge): string {
  if (relation.key.length === 0) return "(no key)";
  const values = image ?? steps.at(-1)?.write.before;
  const pairs = keyColumns(relation).map((name) => {
    const value = String(values?.[name]);
    return `${name}=${isSecret(judge(relation.name, name), value) ? REDACTED : value}`;
  });
  return pairs.join(", ");
}
