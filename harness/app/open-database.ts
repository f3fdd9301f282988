/** A target's database, ready for the app: a throwaway has had `database.setup` run on it. */
import { isCopy, sourceOf, type Target } from "../project/target.ts";
import { type Database, type OpenOptions, reachDatabase } from "../stores/postgres/server/open-database.ts";
import type { RedisStore } from "../stores/redis/redis-store.ts";
import { runToEnd } from "../support/process/run-to-end.ts";
import { openOrUndo } from "../support/process/teardown.ts";
import { appEnvironment } from "./environment.ts";
import { refuseLiveKeys } from "./guard/live-keys.ts";
import { requireMarkedDatabase } from "./guard/mark.ts";
import { confine } from "./guard/outside/confine.ts";
import { FenceLog } from "./guard/outside/fence.ts";
import { openRedis } from "./open-redis.ts";

const SETUP_TIMEOUT_MS = 30 * 60_000;

interface SetupOptions extends OpenOptions {
  appUrl?: string;
  /** Without it, a target that needs a Redis gets one while `database.setup` runs. */
  redis?: RedisStore;
}

export async function openDatabase(target: Target, options: SetupOptions = {}): Promise<Database> {
  const { setup } = target.database;
  if (!setup) return reachOrCopy(target, options);
  refuseLiveKeys(target);
  await confine(target);
  return openOrUndo(async (teardown) => {
    const database = await reachOrCopy(target, options);
    teardown.add(database.close);
    const signal = options.signal ?? new AbortController().signal;
    const redis = options.redis ?? (await openRedis({ target, record: () => {}, signal }));
    const closeOwnRedis = async (): Promise<unknown> => redis !== options.redis && redis?.restore();
    teardown.add(closeOwnRedis);
    options.progress?.("Running database.setup");
    const fence = new FenceLog();
    await runToEnd({
      name: `database.setup (${setup})`,
      command: setup,
      cwd: target.root,
      env: await appEnvironment(
        target,
        database.logins?.setup ?? database.url,
        await redis?.variablesFor("database.setup"),
        options.appUrl,
      ),
      onLine: (line) => fence.read("database.setup", line),
      timeoutMs: SETUP_TIMEOUT_MS,
      fix: isCopy(target)
        ? "Make the command work on the copy that DATABASE_URL names. It can reach only the hosts in `allow.hosts`."
        : "Make the command work on the empty database that DATABASE_URL names.",
      signal: options.signal,
    }).finally(() => fence.refuseIfBlocked());
    await closeOwnRedis();
    return database;
  });
}

/** The source is let go as soon as the copy stands. */
async function reachOrCopy(target: Target, options: OpenOptions): Promise<Database> {
  if (target.isolation !== "throwaway" || !isCopy(target)) return reachDatabase(target, options);
  const source = await reachDatabase(sourceOf(target), options);
  try {
    await requireMarkedDatabase(source, target);
    return await reachDatabase(target, options, source);
  } finally {
    await source.close();
  }
}
