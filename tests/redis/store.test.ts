import { Queue, Worker } from "bullmq";
import fc from "fast-check";
import { Redis } from "ioredis";
import { afterAll, beforeEach, describe, expect, test, vi } from "vitest";
import { wordsIn } from "../../harness/stores/redis/monitor.ts";
import { RedisStore } from "../../harness/stores/redis/redis-store.ts";

const events = [];
const target = { redis: true, settle: { lateWriteMs: 2000 } };
const store = await RedisStore.open({
  target,
  record: (event) => events.push(event),
  signal: new AbortController().signal,
});
const clients = [];
const connect = async (process = "app") => {
  clients.push(
    new Redis((await store.variablesFor(process)).REDIS_URL, { maxRetriesPerRequest: null }).on("error", () => {}),
  );
  return clients.at(-1);
};
const redis = await connect();
await redis.mset("seeded", "1", "other", "2");
const start = await store.snapshot();
beforeEach(() => store.rewind(start));
afterAll(async () => {
  for (const client of clients) client.disconnect();
  await store.restore();
});

/** Every key of the first two databases, read without the store's help. */
async function everything() {
  const all = {};
  for (const database of [1, 0]) {
    await redis.select(database);
    for (const key of await redis.keysBuffer("*"))
      all[`${database} ${key.toString("hex")}`] = [
        (await redis.dumpBuffer(key)).toString("hex"),
        (await redis.pttl(key)) > 0,
      ];
  }
  return all;
}

describe("a rewind", () => {
  const key = fc.constantFrom("a", "seeded", 'with "quotes" \\ and\r\n', Buffer.from([0xff, 0, 0x20]), "ü", "");
  const text = fc.string({ maxLength: 3 });
  const script = "redis.call('select', 1) return redis.call('incr', ARGV[1] .. '-made-in-lua')";
  const command = fc.oneof(
    fc.tuple(fc.constantFrom("set", "rpush", "sadd", "append", "lrem"), key, text),
    fc.tuple(fc.constantFrom("del", "lpop", "persist", "incr"), key),
    fc.tuple(fc.constantFrom("hset", "zadd"), key, fc.constant("1"), text),
    fc.tuple(fc.constantFrom("rename", "rpoplpush", "sunionstore", "copy"), key, key),
    fc.tuple(fc.constant("mset"), key, text, key, text),
    key.chain((name) =>
      fc.constantFrom(
        ["expire", name, 900],
        ["move", name, 1],
        ["xadd", name, "*", "f", "v"],
        ["xgroup", "create", name, "g", "0"],
        ["xreadgroup", "group", "g", "c", "streams", name, ">"],
        ["zunionstore", name, 1, "a"],
        ["eval", script, 0, name],
      ),
    ),
    fc.constantFrom(["select", 0], ["select", 1], ["flushdb"], ["swapdb", 0, 1]),
  );

  test("returns to any snapshot, in any order, whatever was written", async () => {
    const rounds = fc.array(fc.array(command, { maxLength: 12, size: "max" }), { minLength: 2, maxLength: 4 });
    const play = (commands) => redis.pipeline(commands.map((words) => ["call", ...words])).exec();
    const holds = async (rounds) => {
      await store.rewind(start);
      const saved = [];
      for (const commands of rounds) {
        await play(commands);
        saved.push([await store.snapshot(), await everything()]);
      }
      for (const [index, [snapshot, expected]] of saved.entries()) {
        await play(rounds.at(-index));
        await store.rewind(snapshot);
        expect(await everything()).toEqual(expected);
      }
    };
    await fc.assert(fc.asyncProperty(rounds, holds), { seed: 18, numRuns: 40 });
  });

  test("gives a key the time that it had left, even once it has expired", async () => {
    await redis.set("brief", "1", "PX", 2000);
    await redis.set("long", "1", "EX", 500);
    const snapshot = await store.snapshot();
    await redis.persist("long");
    await vi.waitUntil(async () => (await redis.exists("brief")) === 0, 10_000);
    await store.rewind(snapshot);
    expect(await redis.get("brief")).toBe("1");
    expect(await redis.ttl("long")).toBeGreaterThan(400);
  });

  test("writes only the keys that changed", async () => {
    await redis.mset(Array.from({ length: 3000 }, (_, index) => [`many:${index}`, index]).flat());
    const snapshot = await store.snapshot();
    await redis.set("many:7", "changed");
    await redis.config("RESETSTAT");
    await store.rewind(snapshot);
    expect(await redis.info("commandstats")).toMatch(/cmdstat_restore:calls=1,/);
    expect(await redis.get("many:7")).toBe("7");
  });

  test("sees what a blocked client moved, which Redis does not announce", async () => {
    const moving = (await connect("mover")).brpoplpush("inbox", "taken", 0);
    await vi.waitUntil(async () => /blocked_clients:1/.test(await redis.info("clients")), 10_000);
    const snapshot = await store.snapshot();
    await redis.lpush("inbox", "x");
    await moving;
    await store.rewind(snapshot);
    expect(await redis.exists("taken")).toBe(0);
    expect([...store.listeners]).toContain("mover");
  });
});

test("changed keys are shown, less secrets and what workers write by themselves", async () => {
  await redis.mset(
    "cart:7",
    "3 items",
    "sess:abc123",
    "who",
    "Zx81kQp02LmNv7Ta5RcW",
    "who",
    "bull:q:stalled-check",
    "1",
  );
  await redis.hset("user:7", "plan", "gold");
  await redis.del("other");
  const [{ rows, ...counts }] = await store.changes(start, 20);
  expect(counts).toEqual({ table: "Redis", inserted: 4, updated: 0, deleted: 1 });
  expect(rows.map(({ before, after }) => `${(after ?? before).name} ${after?.content}`)).toEqual([
    "[redacted] [redacted]",
    "cart:7 3 items",
    "other undefined",
    "sess:[redacted] [redacted]",
    'user:7 {"plan":"gold"}',
  ]);
});

