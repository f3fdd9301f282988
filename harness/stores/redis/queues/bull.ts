/**
 * BullMQ and Bull. A job is a hash at `bull:mail:7`, and its id moves between the keys `wait`, `prioritized`, `active` and
 * `delayed`. A job whose worker loses its lock is stalled, and is handed out again.
 */
import { asUtf8, type Command, pairsOf, stringsOf } from "../connection.ts";
import type { Heard } from "../monitor.ts";
import { type Ask, type Job, MAX_PENDING, type Pending, type Queue } from "./queue.ts";

/** A delayed job's score is its time, shifted left to make room for a counter. */
const SCORE_PER_MS = 0x1000;
const OUTCOME_FIELDS = ["processedOn", "finishedOn", "returnvalue"];
const MAX_REMEMBERED_JOBS = 1000;
/** A scheduler's jobs come whatever the actor does, and an id that starts with `0:` only wakes a worker. */
const NO_ACTORS_JOB = /^(?:repeat|0):/;

/**
 * Nobody is working on a job that was running at the snapshot, a delayed one has as long to wait as it had then, and a
 * sleeping worker has to hear of the rest.
 */
const RESUME = `
  local active, delayed, wait, prioritized, marker = unpack(KEYS)
  redis.call("DEL", active)
  for _, id in ipairs(redis.call("ZRANGE", delayed, 0, -1)) do redis.call("ZINCRBY", delayed, ARGV[1], id) end
  if ARGV[2] == "1" and redis.call("EXISTS", delayed, wait, prioritized) > 0 then redis.call("ZADD", marker, 0, 0) end`;

/** The prefix of the queue's keys, where the command is one that only these libraries send. */
export function bullPrefixIn({ name, args: [key = "", ...rest] }: Heard): string | undefined {
  if (/^b?rpoplpush$/.test(name) && key.endsWith(":wait")) return key.slice(0, -"wait".length);
  if (/^eval/.test(name) && rest[1]?.endsWith(":stalled") && rest[2]?.endsWith(":wait"))
    return rest[1].slice(0, -"stalled".length);
  return name === "hmset" && isNewJob(rest) ? /^[^:]*:[^:]+:/.exec(key)?.[0] : undefined;
}

function isNewJob(fields: string[]): boolean {
  return fields[0] === "name" && fields[2] === "data" && fields[4] === "opts";
}

export class BullQueue implements Queue {
  readonly name: string;
  readonly keys: string[];
  hasWorker = false;
  readonly #prefix: string;
  /** Each recent job's fields, by its key. They outlive a job that is removed when it is done. */
  readonly #fields = new Map<string, Map<string, string>>();
  /** BullMQ's workers sleep on a key of this name. Bull's sleep on the list itself. */
  #hasMarker = false;
  #allowsStalls = true;

  constructor(prefix: string) {
    this.#prefix = prefix;
    this.name = asUtf8(prefix.split(":").at(-2) ?? prefix);
    this.keys = ["wait", "prioritized", "active", "delayed", "meta"].map((part) => prefix + part);
  }

