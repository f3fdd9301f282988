/** The rows that the run has to do with: its own, those that it changed, and those that point at its own. */
import type { RowImage } from "../../../model/tables.ts";
import type { Relation } from "../journal/tables.ts";
import { append, type Kinship } from "./kinship.ts";
import { type Origin, rowId, type Write } from "./writes.ts";

/**
 * An `actor` row holds an identity. A `hanging` row points at one of the run's. An `effect` came with such a row,
 * and points at none. A `foreign` row is somebody else's, or may be.
 */
export type Standing = "actor" | "hanging" | "effect" | "foreign";

/** One transaction's part in the run. If any of it has to stay, all of it does. */
export interface Deed {
  origin: Origin;
  /** It served other people too, so its writes do not depend on each other. */
  mixed: boolean;
  /** The run caused more in it than its own new rows. */
  causedOthers: boolean;
  steps: Step[];
}

export interface Step {
  row: Claim;
  deed: Deed;
  write: Write;
  /** The run made this write, or caused it. */
  ours: boolean;
}

export interface Claim {
  relation: Relation;
  standing: Standing;
  /** Null once it is deleted. */
  image: RowImage | null;
  steps: Step[];
  /** An effect that nothing ties to the run's other rows. It may be common ground, such as a day's totals. */
  loose?: boolean;
  /** One of the run's rows that holds a change which may be somebody else's. */
  edited?: boolean;
  /** Why a foreign row is listed, or why one of the run's own must stay. */
  doubt?: string;
}

export function isOwn(claim: Claim | undefined): claim is Claim & { standing: Exclude<Standing, "foreign"> } {
  return claim !== undefined && claim.standing !== "foreign";
}

export class Claims {
  readonly all: Claim[] = [];
  readonly kinship: Kinship;
  /** The keys of the actors' rows, for columns that name a person without a reference. */
  readonly actorValues: Set<string> = new Set();
  /** A keyless table may hold equal rows. */
  readonly #byId = new Map<string, Claim[]>();
  readonly #ownByAddress = new Map<string, Claim>();
  readonly #pointedAt = new Set<string>();
  readonly #tables = new Set<string>();

  constructor(kinship: Kinship) {
    this.kinship = kinship;
  }

  ownAt(address: string): Claim | undefined {
    return this.#ownByAddress.get(address);
  }

  hasRowsIn(table: string): boolean {
    return this.#tables.has(table);
  }

  /** Whether one of the run's rows has ever pointed there. */
  isPointedAt(address: string): boolean {
    return this.#pointedAt.has(address);
  }

  /** Hands over the claim on the row that a write changes. `record` puts it back. */
  take({ relation, before }: Write): Claim | undefined {
    if (!before || this.#byId.size === 0) return undefined;
    const id = rowId(relation, before);
    const claims = this.#byId.get(id);
    if (claims?.length === 1) this.#byId.delete(id);
    return claims?.pop();
  }

  open(write: Write, standing: Standing): Claim {
    const claim: Claim = { relation: write.relation, standing, image: write.after, steps: [] };
    this.all.push(claim);
    this.#index(claim);
    return claim;
  }

  record(row: Claim, deed: Deed, write: Write, ours: boolean): void {
    const step = { row, deed, write, ours };
    row.steps.push(step);
    deed.steps.push(step);
    for (const address of this.kinship.addresses(write.table, write.before)) {
      if (this.#ownByAddress.get(address) === row) this.#ownByAddress.delete(address);
    }
    row.relation = write.relation;
    row.image = write.after;
    if (write.after) append(this.#byId, rowId(write.relation, write.after), row);
    this.#index(row);
  }

  #index(claim: Claim): void {
    const { relation, image, standing } = claim;
    if (standing === "foreign" || !image) return;
    this.#tables.add(relation.name);
    for (const address of this.kinship.addresses(relation.name, image)) this.#ownByAddress.set(address, claim);
    for (const { address } of this.kinship.pointers(relation.name, image)) this.#pointedAt.add(address);
    if (standing !== "actor") return;
    for (const { name } of relation.key) this.actorValues.add(image[name] ?? "");
  }
}
