/** A throwaway Redis as a store: its keys can be rewound and compared, and its queues are watched. */
import { now } from "../../model/clock.ts";
import type { Recorder } from "../../model/events.ts";
import type { Restore } from "../../model/result.ts";
import type { TableChange } from "../../model/tables.ts";
import { lateWriteMsOf, type Target } from "../../project/target.ts";
import { poll } from "../../support/process/poll.ts";
import { openOrUndo, type Teardown } from "../../support/process/teardown.ts";
import type { Store } from "../store.ts";
import { connectTo } from "./connection.ts";
import { type KeyId, keyId, partsOf } from "./entries.ts";
import { keyTables } from "./key-changes.ts";
import { type KeySnapshot, Keyspace } from "./keyspace.ts";
import { Monitor } from "./monitor.ts";
import { Jobs } from "./queues/jobs.ts";
import { startRelay } from "./relay.ts";
import { type RedisAddress, redisVariables, startRedisServer } from "./server.ts";

/** What job libraries write whether or not there is a job. */
const UPKEEP =
  /:(?:stalled(?:-check)?|marker|lock)$|^rq:(?:workers?|clean_registries|scheduler-lock)\b|^_kombu\.|^unacked_mutex$|^(?:processes$|stat:)/;
const TIMED = { keys: 10_000, writes: 40, burstMs: 50 };

export interface RedisSnapshot extends KeySnapshot {
  readonly takenAt: number;
}

export interface RedisOptions {
  target: Target;
  record: Recorder;
  signal: AbortSignal;
}

interface Parts {
  address: RedisAddress;
  monitor: Monitor;
  keyspace: Keyspace;
  jobs: Jobs;
  teardown: Teardown;
}

export class RedisStore implements Store<RedisSnapshot> {
  readonly jobs: Jobs;
  /** The processes that wait for their work in Redis. */
  readonly listeners = new Set<string>();
  readonly #options: RedisOptions;
  readonly #parts: Parts;
  readonly #writeTimes = new Map<KeyId, number[]>();
  /** Jobs that began before this have outlasted one snapshot's wait, and get no other. */
  #givenUpAt = 0;

  private constructor(options: RedisOptions, parts: Parts) {
    this.#options = options;
    this.#parts = parts;
    this.jobs = parts.jobs;
    parts.monitor.listen((heard) => {
      for (const key of parts.monitor.keysWrittenBy(heard)) this.#noteWrite(keyId(heard.database, key));
    });
  }

  static open(options: RedisOptions): Promise<RedisStore> {
    return openOrUndo(async (teardown) => {
      const address = await startRedisServer(teardown, options.signal);
      const own = await connectTo(address, teardown);
      const monitor = await Monitor.start(own, await connectTo(address, teardown));
      const asApp = await connectTo(address, teardown);
      const jobs = new Jobs({ own, asApp, monitor, record: options.record, horizonMs: lateWriteMsOf(options.target) });
      return new RedisStore(options, { address, monitor, keyspace: new Keyspace(own, monitor), jobs, teardown });
    });
  }

  /** What leads one process (`app`, or a worker's name) here. */
  async variablesFor(process: string): Promise<Record<string, string>> {
    const { address, teardown } = this.#parts;
    const relay = await startRelay(address, () => this.listeners.add(process), teardown);
    return redisVariables(relay, this.#options.target.redis);
  }

  /** A job that is half done cannot be taken up again after a rewind, so a snapshot of all stores should wait for this. */
  async awaitJobs(): Promise<void> {
    const { target, signal } = this.#options;
    await this.#parts.monitor.catchUp();
    const isIdle = (): boolean => this.jobs.underWay().every(({ since }) => since <= this.#givenUpAt);
    if (!(await poll(isIdle, { timeoutMs: lateWriteMsOf(target), everyMs: 2, signal }))) this.#givenUpAt = now();
  }

  async snapshot(): Promise<RedisSnapshot> {
    return { ...(await this.#parts.keyspace.snapshot()), takenAt: now() };
  }

  async rewind(to: RedisSnapshot): Promise<void> {
    await this.#parts.keyspace.rewind(to, this.jobs.onRewind(now() - to.takenAt));
    await this.jobs.afterRewind();
  }

  async changes(from: RedisSnapshot, rowLimit: number): Promise<TableChange[]> {
    return this.changesBetween(from, await this.snapshot(), rowLimit);
  }

  /** `isHeartbeat` is given the times of a key's first and latest writes, and true leaves the key out. */
  changesBetween(
    from: RedisSnapshot,
    to: RedisSnapshot,
    rowLimit: number,
    isHeartbeat: (writeTimes: number[]) => boolean = () => false,
  ): TableChange[] {
    const differences = this.#parts.keyspace
      .differences(from, to)
      .filter(({ id }) => !UPKEEP.test(partsOf(id)[1]) && !isHeartbeat(this.#writeTimes.get(id) ?? []));
    return keyTables(differences, [from.at, to.at], rowLimit);
  }

  /** Nothing of it outlives the run. */
  async restore(): Promise<Restore> {
    await this.#parts.teardown.run();
    return { status: "exact", left: [] };
  }

  #noteWrite(id: KeyId): void {
    const times = this.#writeTimes.get(id) ?? [];
    if (times.length === 0 && this.#writeTimes.size < TIMED.keys) this.#writeTimes.set(id, times);
    if (now() - (times.at(-1) ?? 0) < TIMED.burstMs) return;
    if (times.push(now()) > TIMED.writes) times.splice(TIMED.writes / 2, 1);
  }
}