  hear({ name, args: [key = "", ...rest] }: Heard): Job | undefined {
    // The check for stalled jobs takes, as its first argument, how often a job may stall.
    if (/^eval/.test(name) && rest[1] === this.#key("stalled")) {
      this.hasWorker = true;
      this.#allowsStalls = rest[Number(rest[0]) + 1] !== "0";
    }
    if (!key.startsWith(this.#prefix)) return undefined;
    this.hasWorker ||= /^(?:b?rpoplpush|bzpopmin)$/.test(name);
    this.#hasMarker ||= key === this.#key("marker");
    if (!/^hm?set$/.test(name)) return undefined;
    if (!isNewJob(rest)) {
      for (const [field, value] of pairsOf(rest)) this.#fields.get(key)?.set(field, value);
      return undefined;
    }
    const id = key.slice(this.#prefix.length);
    // Only the libraries' own scripts make a job, and they do it with HMSET.
    if (name !== "hmset" || NO_ACTORS_JOB.test(id)) return undefined;
    if (this.#fields.size >= MAX_REMEMBERED_JOBS) this.#fields.clear();
    const fields = new Map(pairsOf(rest));
    this.#fields.set(key, fields);
    return {
      queue: this.name,
      name: asUtf8(fields.get("name") ?? ""),
      library: this.#hasMarker || !this.hasWorker ? "BullMQ" : "Bull",
      comesTwice: this.#allowsStalls ? "yes" : "no",
      isWatched: true,
      again: () => (fields.has("processedOn") ? this.#again(id, fields) : []),
    };
  }

  async pending(ask: Ask): Promise<Pending[]> {
    const [wait, prioritized, active, delayed, isPaused] = await ask([
      ["LRANGE", this.#key("wait"), 0, MAX_PENDING],
      ["ZRANGE", this.#key("prioritized"), 0, MAX_PENDING],
      ["LRANGE", this.#key("active"), 0, MAX_PENDING],
      ["ZRANGE", this.#key("delayed"), 0, MAX_PENDING, "WITHSCORES"],
      ["HEXISTS", this.#key("meta"), "paused"],
    ]);
    const later = pairsOf(stringsOf(delayed));
    const tries =
      later.length > 0 ? await ask(later.map(([id]) => ["HMGET", this.#key(id), "atm", "attemptsMade"])) : [];
    const waiting = [...stringsOf(wait), ...stringsOf(prioritized)];
    return [
      ...waiting.map((id): Pending => ({ id, state: isPaused === 1 ? "delayed" : "waiting" })),
      ...stringsOf(active).map((id): Pending => ({ id, state: "running" })),
      ...later.map(([id, score], index): Pending => {
        const failures = Number(stringsOf(tries[index])[0] ?? 0);
        return { id, state: failures > 0 ? "retrying" : "delayed", dueAt: Number(score) / SCORE_PER_MS, failures };
      }),
    ].filter(({ id }) => !NO_ACTORS_JOB.test(id));
  }

  onRewind(laterMs: number): Command[] {
    const keys = ["active", "delayed", "wait", "prioritized", "marker"].map((part) => this.#key(part));
    return [["EVAL", RESUME, keys.length, ...keys, Math.round(laterMs) * SCORE_PER_MS, Number(this.#hasMarker)]];
  }

  limit(): string | undefined {
    return this.#allowsStalls ? undefined : "Its `maxStalledCount` is 0, so none is delivered twice.";
  }

  recover(running: Pending[]): Command[] {
    return running.flatMap(({ id }) => [
      ["DEL", this.#key(`${id}:lock`)],
      ["LREM", this.#key("active"), 1, id],
      ...(this.#allowsStalls ? [["RPUSH", this.#key("wait"), id], ...this.#wake()] : []),
    ]);
  }

  hurry({ id }: Pending, dueAt: number): Command[] {
    const delayed = this.#key("delayed");
    const announce = this.#hasMarker ? this.#wake() : [["PUBLISH", delayed, Math.round(dueAt)]];
    return [["ZADD", delayed, "XX", Math.round(dueAt) * SCORE_PER_MS, id], ...announce];
  }

  /** The job keeps what it saved in itself as it ran, as a stalled one does. */
  #again(id: string, fields: Map<string, string>): Command[] {
    return [
      ["HSET", this.#key(id), ...[...fields].flat()],
      ["HDEL", this.#key(id), ...OUTCOME_FIELDS],
      ["ZREM", this.#key("completed"), id],
      ["RPUSH", this.#key("wait"), id],
      ...this.#wake(),
    ];
  }

  #wake(): Command[] {
    return this.#hasMarker ? [["ZADD", this.#key("marker"), 0, 0]] : [];
  }

  #key(part: string): string {
    return this.#prefix + part;
  }
}
