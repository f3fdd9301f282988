/** Many drivers send parameters in binary. The common types are shown as text, and the rest as hex. */
import { isUtf8 } from "node:buffer";
import { clippedText, MAX_PARAM_BYTES, type Param } from "./messages.ts";

const POSTGRES_EPOCH_MS = Date.UTC(2000, 0, 1);
const DAY_MS = 86_400_000;

const asText = (bytes: Buffer): string => clippedText(bytes, MAX_PARAM_BYTES);

function asTimestamp(bytes: Buffer): string {
  const micros = bytes.readBigInt64BE() + BigInt(POSTGRES_EPOCH_MS) * 1000n;
  const fraction = ((micros % 1_000_000n) + 1_000_000n) % 1_000_000n;
  const seconds = new Date(Number((micros - fraction) / 1000n)).toISOString().slice(0, -".000Z".length);
  return `${seconds.replace("T", " ")}.${String(fraction).padStart(6, "0")}`;
}

function asHex(bytes: Buffer): string {
  const shown = MAX_PARAM_BYTES / 2;
  return `\\x${bytes.toString("hex", 0, shown)}${bytes.length > shown ? "…" : ""}`;
}

const DECODERS_BY_OID: Record<number, (bytes: Buffer) => string> = {
  16: (bool) => (bool.readUInt8() ? "t" : "f"),
  17: asHex,
  20: (int8) => String(int8.readBigInt64BE()),
  21: (int2) => String(int2.readInt16BE()),
  23: (int4) => String(int4.readInt32BE()),
  25: asText,
  700: (float4) => String(float4.readFloatBE()),
  701: (float8) => String(float8.readDoubleBE()),
  1043: asText,
  1082: (date) => new Date(POSTGRES_EPOCH_MS + date.readInt32BE() * DAY_MS).toISOString().slice(0, 10),
  1114: asTimestamp,
  1184: (timestamptz) => `${asTimestamp(timestamptz)}+00`,
  2950: (uuid) => uuid.toString("hex", 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-"),
  3802: (jsonb) => clippedText(jsonb.subarray(1), MAX_PARAM_BYTES - 1),
};

/** Enums, json and other text-like types are their own text in binary. */
function asTextOrHex(bytes: Buffer): string {
  return isUtf8(bytes) && !bytes.includes(0) ? asText(bytes) : asHex(bytes);
}

export function showParam({ bytes, binary }: Param, typeOid: number): string | null {
  if (bytes === null) return null;
  if (bytes === undefined) return "…";
  if (!binary) return asText(bytes);
  try {
    return (DECODERS_BY_OID[typeOid] ?? asTextOrHex)(bytes);
  } catch {
    // Infinity, or bytes that the server will refuse too.
    return asHex(bytes);
  }
}
