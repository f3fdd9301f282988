/** Redis is spoken of only in a project that uses it. */
import { needsRedis } from "../../app/open-redis.ts";
import { redisOf } from "../../project/redis-use.ts";
import { SourceTree } from "../../project/source-tree.ts";
import { startRedisServer } from "../../stores/redis/server.ts";
import { Teardown } from "../../support/process/teardown.ts";
import type { Setting } from "../../sweep/setting.ts";
import { type Diagnosis, examine } from "./diagnosis.ts";

export async function examineRedis({ target, signal }: Setting): Promise<Diagnosis[]> {
  // What the guard refuses is reported with the app.
  if (await needsRedis(target).catch(() => Boolean(target.redis))) {
    const teardown = new Teardown();
    const starts = async (): Promise<string> => {
      await startRedisServer(teardown, signal).finally(() => teardown.run());
      return "A throwaway Redis starts.";
    };
    return [await examine("Redis", starts)];
  }
  const found = redisOf(new SourceTree(target.root));
  if (!found) return [];
  const seen = `The app seems to use Redis (from ${found.from}), and this target has none of its own.`;
  const fix =
    target.app.command && !target.allow?.outsideRedis
      ? "Add `redis: true` to the target."
      : "The keys that a run leaves there are not put back. A target with `app.command` and `redis: true` rewinds them.";
  return [{ part: "Redis", status: "note", seen, fix }];
}
