/** A column's kind says when two of its values are the same. It comes from the column's type, or else its values. */

export type Kind =
  | "number"
  | "float"
  | "real"
  | "money"
  | "boolean"
  | "text"
  | "padded"
  | "uuid"
  | "date"
  | "time"
  | "timestamp"
  | "instant"
  | "interval"
  | "json";

export interface Column {
  name: string;
  /** For an array, the kind of its elements. */
  kind: Kind;
}

/** The fixed ids of Postgres's own types, and of their arrays. */
const TYPE_IDS: Record<Exclude<Kind, "text">, number[]> = {
  number: [20, 21, 23, 26, 1700, 1005, 1007, 1016, 1028],
  // 1231 is numeric[], whose elements the driver hands over as floats.
  float: [701, 1022, 1231],
  real: [700, 1021],
  money: [790, 791],
  boolean: [16, 1000],
  padded: [1042, 1014],
  uuid: [2950, 2951],
  date: [1082, 1182],
  time: [1083, 1183],
  timestamp: [1114, 1115],
  instant: [1184, 1185],
  interval: [1186, 1187],
  json: [114, 3802, 199, 3807],
};

const KIND_BY_TYPE_ID = new Map(
  Object.entries(TYPE_IDS).flatMap(([kind, ids]) => ids.map((id) => [id, kind as Kind] as const)),
);

const ZONED_TIMESTAMP = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d(:?\d\d)?)$/;

export function kindOfType(typeId: number): Kind {
  return KIND_BY_TYPE_ID.get(typeId) ?? "text";
}

/** For values that come from no query. Text that only looks like a number stays text: `007` is not 7. */
export function kindOfValues(values: unknown[]): Kind {
  const present = values.filter((value) => value !== null && value !== undefined);
  if (present.some((value) => typeof value === "number" || typeof value === "bigint")) return "number";
  if (present.some((value) => typeof value === "boolean")) return "boolean";
  if (present.some((value) => value instanceof Date)) return "instant";
  if (present.some((value) => typeof value === "object" && !(value instanceof Uint8Array))) return "json";
  const allInstants = present.every((value) => typeof value === "string" && ZONED_TIMESTAMP.test(value));
  return present.length > 0 && allInstants ? "instant" : "text";
}

export function isNumeric(kind: Kind): boolean {
  return kind === "number" || kind === "float" || kind === "real" || kind === "money";
}
