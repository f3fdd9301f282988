/**
 * On a shared database the journal records everybody's writes, and a write is the run's only on proof. Timing is never
 * proof: it can only rule a write out, or have it listed. The reading needs nothing but the database, so a run that was
 * killed is judged as a live one is. docs/internals/restore.md gives the rules.
 */

import pLimit from "p-limit";
import type { TableChange } from "../../../model/tables.ts";
import type { Actor } from "../../../project/journey.ts";
import type { ColumnText } from "../../../secrets/other-people.ts";
import { readPosition } from "../journal/changes.ts";
import type { Position } from "../journal/journal.ts";
import { type Identity, readIdentities, saveIdentities } from "../journal/store.ts";
import { type Queryable, transaction } from "../journal/transaction.ts";
import type { Watcher } from "../journal/watcher.ts";
import { requireUnusedIdentities } from "./earlier-actors.ts";
import { Evidence } from "./evidence.ts";
import { Reading } from "./reading.ts";
import type { RowView } from "./row-view.ts";
import { readTransactions } from "./writes.ts";

const IDENTITY_KINDS = ["email", "username", "name"] as const;

export class Ownership {
  readonly evidence: Evidence;
  readonly #watcher: Watcher;
  readonly #start: string;
  readonly #inTurn = pLimit(1);
  #view: RowView | undefined;
  #last: { reading: Reading; upTo: string; layout: Watcher["layout"] } | null = null;

  constructor(watcher: Watcher, start: string) {
    this.#watcher = watcher;
    this.#start = start;
    this.evidence = new Evidence(watcher.settings.actors);
  }

  /** Picks up what an earlier process stored. */
  async load(): Promise<void> {
    this.#know(await readIdentities(this.#watcher.pool));
    await this.evidence.requests.load(this.#watcher.pool);
  }

  async adopt(actors: Actor[]): Promise<void> {
    const identities = actors
      .flatMap((actor) => IDENTITY_KINDS.map((kind) => ({ kind, value: actor[kind].trim().toLowerCase() })))
      .filter(({ value }) => value !== "");
    // A real person may share an actor's name, and an actor who is adopted again may have signed up since.
    const fresh = identities.filter(({ kind, value }) => kind !== "name" && !this.evidence.identities.has(value));
    await requireUnusedIdentities(
      this.#watcher,
      fresh.map(({ value }) => value),
    );
    await saveIdentities(this.#watcher.pool, identities);
    this.#know(identities);
  }

  #know(identities: Identity[]): void {
    for (const { value, kind } of identities) this.evidence.identities.set(value, kind);
  }

  /** The restore reads the journal afresh, and needs the memory. */
  async release(): Promise<void> {
    await this.evidence.requests.stored();
    this.#last = null;
  }

  /** Takes the text out of rows that are shown although they may be somebody else's. */
  hideOthersText(changes: TableChange[]): TableChange[] {
    return this.#view?.hideText(changes) ?? changes;
  }

  takeOthersTexts(): ColumnText[] {
    return this.#view?.takeOthersTexts() ?? [];
  }

  /** The entries that the row view shows, with some from before `from` among them. */
  entriesSince(from: Position): Promise<string[]> {
    return this.#inTurn(async () => {
      const options = { purpose: "read its journal", shared: true };
      const { view, capacity } = await transaction(this.#watcher.pool, options, (client) => this.catchUp(client));
      capacity.refuseIfExceeded();
      this.#view = view;
      const oldest = BigInt(from.snapshot.split(":")[0] ?? 0);
      return view.entriesFrom(oldest);
    });
  }

  /** Reads what has been committed since the last call. The client must be in a READ COMMITTED transaction. */
  async catchUp(client: Queryable): Promise<Reading> {
    const { tables, settings, relations, layout } = this.#watcher;
    const { snapshot } = await readPosition(client);
    let resumed = this.#last?.layout === layout ? this.#last : null;
    // A reading that fails half-way must not be resumed.
    this.#last = null;
    for (;;) {
      const reading = resumed?.reading ?? new Reading(tables, settings, this.evidence);
      const range: [string, string] = [resumed?.upTo ?? this.#start, snapshot];
      const { requests } = this.evidence;
      const oversized = await reading.capacity.leaveOutOversized(client, range, { relations, requests });
      for await (const committed of readTransactions(client, relations, range, oversized)) {
        if (reading.capacity.admits(committed)) reading.add(committed);
      }
      resumed = null;
      if (this.evidence.outdated()) continue;
      this.#last = { reading, upTo: snapshot, layout };
      return reading;
    }
  }
}
