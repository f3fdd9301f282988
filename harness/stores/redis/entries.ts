/** A key as it was read: its bytes, which can be put back, and its value in words, which can be shown. */
import { count } from "../../support/text/words.ts";
import { asUtf8, type Command, type Connection, pairsOf, type Reply, stringsOf } from "./connection.ts";

const MAX_SHOWN_BYTES = 4096;
const MAX_SHOWN_TEXT = 1000;
const SHOWN_ITEMS = 20;

/** The logical database and the key's name, with a space between them. */
export type KeyId = string;

export interface Entry {
  type: string;
  dump: string;
  value: string;
  /** On the keyspace's own clock. */
  expiresAt: number | undefined;
}

const READERS: Record<string, (key: string) => Command> = {
  string: (key) => ["GET", key],
  hash: (key) => ["HGETALL", key],
  list: (key) => ["LRANGE", key, 0, SHOWN_ITEMS],
  set: (key) => ["SMEMBERS", key],
  zset: (key) => ["ZRANGE", key, 0, SHOWN_ITEMS],
  stream: (key) => ["XLEN", key],
};

export function keyId(database: number, key: string): KeyId {
  return `${database} ${key}`;
}

export function partsOf(id: KeyId): [database: number, key: string] {
  const space = id.indexOf(" ");
  return [Number(id.slice(0, space)), id.slice(space + 1)];
}

/** The keys at one instant. `clock` is the time on the keyspace's clock. */
export async function readEntries(redis: Connection, ids: KeyId[], clock: number): Promise<(Entry | undefined)[]> {
  const keys = ids.map(partsOf);
  const replies = await redis.atomically(
    keys.flatMap(([database, key]) => [["SELECT", database], ...["TYPE", "DUMP", "PTTL"].map((name) => [name, key])]),
  );
  const entries = keys.map((_, index): Entry | undefined => {
    const [type, dump, leftMs] = replies.slice(index * 4 + 1, index * 4 + 4) as [string, string | null, number];
    if (dump === null) return undefined;
    return { type, dump, value: sizeOf(dump), expiresAt: leftMs < 0 ? undefined : clock + leftMs };
  });

  const shown = keys.flatMap(([database, key], index) => {
    const entry = entries[index];
    const isSmall = entry && (entry.dump.length <= MAX_SHOWN_BYTES || entry.type === "stream");
    const read = isSmall ? READERS[entry.type]?.(key) : undefined;
    return entry && read ? [{ entry, commands: [["SELECT", database], read] }] : [];
  });
  const values = await redis.atomically(shown.flatMap(({ commands }) => commands));
  for (const [index, { entry }] of shown.entries()) entry.value = inWords(entry.type, values[index * 2 + 1]);
  return entries;
}

function inWords(type: string, reply: Reply | undefined): string {
  if (typeof reply === "string") return textOf(reply);
  if (typeof reply === "number") return count(reply, "entry", "entries");
  const items = stringsOf(reply).map(textOf);
  if (type === "hash") return JSON.stringify(Object.fromEntries(pairsOf(items)));
  return JSON.stringify(items.length > SHOWN_ITEMS ? [...items.slice(0, SHOWN_ITEMS), "…"] : items);
}

/** A long text is not cut short, because half of a secret would not be recognised. */
function textOf(bytes: string): string {
  const text = asUtf8(bytes);
  return text.length > MAX_SHOWN_TEXT || /\ufffd|[^\P{Cc}\t\r\n]/u.test(text) ? sizeOf(bytes) : text;
}

function sizeOf(bytes: string): string {
  return `(${count(bytes.length, "byte")})`;
}
