/**
 * Changed keys as tables, one for each logical database. A key's name is often a secret itself, as a session's is, and no
 * column says what its value holds. So a name that suggests a secret hides the value, and the part that varies.
 */
import type { RowImage, TableChange } from "../../model/tables.ts";
import { looksRandom } from "../../secrets/names.ts";
import { REDACTED } from "../../secrets/redact-data.ts";
import { groupBy } from "../../support/group.ts";
import { asUtf8 } from "./connection.ts";
import { type Entry, type KeyId, partsOf } from "./entries.ts";
import type { KeyDifference } from "./keyspace.ts";

const SECRET_WORD =
  /sess|token|secret|passw|credential|verif|[cx]srf|jwt|api.?key|magic|nonce|(?<![a-z])(?:o?auth|sid|t?otp|[2m]fa|pin|codes?|reset|login|invite)(?![a-z])/i;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const PLAIN_PART = /^[a-z]{1,12}(?:[-_][a-z]{1,12})*$/;

export function keyTables(differences: KeyDifference[], at: [from: number, to: number], limit: number): TableChange[] {
  return [...groupBy(differences, ({ id }) => partsOf(id)[0])].map(([database, keys]) => {
    const inserted = keys.filter(({ before }) => !before).length;
    const deleted = keys.filter(({ after }) => !after).length;
    const rows = keys
      .toSorted((left, right) => (left.id < right.id ? -1 : 1))
      .slice(0, limit)
      .map(({ id, before, after }) => ({ before: rowOf(id, before, at[0]), after: rowOf(id, after, at[1]) }));
    const table = database === 0 ? "Redis" : `Redis database ${database}`;
    return { table, inserted, updated: keys.length - inserted - deleted, deleted, rows };
  });
}

function rowOf(id: KeyId, entry: Entry | undefined, at: number): RowImage | null {
  if (!entry) return null;
  const name = asUtf8(partsOf(id)[1]);
  const parts = name.split(/([:/|.])/);
  // An id in the middle of a longer name only finds a thing. One that stands alone may be a session's.
  const isToken = (part: string): boolean => looksRandom(part) && (parts.length === 1 || !UUID.test(part));
  const isSecret = SECRET_WORD.test(name) || parts.some(isToken);
  const isKept = (part: string, index: number): boolean => !isSecret || index % 2 === 1 || PLAIN_PART.test(part);
  return {
    name: parts.map((part, index) => (isKept(part, index) ? part : REDACTED)).join(""),
    type: entry.type,
    content: isSecret ? REDACTED : entry.value,
    expires: entry.expiresAt === undefined ? null : `in ${Math.round((entry.expiresAt - at) / 1000)} s`,
  };
}
