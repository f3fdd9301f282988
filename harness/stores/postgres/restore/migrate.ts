/**
 * Turns the schema into an earlier or a later one. Statements are tried in passes until all have gone through, so
 * Postgres itself works out what depends on what. Nothing is dropped with CASCADE.
 */
import { RigFault } from "../../../support/errors.ts";
import { compareSchemas, describeSchemaChanges, readSchema, type SchemaObject, wholes } from "../journal/schema.ts";
import { type Queryable, tentatively } from "../journal/transaction.ts";

/** What must exist before rows can be put in. The rest is made afterwards, when the rows satisfy it. */
const HOLDS_ROWS = new Set(["schema", "extension", "type", "sequence", "function", "table", "column"]);
/** Kinds whose `make` replaces what is there. */
const REPLACEABLE = new Set(["function", "view", "options of sequence", "owner of", "default of", "comment on"]);
/** Kinds that are never dropped in order to be made again, because what they hold would go with them. */
const IRREPLACEABLE = new Set(["schema", "extension", "table"]);

/** Renames, removes what should not be there, and makes the tables and columns that are missing. */
export async function migrateTables(client: Queryable, wanted: SchemaObject[]): Promise<void> {
  await client.query("set local check_function_bodies = off");
  for (const kind of ["table", "column"]) await runInPasses(client, renames(await readSchema(client), wanted, kind));

  const { removed, changed } = compareSchemas(await readSchema(client), wanted);
  const remade = changed.filter(({ kind }) => !REPLACEABLE.has(kind) && !IRREPLACEABLE.has(kind));
  // Foreign keys go one by one, because two new tables may point at each other.
  const foreignKeys = removed.filter(({ kind }) => kind === "foreign key");
  const doomed = [...new Set([...wholes(removed), ...foreignKeys, ...remade])].reverse();
  // A statement may fail because an earlier one took its object along. What counts is the comparison at the end.
  await runInPasses(
    client,
    doomed.map((object) => object.remove),
  );
  await makeMissing(client, wanted, ({ kind }) => HOLDS_ROWS.has(kind));
}

/** Makes everything else, and throws unless the schema is then the wanted one. */
export async function finishMigration(client: Queryable, wanted: SchemaObject[]): Promise<void> {
  const failure = await makeMissing(client, wanted, () => true);
  const remaining = describeSchemaChanges(wanted, await readSchema(client));
  if (remaining.length === 0) return;
  throw new RigFault({
    seen: `Gauntlet cannot undo this change to the schema: ${remaining.map((change) => change.words).join(", ")}.`,
    why: failure?.message,
    fix: "Run migrations in database.setup, before the journey.",
  });
}

async function makeMissing(
  client: Queryable,
  wanted: SchemaObject[],
  chosen: (object: SchemaObject) => boolean,
): Promise<Error | null> {
  const { added, changed } = compareSchemas(await readSchema(client), wanted);
  const missing = [...added, ...changed.filter(({ kind }) => REPLACEABLE.has(kind))].filter(chosen);
  return runInPasses(
    client,
    missing.map((object) => object.make),
  );
}

function renames(present: SchemaObject[], wanted: SchemaObject[], kind: string): string[] {
  const names = new Map(wanted.filter((object) => object.kind === kind).map((object) => [object.identity, object]));
  return present.flatMap((object) => {
    const target = object.kind === kind ? names.get(object.identity) : undefined;
    if (!target || target.name === object.name) return [];
    const [schema, name] = splitName(object.name);
    const [targetSchema, targetName] = splitName(target.name);
    if (kind === "column") return [`alter table ${object.owner} rename ${name} to ${targetName}`];
    return [
      ...(name === targetName ? [] : [`alter table ${object.name} rename to ${targetName}`]),
      ...(schema === targetSchema ? [] : [`alter table ${schema}.${targetName} set schema ${targetSchema}`]),
    ];
  });
}

/** Splits a quoted, qualified name before its last part. */
function splitName(name: string): [string, string] {
  const parts = name.match(/(?:"[^"]*")+|[^."]+/g) ?? [];
  return [parts.slice(0, -1).join("."), parts.at(-1) ?? ""];
}

/** Returns the error of a statement that never went through, or null. */
async function runInPasses(client: Queryable, statements: (string | null)[]): Promise<Error | null> {
  let pending = statements.filter((statement) => statement !== null);
  for (;;) {
    const failed = new Map<string, Error>();
    for (const statement of pending) {
      const error = await tentatively(client, () => client.query(statement));
      if (error) failed.set(statement, error);
    }
    if (failed.size === 0 || failed.size === pending.length) return [...failed.values()][0] ?? null;
    pending = [...failed.keys()];
  }
}

/** Drops the foreign keys that point at or from these tables. `finishMigration` makes them again. */
export async function dropForeignKeys(client: Queryable, sqlNames: string[]): Promise<void> {
  const { rows } = await client.query(
    `select format('alter table %s drop constraint %I;', conrelid::regclass, conname) as statement from pg_constraint
     where contype = 'f' and conparentid = 0 and array[conrelid, confrelid] && $1::regclass[]::oid[]`,
    [sqlNames],
  );
  await client.query(rows.map((row) => row.statement).join(""));
}
