/**
 * An exclusive database is rewound whole, which is safe only while everything in it is the run's. This keeps the
 * evidence for that in the database up to date, every second and before every rewind, so a kill loses little of it.
 */
import pLimit from "p-limit";
import { now } from "../../../model/clock.ts";
import type { AnswerNote, RequestNote } from "../journal/journal.ts";
import { readCatalogStamp, readSchema, type SchemaObject } from "../journal/schema.ts";
import { type Queryable, transaction } from "../journal/transaction.ts";
import type { Watcher } from "../journal/watcher.ts";
import { type AppWriterOptions, AppWriters } from "./app-writers.ts";
import { refuseOtherWork } from "./other-work.ts";
import { fingerprintOf, listObjectChanges, namedBy, readNamesMadeByRun } from "./schema-changes.ts";

const HEARTBEAT_MS = 1000;

export class ExclusiveRun {
  readonly #watcher: Watcher;
  readonly #baseline: SchemaObject[];
  readonly #options: AppWriterOptions;
  readonly #writers: AppWriters;
  readonly #provenChanges = new Set<string>();
  readonly #inTurn = pLimit(1);
  #catalog: { stamp: string; objects: SchemaObject[] };
  #lastBeatAt = 0;
  #heartbeat: NodeJS.Timeout | undefined;

  constructor(watcher: Watcher, options: AppWriterOptions) {
    this.#watcher = watcher;
    this.#options = options;
    this.#writers = new AppWriters(watcher, options);
    if (!options.listed.includes("*")) {
      watcher.holdsOnlyRunsRows = (client, table) => options.witness.writes.accountFor(client, table);
    }
    this.#baseline = watcher.layout.objects;
    this.#catalog = { stamp: watcher.stamp, objects: this.#baseline };
  }

  /** A beat that fails is made up for by the next one. */
  async startHeartbeat(): Promise<void> {
    await this.#beat();
    let isBusy = false;
    this.#heartbeat = setInterval(async () => {
      await this.#beat().catch(() => {});
      if (isBusy) return;
      isBusy = true;
      await this.#look().catch(() => {});
      isBusy = false;
    }, HEARTBEAT_MS).unref();
  }

  expectEmails(emails: string[]): Promise<void> {
    return this.#writers.expectEmails(emails);
  }

  /** Call it as a write request is sent, and what it returns once the answer has come. */
  noteRequest(note: RequestNote): (answer?: AnswerNote) => Promise<void> {
    const answered = this.#writers.noteRequest(note);
    return async (answer) => {
      answered(answer);
      if (this.#writers.isSearching) await this.learnWriters().catch(() => {});
    };
  }

  async learnWriters(): Promise<void> {
    // After a long pause, the run's own last writes would seem to have come after its end.
    if (this.#heartbeat && now() - this.#lastBeatAt > 2 * HEARTBEAT_MS) await this.#beat();
    await this.#inTurn(() => this.#writers.update());
  }

  /** Call it when the watcher has just caught up. The statements so far have had their effect, and explain no more. */
  async learnSchema(): Promise<void> {
    const { statements, writes } = this.#options.witness;
    writes.clear();
    const spent = [...statements];
    await this.#inTurn(() => this.#proveChanges(this.#watcher.layout.objects));
    for (const statement of spent) statements.delete(statement);
  }

  /** Throws an OtherWriter unless all that changed is the run's. `client` must be holding every writer back. */
  async guard(client: Queryable): Promise<void> {
    await this.learnWriters();
    await this.learnSchema();
    await refuseOtherWork(client, this.#baseline, this.#watcher.layout.objects);
  }

  /** Stores the last of the evidence, and keeps the run alive until `restore` has ended. */
  async finish<T>(restore: () => Promise<T>): Promise<T> {
    try {
      await this.learnWriters();
      await this.#watcher.catchUp();
      await this.learnSchema();
      return await restore();
    } finally {
      clearInterval(this.#heartbeat);
    }
  }

  async #beat(): Promise<void> {
    const sentAt = now();
    await this.#watcher.pool.query(
      "select setval('gauntlet.heartbeat', extract(epoch from clock_timestamp())::bigint)",
    );
    this.#lastBeatAt = sentAt;
  }

  async #look(): Promise<void> {
    await this.learnWriters();
    await transaction(this.#watcher.pool, { purpose: "read the catalog", shared: true }, async (client) => {
      const stamp = await readCatalogStamp(client);
      if (stamp !== this.#catalog.stamp) this.#catalog = { stamp, objects: await readSchema(client) };
    });
    await this.#inTurn(() => this.#proveChanges(this.#catalog.objects));
  }

  async #proveChanges(present: SchemaObject[]): Promise<void> {
    const { pool, witness, listed } = this.#options;
    const open = listObjectChanges(this.#baseline, present).filter(
      (change) => !this.#provenChanges.has(fingerprintOf(change)),
    );
    if (open.length === 0) return;
    await this.#writers.update();
    const own = listed.includes("*")
      ? open
      : namedBy([...witness.statements, ...(await readNamesMadeByRun(pool))], open);
    const fingerprints = own.map(fingerprintOf);
    await pool.query("insert into gauntlet.own_schema_changes select unnest($1::text[]) on conflict do nothing", [
      fingerprints,
    ]);
    for (const fingerprint of fingerprints) this.#provenChanges.add(fingerprint);
  }
}
