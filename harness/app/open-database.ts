/** A target's database, ready for the app: a throwaway has had `database.setup` run on it. */
import type { Target } from "../project/target.ts";
import { type Database, type OpenOptions, reachDatabase } from "../stores/postgres/server/open-database.ts";
import type { RedisStore } from "../stores/redis/redis-store.ts";
import { runToEnd } from "../support/process/run-to-end.ts";
import { openOrUndo } from "../support/process/teardown.ts";
import { appEnvironment } from "./environment.ts";
import { refuseLiveKeys } from "./guard/live-keys.ts";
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
  if (!setup) return reachDatabase(target, options);
  refuseLiveKeys(target);
  await confine(target);
  return openOrUndo(async (teardown) => {
    const database = await reachDatabase(target, options);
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
      env: await appEnvironment(target, database.url, await redis?.variablesFor("database.setup"), options.appUrl),
      onLine: (line) => fence.read("database.setup", line),
      timeoutMs: SETUP_TIMEOUT_MS,
      fix: "Make the command work on the empty database that DATABASE_URL names.",
      signal: options.signal,
    }).finally(() => fence.refuseIfBlocked());
    await closeOwnRedis();
    return database;
  });
}
