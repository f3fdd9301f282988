/**
 * How a sweep is split. Journeys are dealt out first, because they have no work in common. Only when there are more
 * shards than journeys do several shards play the same one, and divide its deep stations among them. Every shard
 * works the split out for itself, from names alone.
 */

/** `index` counts from 1. */
export interface Shard {
  index: number;
  total: number;
}

/** A journey, and which part of its deep stations to take. */
export interface Share {
  journey: string;
  part: Shard;
}

export const MAX_SHARDS = 256;

export function sharesOf(journeys: readonly string[], { index, total }: Shard): Share[] {
  const names = journeys.toSorted();
  return names.flatMap((journey, place) => {
    const players = shardsPlaying(place, names.length, total);
    return players.includes(index)
      ? [{ journey, part: { index: players.indexOf(index) + 1, total: players.length } }]
      : [];
  });
}

export function everyShard(total: number): Shard[] {
  return Array.from({ length: total }, (_, place) => ({ index: place + 1, total }));
}

export function sayShard({ index, total }: Shard): string {
  return `${index}/${total}`;
}

function shardsPlaying(place: number, journeys: number, total: number): number[] {
  if (journeys >= total) return [(place % total) + 1];
  return everyShard(total)
    .map(({ index }) => index)
    .filter((index) => (index - 1) % journeys === place);
}