describe("a list that a worker waits on", () => {
  const sidekiq = JSON.stringify({ class: "PayJob", jid: "b4a577edbccf1d805744efa9", args: [7] });
  const celery = '{"body": "W10=", "headers": {"task": "shop.pay"}, "properties": {"delivery_tag": "5f"}}';

  test.each([
    ["queue:default", sidekiq, { queue: "default", name: "PayJob", library: "Sidekiq", comesTwice: "yes" }],
    ["celery", celery, { queue: "celery", name: "shop.pay", library: "Celery", comesTwice: "if set" }],
    ["rq:queue:high", "job-id", { queue: "high", library: "RQ", comesTwice: "if set" }],
    ["chores", "7", { queue: "chores", comesTwice: "unknown" }],
  ])("%s is a queue, whose job is work under way and can come again", async (list, item, job) => {
    await redis.brpop(list, 0.001);
    await redis.lpush(list, item);
    const [queued] = await store.jobs.queued();
    expect(queued).toMatchObject(job);
    expect(events.at(-1)).toMatchObject({ kind: "job", queue: job.queue });
    await vi.waitUntil(() => store.jobs.isWaitingIn(job.queue), 10_000);
    expect(store.jobs.underWay()).toHaveLength(1);
    await redis.rpop(list);
    await vi.waitUntil(() => store.jobs.underWay().length === 0, 10_000);
    await queued.deliverAgain();
    expect(await redis.lrange(list, 0, -1)).toEqual([item]);
  });

  test("a queue with no worker is a gap, and is not waited for", async () => {
    await redis.lpush("queue:forgotten", sidekiq);
    await store.jobs.queued();
    expect(store.jobs.underWay()).toEqual([]);
    expect(store.jobs.gaps().map(({ what }) => what)).toContain("Jobs in the queue forgotten");
  });
});

describe("BullMQ", () => {
  const waiting = (description) => () => store.jobs.underWay().some((work) => work.description.includes(description));

  test("a sleeping worker gets a job that the rewind brings back, and a delayed job waits as long again", async () => {
    const connection = await connect();
    const queue = new Queue("mail", { connection });
    await queue.add("now", {}, { jobId: "once" });
    await queue.add("later", {}, { delay: 60_000 });
    const dueAt = async () => Number((await redis.zrange("bull:mail:delayed", 0, 0, "WITHSCORES"))[1]) / 0x1000;
    const [snapshot, dueAtFirst] = [await store.snapshot(), await dueAt()];
    const done = [];
    const worker = new Worker("mail", async ({ name }) => void done.push(name), { connection, drainDelay: 600 });
    for (const runs of [1, 2]) {
      await vi.waitUntil(async () => done.length === runs && (await queue.getCompletedCount()) === 1, 10_000);
      if (runs === 1) await store.rewind(snapshot);
    }
    await worker.close();
    expect(done).toEqual(["now", "now"]);
    expect(await dueAt()).toBeGreaterThan(dueAtFirst);
    expect(store.jobs.gaps().map(({ what }) => what)).toContain("Jobs in the queue mail");
  });

  test("a retry that is due soon is work under way, and a queue that allows no stall never delivers twice", async () => {
    const connection = await connect();
    const worker = new Worker("flaky", () => Promise.reject(new Error("no")), { connection, maxStalledCount: 0 });
    await vi.waitUntil(() => redis.exists("bull:flaky:stalled-check"), 10_000);
    await new Queue("flaky", { connection }).add("try", {}, { attempts: 50, backoff: 1500 });
    await vi.waitUntil(waiting("retrying"), 10_000);
    expect(await store.jobs.queued()).toMatchObject([{ name: "try", comesTwice: "no" }]);
    await worker.close();
  });
});

test("a consumer that is blocked on a stream outlives a rewind, and gets the next entry", async () => {
  await redis.xgroup("CREATE", "orders", "packers", "$", "MKSTREAM");
  const snapshot = await store.snapshot();
  const consumer = await connect();
  const read = () => consumer.xreadgroup("GROUP", "packers", "one", "BLOCK", 0, "STREAMS", "orders", ">");
  await Promise.all([read(), redis.xadd("orders", "*", "id", "1")]);
  await vi.waitUntil(() => store.jobs.underWay().some(({ description }) => description.includes("running")), 10_000);
  const next = read();
  await vi.waitUntil(async () => /blocked_clients:1/.test(await redis.info("clients")), 10_000);
  await store.rewind(snapshot);
  expect(store.jobs.underWay()).toEqual([]);
  await redis.xadd("orders", "*", "id", "2");
  expect(await next).toMatchObject([["orders", [[expect.any(String), ["id", "2"]]]]]);
});

test("any bytes are read back from a MONITOR line", () => {
  const escaped = (byte) => {
    const named = { 10: "\\n", 13: "\\r", 9: "\\t", 7: "\\a", 8: "\\b", 34: '\\"', 92: "\\\\" }[byte];
    return named ?? (byte >= 32 && byte < 127 ? String.fromCharCode(byte) : `\\x${byte.toString(16).padStart(2, "0")}`);
  };
  const holds = (words) => {
    const line = words.map((word) => `"${[...word].map(escaped).join("")}"`).join(" ");
    expect(wordsIn(line)).toEqual(words.map((word) => Buffer.from(word).toString("latin1")));
  };
  fc.assert(fc.property(fc.array(fc.uint8Array({ maxLength: 40 })), holds), { seed: 18, numRuns: 300 });
});
