/** What a run keeps in the database beside its entries, so that another process can finish it. */

import type { Isolation, Restore } from "../../../model/result.ts";
import { Refusal, RigFault } from "../../../support/errors.ts";
import { installSql } from "./install-sql.ts";
import type { AnswerNote, RequestNote } from "./journal.ts";
import type { SchemaObject } from "./schema.ts";
import { keyFields, type Relation } from "./tables.ts";
import type { Queryable } from "./transaction.ts";

export const JOURNAL_FORMAT = 2;
/** Past this size the journal stops recording, so that a forgotten one cannot fill the disk. */
export const JOURNAL_LIMIT_BYTES: number = 4 * 1024 ** 3;

const STATEMENT_HASH = "hashtext(substring(left(current_query(), 300) from '^(?:[^0-9'']|[A-Za-z_$][0-9]+)*'))";
/** An sqlcommenter comment is at one end of its statement. */
const TRACE_ID = `substring(left(current_query(), 500) || right(current_query(), 500) from 'traceparent=''00-([0-9a-f]{32})')`;
const CLOCK_MS = "(extract(epoch from clock_timestamp()) * 1000)::float8";

export interface Settings {
  isolation: Isolation;
  actors: string[];
  counters: string[];
  links: Record<string, string>;
  parts?: string[];
  secretColumns?: string[];
  /** The application_name of the run's own connections, or empty if it does not tell them from others. */
  poolName: string;
}

/** By name: the last value, and whether it has been handed out. */
export type Sequences = Record<string, [string, boolean]>;

/** The schema at one moment, and the relations that were live in it. */
export interface Layout {
  objects: SchemaObject[];
  relations: Relation[];
}

export interface Baseline {
  snapshot: string;
  layout: Layout;
  sequences: Sequences;
  /** By `sqlName`. Empty on a shared database. */
  digests: Record<string, string>;
}

export interface StoredRun {
  format: number;
  settings: Settings;
  /** Null until the journal is installed. There is nothing to undo before that. */
  baseline: Baseline | null;
  /** Set once the run is undone, and only the journal itself remains. */
  outcome: Restore | null;
  /** The checkpoints whose segments are in the tables now. */
  path: number[];
}

export async function createStore(client: Queryable, settings: Settings): Promise<void> {
  await installSql(client, "journal");
  await installSql(client, "evidence");
  if (settings.isolation === "shared") {
    await client.query(`alter table gauntlet.entries
      alter statement set default ${STATEMENT_HASH}, alter trace set default ${TRACE_ID}`);
  }
  await client.query("insert into gauntlet.run (format, settings, limit_bytes) values ($1, $2, $3)", [
    JOURNAL_FORMAT,
    settings,
    JOURNAL_LIMIT_BYTES,
  ]);
}

/** On a replicated database the journal's tables are unlogged, and Postgres empties those when it crashes. */
export class JournalEmptied extends RigFault {
  constructor() {
    super({
      seen: "The database server crashed during a run and emptied its journal, so that run's rows stay.",
      fix: "Remove them by hand, or make the database again.",
    });
  }
}

/** Null when the database holds no journal. */
export async function readRun(client: Queryable): Promise<StoredRun | null> {
  const { rows: found } = await client.query(
    "select to_regclass('gauntlet.overflow') is not null as ours from pg_namespace where nspname = 'gauntlet'",
  );
  if (found.length === 0) return null;
  if (!found[0].ours) {
    throw new Refusal({
      seen: 'The database has a schema named "gauntlet" that is not a journal.',
      why: "Gauntlet keeps its journal under that name, and drops the schema afterwards.",
      fix: "Rename that schema.",
    });
  }
  // The lock waits for the last commit of a process that has only just died.
  const { rows } = await client.query("select * from gauntlet.run for share");
  if (rows.length === 0) throw new JournalEmptied();
  if (rows[0].format > JOURNAL_FORMAT) {
    throw new RigFault({
      seen: `The database holds a journal in format ${rows[0].format}, and this Gauntlet reads up to ${JOURNAL_FORMAT}.`,
      fix: "Upgrade gauntlet-harness, then run `gauntlet restore`.",
    });
  }
  return rows[0];
}

