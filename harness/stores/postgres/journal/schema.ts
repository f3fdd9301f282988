/** The app's schema as a set of named objects, so that two moments can be compared and one turned into the other. */
import { sqlFile } from "./sql-file.ts";
import type { Queryable } from "./transaction.ts";

export interface SchemaObject {
  /** With `name`, it reads as words: `index public.orders_by_day`. */
  kind: string;
  name: string;
  /** The table or sequence that it is a part of. */
  owner: string | null;
  /** For tables and columns: what stays the same through a rename. */
  identity: string | null;
  definition: string;
  /** Null where Gauntlet has no statement for it. */
  make: string | null;
  remove: string | null;
}

export interface SchemaDifference {
  added: SchemaObject[];
  removed: SchemaObject[];
  /** As they are afterwards. */
  changed: SchemaObject[];
}

export async function readSchema(client: Queryable): Promise<SchemaObject[]> {
  return (await client.query<SchemaObject>(sqlFile("schema"))).rows;
}

export async function readCatalogStamp(client: Queryable): Promise<string> {
  const { rows } = await client.query("select gauntlet.catalog_stamp() as stamp");
  return rows[0].stamp;
}

function label(object: SchemaObject): string {
  return `${object.kind} ${object.name}`;
}

export function compareSchemas(from: SchemaObject[], to: SchemaObject[]): SchemaDifference {
  if (from === to) return { added: [], removed: [], changed: [] };
  const before = new Map(from.map((object) => [label(object), object.definition]));
  const after = new Set(to.map(label));
  return {
    added: to.filter((object) => !before.has(label(object))),
    removed: from.filter((object) => !after.has(label(object))),
    changed: to.filter((object) => (before.get(label(object)) ?? object.definition) !== object.definition),
  };
}

/** Leaves out the parts of things that are in the list themselves. */
export function wholes(objects: SchemaObject[]): SchemaObject[] {
  const namesOf = (chosen: SchemaObject[]): Set<string> => new Set(chosen.map(({ name }) => name));
  const owners = namesOf(objects.filter(({ owner }) => owner === null));
  const columns = namesOf(objects.filter(({ kind }) => kind === "column"));
  return objects.filter(({ kind, name, owner }) => {
    const partOfColumn = kind !== "column" && columns.has(name);
    return owner === null || !(owners.has(owner) || partOfColumn);
  });
}

export interface SchemaChange {
  /** The table that it concerns, or else the object itself. */
  subject: string;
  words: string;
}

export function describeSchemaChanges(from: SchemaObject[], to: SchemaObject[]): SchemaChange[] {
  const { added, removed, changed } = compareSchemas(from, to);
  const describe = (verb: string, objects: SchemaObject[]): SchemaChange[] =>
    objects.map((object) => ({
      subject: withoutPublic(object.owner ?? object.name),
      words: `${verb} ${withoutPublic(label(object))}`,
    }));
  return [
    ...describe("created", wholes(added)),
    ...describe("dropped", wholes(removed)),
    ...describe("changed", changed),
  ];
}

export function withoutPublic(text: string): string {
  return text.replace(/(^| )public\./g, "$1");
}
