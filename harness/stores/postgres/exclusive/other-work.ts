/**
 * What an exclusive database holds that is not the run's: another writer's rows, a change to the schema that the run
 * did not make, or whatever was written after the run had ended. While there is any, nothing may be rewound whole.
 */
import type { Leftover } from "../../../model/result.ts";
import { RigFault } from "../../../support/errors.ts";
import { groupBy } from "../../../support/group.ts";
import { oneLine } from "../../../support/text/escape.ts";
import { OWN_ENTRY } from "../journal/changes.ts";
import { describeSchemaChanges, type SchemaChange, type SchemaObject } from "../journal/schema.ts";
import type { Queryable } from "../journal/transaction.ts";
import { parseWriter, type Writer } from "./app-writers.ts";
import { readOwnChanges, withoutChanges } from "./schema-changes.ts";

const NAMED_IN_A_FAULT = 5;

export interface OtherWork {
  writes: { table: string; writer: Writer }[];
  schemaChanges: SchemaChange[];
  /** The database was written to while the run did not hold its lock. */
  unrecorded: boolean;
}

export async function readOtherWork(
  client: Queryable,
  baseline: SchemaObject[],
  present: SchemaObject[],
): Promise<OtherWork> {
  const { rows } = await client.query(
    `select pg_sequence_last_value('gauntlet.ended') is not null as unrecorded, array(
       select array[name, writer] from (select distinct relation, writer from gauntlet.entries where not ${OWN_ENTRY}) written
       join gauntlet.relations on id = relation group by name, writer order by name, writer) as writes`,
  );
  const own = await readOwnChanges(client, baseline, present);
  return {
    writes: rows[0].writes.map(([table, writer]: [string, string]) => ({ table, writer: parseWriter(writer) })),
    schemaChanges: describeSchemaChanges(baseline, withoutChanges(present, baseline, own)),
    unrecorded: rows[0].unrecorded,
  };
}

export async function refuseOtherWork(
  client: Queryable,
  baseline: SchemaObject[],
  present: SchemaObject[],
): Promise<void> {
  const work = await readOtherWork(client, baseline, present);
  if (work.writes.length > 0 || work.schemaChanges.length > 0 || work.unrecorded) throw new OtherWriter(work);
}

export class OtherWriter extends RigFault {
  readonly work: OtherWork;

  constructor(work: OtherWork) {
    const byWriter = groupBy(work.writes, ({ writer }) => describeWriter(writer));
    const deeds = [
      ...[...byWriter].map(([writer, writes]) => {
        const tables = writes.slice(0, NAMED_IN_A_FAULT).map(({ table }) => table);
        return `${writer} wrote to ${tables.join(", ")}`;
      }),
      ...work.schemaChanges.map(({ words }) => `somebody ${words}`),
      ...(work.unrecorded ? ["somebody wrote while Gauntlet had lost its lock"] : []),
    ];
    super({
      seen: oneLine(`Another writer is using this exclusive database: ${deeds.slice(0, NAMED_IN_A_FAULT).join("; ")}.`),
      why: "A rewind would undo that work, so the trials stop and the work is kept.",
      fix: `Sweep when nobody else writes, or remove database.exclusive. If that is a part of the app, add \`${writersLine(work.writes[0]?.writer)}\` under database.`,
    });
    this.work = work;
  }
}

export function listOtherWork({ writes, schemaChanges }: OtherWork): Leftover[] {
  return [
    ...writes.map(({ table, writer }) => ({
      table,
      key: "",
      reason: `Kept the rows that ${describeWriter(writer)} wrote. If that is a part of the app, add \`${writersLine(writer)}\`.`,
    })),
    ...schemaChanges.map(({ subject, words }) => ({
      table: subject,
      key: "",
      reason: `Somebody ${words}. Nothing shows that it was the run, so it is kept.`,
    })),
  ];
}

function writersLine(writer: Writer | undefined): string {
  return `writers: [${JSON.stringify(writer?.program || writer?.role || "*")}]`;
}

function describeWriter({ role, address, program }: Writer): string {
  if (role === "") return "a connection that may not have been the run's";
  return `the role "${role}" (${program || "an unnamed program"}, from ${address ?? "a local socket"})`;
}
