/**
 * A target gets a throwaway Redis when it asks for one, and also when its commands would otherwise reach some other Redis:
 * through a variable, or because a library falls back to this machine's own.
 */
import { redisOf } from "../project/redis-use.ts";
import { SourceTree } from "../project/source-tree.ts";
import type { Target } from "../project/target.ts";
import { type RedisOptions, RedisStore } from "../stores/redis/redis-store.ts";
import { confine } from "./guard/outside/confine.ts";
import { mayBeInUse } from "./guard/outside/in-use.ts";
import { REDIS } from "./guard/outside/redis.ts";

export async function needsRedis(target: Target): Promise<boolean> {
  const { app, redis, allow, root } = target;
  if (redis) return true;
  if (allow?.outsideRedis || app.command === undefined) return false;
  if ((await confine(target)).redirected.includes(REDIS)) return true;
  return redisOf(new SourceTree(root)) !== undefined && mayBeInUse({ host: "localhost", port: REDIS.usualPort });
}

export async function openRedis(options: RedisOptions): Promise<RedisStore | undefined> {
  return (await needsRedis(options.target)) ? RedisStore.open(options) : undefined;
}
