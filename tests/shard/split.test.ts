import fc from "fast-check";
import { expect, test } from "vitest";
import { everyShard, sharesOf } from "../../harness/sweep/shard/split.ts";

test("every part of every journey falls to one shard, and the shards' loads differ by at most one", () => {
  const names = fc.uniqueArray(fc.string(), { minLength: 1, maxLength: 12 });
  const property = fc.property(names, fc.integer({ min: 1, max: 20 }), (journeys, total) => {
    const dealt = everyShard(total).map((shard) => sharesOf(shard.index % 2 ? journeys : journeys.toReversed(), shard));
    for (const journey of journeys) {
      const parts = dealt.flat().flatMap((share) => (share.journey === journey ? [share.part] : []));
      expect(parts).toEqual(everyShard(Math.max(1, parts.length)));
    }
    const loads = dealt.map((shares) => shares.length);
    expect(Math.min(...loads)).toBeGreaterThanOrEqual(Math.max(1, Math.max(...loads) - 1));
  });
  fc.assert(property, { seed: 1 });
});
