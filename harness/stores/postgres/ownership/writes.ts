/** Reads entries as whole transactions, each with the net change that it made to each row. */
import type { RowImage } from "../../../model/tables.ts";
import { append } from "../../../support/group.ts";
import { BETWEEN } from "../journal/changes.ts";
import { nameFields, parseImage } from "../journal/row-image.ts";
import type { Relation } from "../journal/tables.ts";
import type { Queryable } from "../journal/transaction.ts";

export interface Write {
  relation: Relation;
  table: string;
  before: RowImage | null;
  after: RowImage | null;
  /** The addresses of the entries that it sums up. */
  entries: string[];
}

export interface Origin {
  xid: bigint;
  /** When it last wrote, on the server's clock. */
  atMs: number;
  /** Hashes of its statements, each up to its first literal. */
  statements: number[];
  /** The trace ids in its statements' comments. */
  traces: string[];
  /** It came from Gauntlet's own pool. */
  byRun: boolean;
}

export interface Transaction {
  origin: Origin;
  writes: Write[];
}

interface Entry {
  address: string;
  xid: string;
  atMs: number;
  trace: string | null;
  statement: number | null;
  source: string;
  relation: number;
  before: string | null;
  after: string | null;
}

const PAGE_ROWS = 5_000;

/**
 * Ordered by their last writes. One transaction can build on another only once that has committed, so in this order
 * every row's history is in sequence. The client must be in a transaction.
 */
export async function* readTransactions(
  client: Queryable,
  relations: Map<number, Relation>,
  range: [from: string, to: string],
  leftOut: string[],
): AsyncGenerator<Transaction> {
  const trace = (await recordsTraces(client)) ? "trace" : "null as trace";
  await client.query(
    `declare unread no scroll cursor for
     select ctid::text as address, xid::text, ${trace}, statement, source, relation, before, after,
       (extract(epoch from max(at) over (partition by xid)) * 1000)::float8 as "atMs"
     from gauntlet.entries where ${BETWEEN} and entries.xid <> all ($3::xid8[]) order by "atMs", entries.xid, at, ctid`,
    [...range, leftOut],
  );
  let entries: Entry[] = [];
  for (let more = true; more; ) {
    const { rows } = await client.query<Entry>(`fetch ${PAGE_ROWS} from unread`);
    more = rows.length === PAGE_ROWS;
    for (const entry of rows) {
      if (entries[0] && entries[0].xid !== entry.xid) {
        yield summarise(entries[0], entries, relations);
        entries = [];
      }
      entries.push(entry);
    }
  }
  if (entries[0]) yield summarise(entries[0], entries, relations);
  await client.query("close unread");
}

/** A journal that release 0.1.0 left behind has no such column. */
async function recordsTraces(client: Queryable): Promise<boolean> {
  const text = "select from pg_attribute where attrelid = 'gauntlet.entries'::regclass and attname = 'trace'";
  return (await client.query(text)).rows.length > 0;
}

function summarise(first: Entry, entries: Entry[], relations: Map<number, Relation>): Transaction {
  const byRelation = new Map<number, Entry[]>();
  for (const entry of entries) append(byRelation, entry.relation, entry);
  const writes = [...byRelation].flatMap(([id, own]) => {
    const relation = relations.get(id);
    return relation ? joinReplacements(chain(own).flatMap((link) => toWrite(relation, link) ?? [])) : [];
  });
  const statements = [...new Set(entries.flatMap((entry) => entry.statement ?? []))];
  const traces = [...new Set(entries.flatMap((entry) => entry.trace ?? []))];
  const origin = { xid: BigInt(first.xid), atMs: first.atMs, statements, traces, byRun: first.source === "run" };
  return { origin, writes };
}

interface Chain {
  before: string | null;
  after: string | null;
  entries: string[];
}

/** Joins the entries of one row end to end. A trigger's write is journalled before the write that fired it. */
function chain(entries: Entry[]): Chain[] {
  const chains = new Set<Chain>();
  const ending = new Map<string | null, Chain[]>();
  const starting = new Map<string | null, Chain[]>();
  const take = (index: Map<string | null, Chain[]>, image: string | null): Chain | undefined => {
    const waiting = image === null ? [] : (index.get(image) ?? []);
    while (waiting.length > 0) {
      const found = waiting.pop();
      if (found && chains.delete(found)) return found;
    }
    return undefined;
  };
  for (const { before, after, address } of entries) {
    const earlier = take(ending, before);
    const later = take(starting, after);
    const addresses = earlier?.entries ?? [];
    for (const next of [address, ...(later?.entries ?? [])]) addresses.push(next);
    const joined = {
      before: earlier ? earlier.before : before,
      after: later ? later.after : after,
      entries: addresses,
    };
    if (joined.before === joined.after) continue;
    chains.add(joined);
    append(starting, joined.before, joined);
    append(ending, joined.after, joined);
  }
  return [...chains];
}

function toWrite(relation: Relation, { before, after, entries }: Chain): Write | null {
  const [was, is] = [before, after].map((image) => (image === null ? null : parseImage(image)));
  // After a column was dropped, nobody can say which field is which.
  if ([was, is].some((fields) => fields && fields.length < relation.columns.length)) return null;
  const named = (fields: typeof was): RowImage | null => (fields ? nameFields(relation, fields) : null);
  return { relation, table: relation.name, before: named(was), after: named(is), entries };
}

/** A row that was deleted and inserted again under its key was updated. */
function joinReplacements(writes: Write[]): Write[] {
  const deleted = new Map<string, Write>();
  for (const write of writes) if (write.before && !write.after) deleted.set(rowId(write.relation, write.before), write);
  return writes.filter((write) => {
    const replaced = write.after && !write.before ? deleted.get(rowId(write.relation, write.after)) : undefined;
    if (replaced) Object.assign(replaced, { after: write.after, entries: [...replaced.entries, ...write.entries] });
    return !replaced;
  });
}

export function keyColumns(relation: Relation): string[] {
  return (relation.key.length > 0 ? relation.key : relation.columns).map(({ name }) => name);
}

export function rowId(relation: Relation, row: RowImage): string {
  return JSON.stringify([relation.oid, ...keyColumns(relation).map((name) => row[name])]);
}

/** The text that the write puts into the row, column by column. */
export function newTexts(write: Write): string[] {
  return changedColumns(write).flatMap((column) => (isText(write.relation, column) && write.after?.[column]) || []);
}

/** Generated columns only follow the others, so they are left out. */
export function changedColumns({ relation, before, after }: Write): string[] {
  return relation.columns
    .filter(({ name, generated }) => !generated && (before?.[name] ?? null) !== (after?.[name] ?? null))
    .map(({ name }) => name);
}

/** For comparing amounts. What is written back is worked out exactly, elsewhere. */
export function roughDelta({ before, after }: Write, column: string): number {
  return Number(after?.[column] ?? 0) - Number(before?.[column] ?? 0);
}

export function typeOf(relation: Relation, column: string): string {
  return relation.columns.find(({ name }) => name === column)?.type ?? "";
}

export function isTime(relation: Relation, column: string): boolean {
  return /^(timestamp|date|time)\b/.test(typeOf(relation, column));
}

export function isText(relation: Relation, column: string): boolean {
  return /text|char/.test(typeOf(relation, column));
}
