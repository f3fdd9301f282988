/**
 * Whose a change to the schema is. No trigger records that, so a change is the run's only if a statement of the run's
 * named the object, or a transaction of the run's made it. Each change that is proven so is stored by its fingerprint.
 */
import { createHash } from "node:crypto";
import { OWN_ENTRY } from "../journal/changes.ts";
import { compareSchemas, type SchemaDifference, type SchemaObject, wholes } from "../journal/schema.ts";
import type { Queryable } from "../journal/transaction.ts";

export interface ObjectChange {
  how: keyof SchemaDifference;
  object: SchemaObject;
}

export function listObjectChanges(from: SchemaObject[], to: SchemaObject[]): ObjectChange[] {
  const difference = compareSchemas(from, to);
  return (["added", "removed", "changed"] as const).flatMap((how) =>
    difference[how].map((object) => ({ how, object })),
  );
}

export function fingerprintOf({ how, object }: ObjectChange): string {
  return createHash("sha256")
    .update(JSON.stringify([how, object.kind, object.name, object.definition]))
    .digest("base64");
}

/** The changes between two schemas that the run is known to have made. */
export async function readOwnChanges(
  client: Queryable,
  from: SchemaObject[],
  to: SchemaObject[],
): Promise<ObjectChange[]> {
  const changes = listObjectChanges(from, to);
  if (changes.length === 0) return [];
  const { rows } = await client.query("select fingerprint from gauntlet.own_schema_changes");
  const own = new Set(rows.map((row) => row.fingerprint));
  return changes.filter((change) => own.has(fingerprintOf(change)));
}

/** The schema `present` as it would be without these changes to `baseline`. */
export function withoutChanges(
  present: SchemaObject[],
  baseline: SchemaObject[],
  changes: ObjectChange[],
): SchemaObject[] {
  if (changes.length === 0) return present;
  const label = ({ kind, name }: SchemaObject): string => `${kind} ${name}`;
  const touched = new Set(changes.map(({ object }) => label(object)));
  return [
    ...present.filter((object) => !touched.has(label(object))),
    ...baseline.filter((object) => touched.has(label(object))),
  ];
}

/** For each transaction of the run's that made tables, columns or indexes, their names. */
export async function readNamesMadeByRun(client: Queryable): Promise<string[]> {
  const { rows } = await client.query(
    `select string_agg(attrelid::regclass || ' ' || quote_ident(attname), ' ') as names from pg_attribute
     where attrelid >= 16384 and xmin::text in (
       select xid::xid::text from gauntlet.entries where source in ('app', 'run') and ${OWN_ENTRY})
     group by xmin::text`,
  );
  return rows.map((row) => row.names);
}

/** The changes that these statements account for. The parts of a table come and go with it, unnamed. */
export function namedBy(statements: string[], changes: ObjectChange[]): ObjectChange[] {
  const texts = statements.map((statement) => new Set(wordsOf(statement)));
  const whole = new Set(wholes(changes.map(({ object }) => object)));
  const named = new Set([...whole].filter((object) => texts.some((words) => isNamed(object, words))));
  const names = new Set([...named].map(({ name }) => name));
  return changes.filter(({ object }) =>
    whole.has(object) ? named.has(object) : names.has(object.owner ?? "") || names.has(object.name),
  );
}

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];
}

const JOINING_WORDS = new Set(["public", "on", "of", "to"]);

function isNamed({ kind, name, owner }: SchemaObject, words: Set<string>): boolean {
  const lastWord = (qualified: string): string => wordsOf(qualified.replace(/\(.*/s, "")).at(-1) ?? "";
  if (kind === "large object") return [...words].some((word) => word.startsWith("lo_"));
  if (kind === "column") return words.has(lastWord(name)) && words.has(lastWord(owner ?? ""));
  // Postgres names a serial column's sequence after the table and the column.
  if (kind === "sequence" && [...words].some((word) => lastWord(name).startsWith(`${word}_`))) return true;
  if (owner === null) return words.has(lastWord(name));
  return words.has(lastWord(owner)) || wordsOf(name).some((word) => !JOINING_WORDS.has(word) && words.has(word));
}
