/**
 * On a shared database the journal records everybody's writes, and ownership is read out of it: from the actors'
 * identities, along references, and across each transaction. The reading needs nothing but the database, so a run
 * that was killed is judged as a live one is. docs/restore.md gives the rules.
 */

import pLimit from "p-limit";
import type { Actor } from "../../../project/journey.ts";
import { readPosition } from "../journal/changes.ts";
import type { Position } from "../journal/journal.ts";
import { type Identity, readIdentities, saveIdentities } from "../journal/store.ts";
import { type Queryable, transaction } from "../journal/transaction.ts";
import type { Watcher } from "../journal/watcher.ts";
import { requireUnusedIdentities } from "./earlier-actors.ts";
import { Inquiry } from "./inquiry.ts";
import { Knowledge } from "./knowledge.ts";
import { readTransactions } from "./writes.ts";

const IDENTITY_KINDS = ["email", "username", "name"] as const;

export class Ownership {
  readonly knowledge: Knowledge;
  readonly #watcher: Watcher;
  readonly #start: string;
  readonly #inTurn = pLimit(1);
  #reading: { inquiry: Inquiry; upTo: string; layout: Watcher["layout"] } | null = null;

  constructor(watcher: Watcher, start: string) {
    this.#watcher = watcher;
    this.#start = start;
    this.knowledge = new Knowledge(watcher.settings.actors);
  }

  /** Picks up what an earlier process stored. */
  async load(): Promise<void> {
    this.#know(await readIdentities(this.#watcher.pool));
    await this.knowledge.requests.load(this.#watcher.pool);
  }

  async adopt(actors: Actor[]): Promise<void> {
    const identities = actors
      .flatMap((actor) => IDENTITY_KINDS.map((kind) => ({ kind, value: actor[kind].trim().toLowerCase() })))
      .filter(({ value }) => value !== "");
    // A real person may share an actor's name, and an actor who is adopted again may have signed up since.
    const fresh = identities.filter(({ kind, value }) => kind !== "name" && !this.knowledge.identities.has(value));
    await requireUnusedIdentities(
      this.#watcher,
      fresh.map(({ value }) => value),
    );
    await saveIdentities(this.#watcher.pool, identities);
    this.#know(identities);
  }

  #know(identities: Identity[]): void {
    for (const { value, kind } of identities) this.knowledge.identities.set(value, kind);
  }

  /** The run's own entries, with some from before `from` among them. */
  entriesSince(from: Position): Promise<string[]> {
    return this.#inTurn(async () => {
      const options = { purpose: "read its journal", shared: true };
      const { shown } = await transaction(this.#watcher.pool, options, (client) => this.catchUp(client));
      const oldest = BigInt(from.snapshot.split(":")[0] ?? 0);
      return shown.filter(({ xid }) => xid >= oldest).flatMap(({ entries }) => entries);
    });
  }

  /** Reads what has been committed since the last call. The client must be in a READ COMMITTED transaction. */
  async catchUp(client: Queryable): Promise<Inquiry> {
    const { tables, settings, relations, layout } = this.#watcher;
    const { snapshot } = await readPosition(client);
    let resumed = this.#reading?.layout === layout ? this.#reading : null;
    // A reading that fails half-way must not be resumed.
    this.#reading = null;
    for (;;) {
      const inquiry = resumed?.inquiry ?? new Inquiry(tables, settings, this.knowledge);
      for await (const heard of readTransactions(client, relations, [resumed?.upTo ?? this.#start, snapshot])) {
        inquiry.hear(heard);
      }
      resumed = null;
      if (this.knowledge.outdated()) continue;
      this.#reading = { inquiry, upTo: snapshot, layout };
      return inquiry;
    }
  }
}