export async function readSequences(client: Queryable): Promise<Sequences> {
  const { rows } = await client.query("select gauntlet.sequences()");
  return rows[0].sequences;
}

export async function saveBaseline(client: Queryable, baseline: Baseline): Promise<void> {
  await client.query("delete from gauntlet.entries");
  await client.query("update gauntlet.run set baseline = $1", [baseline]);
}

export async function saveOutcome(client: Queryable, outcome: Restore): Promise<void> {
  await client.query("update gauntlet.run set outcome = $1", [outcome]);
}

export async function saveRelation(client: Queryable, relation: Relation): Promise<void> {
  await client.query(
    `insert into gauntlet.relations values ($1, $2, $3, $4)
     on conflict (id) do update set name = $2, key_fields = $3, record = $4`,
    [relation.id, relation.name, keyFields(relation), relation],
  );
}

export async function readRelations(client: Queryable): Promise<Relation[]> {
  const { rows } = await client.query("select record from gauntlet.relations order by id");
  return rows.map((row) => row.record);
}

export interface Identity {
  /** In lower case. */
  value: string;
  kind: "email" | "name" | "username";
}

export async function saveIdentities(client: Queryable, identities: Identity[]): Promise<void> {
  await client.query(
    `insert into gauntlet.identities select * from json_populate_recordset(null::gauntlet.identities, $1)
     on conflict do nothing`,
    [JSON.stringify(identities)],
  );
}

export async function readIdentities(client: Queryable): Promise<Identity[]> {
  return (await client.query<Identity>("select value, kind from gauntlet.identities")).rows;
}

/** A request's note and its answer's, with a fingerprint for every value. */
export type Carried = Record<"values" | "unique" | "traces", string[]> &
  Pick<RequestNote, "phrases" | "terms" | "subjects" | "noun"> &
  AnswerNote;

/** On the server's clock. */
export interface RequestSpan {
  id: number;
  sentMs: number;
  answeredMs: number;
  /** Its method was one that writes. */
  writes: boolean;
  carried: Carried;
}

export async function saveRequest(
  client: Queryable,
  writes: boolean,
  carried: Carried,
): Promise<{ id: number; sentMs: number }> {
  const text = `insert into gauntlet.requests (writes, carried, sent_ms) values ($1, $2, ${CLOCK_MS})
    returning id, sent_ms as "sentMs"`;
  return (await client.query(text, [writes, carried])).rows[0];
}

/** The answer came by `answeredMs`, and also before this statement. Returns the earlier of the two. */
export async function saveAnswer(client: Queryable, { id, answeredMs, carried }: RequestSpan): Promise<number> {
  const text = `update gauntlet.requests set answered_ms = least($2, ${CLOCK_MS}), carried = $3 where id = $1
    returning answered_ms`;
  return (await client.query(text, [id, answeredMs, carried])).rows[0].answered_ms;
}

export async function readRequests(client: Queryable, unansweredMs: number): Promise<RequestSpan[]> {
  // A journal that release 0.1.0 left behind has no column `carried`.
  const text = `select id, writes, sent_ms as "sentMs", coalesce(answered_ms, sent_ms + $1) as "answeredMs",
    coalesce(to_jsonb(r) -> 'carried', '{"values": [], "unique": [], "traces": []}') as carried from gauntlet.requests r`;
  return (await client.query<RequestSpan>(text, [unansweredMs])).rows;
}

/** Waits until every request that was never answered is `unansweredMs` old. */
export async function outwaitRequests(client: Queryable, unansweredMs: number): Promise<void> {
  await client.query(
    `select pg_sleep(least(max(sent_ms) + $1 - ${CLOCK_MS}, $1) / 1000)
     from gauntlet.requests where answered_ms is null having count(*) > 0`,
    [unansweredMs],
  );
}

/** Whether the journal had stopped recording when somebody wrote. One of format 1 never stops. */
export async function hasEnded(client: Queryable): Promise<boolean> {
  const { rows } = await client.query("select where pg_sequence_last_value(to_regclass('gauntlet.ended')) is not null");
  return rows.length > 0;
}

export async function hasOverflowed(client: Queryable): Promise<boolean> {
  const { rows } = await client.query("select is_called from gauntlet.overflow");
  return rows[0].is_called;
}
