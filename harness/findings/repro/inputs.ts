/** An action's input is kept as plain YAML. What YAML has no word for is kept as `{ $type, value }`. */

interface Codec {
  matches(input: unknown): boolean;
  encode(input: never): unknown;
  decode(value: never): unknown;
}

const CODECS: Record<string, Codec> = {
  undefined: { matches: (input) => input === undefined, encode: () => null, decode: () => undefined },
  bigint: { matches: (input) => typeof input === "bigint", encode: String, decode: BigInt },
  date: {
    matches: (input) => input instanceof Date,
    encode: (date: Date) => date.toJSON(),
    decode: (text: string | null) => new Date(text ?? Number.NaN),
  },
  bytes: {
    matches: (input) => input instanceof Uint8Array,
    encode: (bytes: Uint8Array) => [...bytes],
    decode: (bytes: number[]) => Uint8Array.from(bytes),
  },
  set: {
    matches: (input) => input instanceof Set,
    encode: (set: Set<unknown>) => encodeInput([...set]),
    decode: (items: unknown[]) => new Set(items.map(decodeInput)),
  },
  map: {
    matches: (input) => input instanceof Map,
    encode: (map: Map<unknown, unknown>) => encodeInput([...map]),
    decode: (entries: unknown[]) => new Map(entries.map(decodeInput) as [unknown, unknown][]),
  },
  // An input that has a `$type` of its own must not be taken for one of these.
  object: {
    matches: (input) => isObject(input) && "$type" in input,
    encode: (object: object) => encodeInput(Object.entries(object)),
    decode: (entries: unknown[]) => Object.fromEntries(entries.map(decodeInput) as [string, unknown][]),
  },
};

export function encodeInput(input: unknown): unknown {
  const [$type, codec] = Object.entries(CODECS).find(([, { matches }]) => matches(input)) ?? [];
  return codec ? { $type, value: codec.encode(input as never) } : mapParts(input, encodeInput);
}

export function decodeInput(stored: unknown): unknown {
  if (!isObject(stored)) return stored;
  const [, codec] = Object.entries(CODECS).find(([$type]) => $type === stored.$type) ?? [];
  return codec ? codec.decode(stored.value as never) : mapParts(stored, decodeInput);
}

function mapParts(value: unknown, convert: (part: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map(convert);
  return isObject(value) ? Object.fromEntries(Object.entries(value).map(([key, part]) => [key, convert(part)])) : value;
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}
