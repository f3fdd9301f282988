/**
 * A copy of every key, kept up to date by reading only the keys that commands have named. A snapshot holds what differs
 * from the first reading, so its cost, and a rewind's, follows the number of changed keys.
 *
 * The keyspace has a clock of its own, which a rewind sets back. A key that had a minute left has a minute left again.
 */
import { now } from "../../model/clock.ts";
import { RigFault } from "../../support/errors.ts";
import type { Command, Connection } from "./connection.ts";
import { type Entry, type KeyId, keyId, partsOf, readEntries } from "./entries.ts";
import type { Heard, Monitor } from "./monitor.ts";

/** These change keys that they do not name, or in another database. */
const SWEEPING = new Set(["flushdb", "flushall", "swapdb", "move", "copy"]);
/** These take effect later, when their key is filled, and the server does not say so. */
const BLOCKING = /^(?:b[lrz]m?pop|brpoplpush|blmove|xreadgroup)/;
const MAX_AWAITED = 2000;
const KEYS_PER_READ = 5000;
/** A busy app may write while its keys are read. After this many readings, the last one has to do. */
const MAX_READINGS = 4;
/** An untouched key keeps its expiry while that is wrong by less than this share of the time that it has left. */
const EXPIRY_TOLERANCE = 0.01;

type Overlay = Map<KeyId, Entry | undefined>;

export interface KeySnapshot {
  readonly overlay: ReadonlyMap<KeyId, Entry | undefined>;
  /** On the keyspace's clock. */
  readonly at: number;
}

export interface KeyDifference {
  id: KeyId;
  before: Entry | undefined;
  after: Entry | undefined;
}

export class Keyspace {
  readonly #redis: Connection;
  readonly #monitor: Monitor;
  #base: Overlay | undefined;
  #overlay: Overlay = new Map();
  /** When each key that expires really does. */
  readonly #expiries = new Map<KeyId, number>();
  readonly #written = new Set<KeyId>();
  readonly #awaited = new Set<KeyId>();
  #needsScan = true;
  #clockBehindMs = 0;

  constructor(redis: Connection, monitor: Monitor) {
    this.#redis = redis;
    this.#monitor = monitor;
    monitor.listen((heard) => this.#notice(heard));
  }

  async snapshot(): Promise<KeySnapshot> {
    await this.#refresh();
    return { overlay: new Map(this.#overlay), at: this.#clock() };
  }

  /** `scripts` run in the same transaction. The monitor hears what a script writes, so the copy stays true. */
  async rewind(to: KeySnapshot, scripts: Command[]): Promise<void> {
    const present = await this.snapshot();
    const clockBehindMs = now() - to.at;
    const ids = new Set(this.differences(present, to).map(({ id }) => id));
    for (const [id, real] of this.#expiries) {
      const leftMs = (this.#entryIn(to, id)?.expiresAt ?? Infinity) - to.at;
      if (Math.abs(now() + leftMs - real) > leftMs * EXPIRY_TOLERANCE) ids.add(id);
    }

    const commands = [...ids].flatMap((id): Command[] => {
      const [database, key] = partsOf(id);
      const entry = this.#entryIn(to, id);
      const leftMs = entry?.expiresAt === undefined ? 0 : Math.ceil(entry.expiresAt - to.at);
      return [["SELECT", database], entry ? ["RESTORE", key, leftMs, entry.dump, "REPLACE"] : ["DEL", key]];
    });
    const failure = (await this.#redis.atomically([...commands, ...scripts])).find((reply) => reply instanceof Error);
    if (failure) throw new RigFault({ seen: `Redis was not rewound: ${failure.message}`, fix: "Run the sweep again." });
    this.#overlay = new Map(to.overlay);
    this.#clockBehindMs = clockBehindMs;
    for (const id of ids) this.#noteExpiry(id, this.#entryIn(to, id));
  }

  differences(from: KeySnapshot, to: KeySnapshot): KeyDifference[] {
    return [...new Set([...from.overlay.keys(), ...to.overlay.keys()])]
      .map((id) => ({ id, before: this.#entryIn(from, id), after: this.#entryIn(to, id) }))
      .filter(({ before, after }) => before?.dump !== after?.dump || before?.expiresAt !== after?.expiresAt);
  }

  #clock(): number {
    return now() - this.#clockBehindMs;
  }

  #entryIn({ overlay, at }: KeySnapshot, id: KeyId): Entry | undefined {
    const entry = overlay.has(id) ? overlay.get(id) : this.#base?.get(id);
    return (entry?.expiresAt ?? Infinity) > at ? entry : undefined;
  }

  #notice(heard: Heard): void {
    this.#needsScan ||= SWEEPING.has(heard.name);
    const ids = this.#monitor.keysWrittenBy(heard).map((key) => keyId(heard.database, key));
    const isBlocking = BLOCKING.test(heard.name);
    for (const id of ids) (isBlocking && this.#awaited.size < MAX_AWAITED ? this.#awaited : this.#written).add(id);
  }

  async #refresh(): Promise<void> {
    await this.#monitor.catchUp();
    for (let reading = 0; reading < MAX_READINGS; reading++) {
      if (reading > 0 && this.#written.size === 0 && !this.#needsScan) break;
      const expired = [...this.#expiries].flatMap(([id, real]) => (real <= now() ? [id] : []));
      const named = [...this.#written, ...this.#awaited, ...expired];
      this.#written.clear();
      const ids = [...new Set([...named, ...(this.#needsScan ? await this.#scan() : [])])];
      for (let from = 0; from < ids.length; from += KEYS_PER_READ)
        await this.#read(ids.slice(from, from + KEYS_PER_READ));
      await this.#monitor.catchUp();
    }
    if (this.#base) return;
    this.#base = this.#overlay;
    this.#overlay = new Map();
  }

  async #read(ids: KeyId[]): Promise<void> {
    const askedAt = now();
    const entries = await readEntries(this.#redis, ids, askedAt - this.#clockBehindMs);
    const slackMs = now() - askedAt + 2;
    for (const [index, id] of ids.entries()) {
      const entry = entries[index];
      const known = this.#overlay.has(id) ? this.#overlay.get(id) : this.#base?.get(id);
      const real = entry?.expiresAt === undefined ? undefined : entry.expiresAt + this.#clockBehindMs;
      const expected = this.#expiries.get(id);
      const hasSameExpiry = real === expected || Math.abs((real ?? 0) - (expected ?? 0)) <= slackMs;
      if (entry?.dump === known?.dump && hasSameExpiry) continue;
      this.#overlay.set(id, entry);
      this.#noteExpiry(id, entry);
    }
  }

  #noteExpiry(id: KeyId, entry: Entry | undefined): void {
    if (entry?.expiresAt === undefined) this.#expiries.delete(id);
    else this.#expiries.set(id, entry.expiresAt + this.#clockBehindMs);
  }

  /** Every key that is there, or was. */
  async #scan(): Promise<KeyId[]> {
    this.#needsScan = false;
    const inUse = String(await this.#redis.send(["INFO", "keyspace"])).matchAll(/^db(\d+):/gm);
    const found = [[...(this.#base?.keys() ?? []), ...this.#overlay.keys()]];
    for (const [, database] of inUse) {
      const [keys] = (await this.#redis.inDatabase(Number(database), [["KEYS", "*"]])) as [string[]];
      found.push(keys.map((key) => keyId(Number(database), key)));
    }
    return found.flat();
  }
}
