/**
 * Digests check a restore without trusting the journal. Small tables are hashed row by row, up to a budget. Hashing
 * the large ones would cost as much as a dump, so they are counted, and their triggers must never have been off.
 */
import { type Table, unfiltered } from "../journal/tables.ts";
import type { Queryable } from "../journal/transaction.ts";

const HASH_BUDGET_BYTES = 24 * 1024 ** 2;
const TABLES_PER_QUERY = 100;
const UNPOPULATED = "unpopulated";

type Method = "hash" | "count" | typeof UNPOPULATED;

export function isHash(digest: string | undefined): boolean {
  return digest?.includes(":") ?? false;
}

export function isPopulated(digest: string): boolean {
  return digest !== UNPOPULATED;
}

/** By `sqlName`. With `like`, each table is digested in the way that it was then. */
export async function readDigests(
  client: Queryable,
  tables: Table[],
  like?: Record<string, string>,
): Promise<Record<string, string>> {
  const readable = tables.filter(
    (table) => ["r", "m"].includes(table.kind) && table.readable && (table.owned || !table.filtered),
  );
  const queries = (await chooseMethods(client, readable, like)).map(digestQuery);
  const digests: string[] = [];
  await unfiltered(client, readable, async () => {
    for (let start = 0; start < queries.length; start += TABLES_PER_QUERY) {
      const { rows } = await client.query(`select array[${queries.slice(start, start + TABLES_PER_QUERY)}] as digests`);
      digests.push(...rows[0].digests);
    }
  });
  return Object.fromEntries(readable.map((table, place) => [table.sqlName, digests[place] ?? ""]));
}

async function chooseMethods(
  client: Queryable,
  tables: Table[],
  like: Record<string, string> | undefined,
): Promise<[Table, Method][]> {
  const { rows } = await client.query(
    `select relispopulated as populated, sum(bytes) over (order by bytes, turn) <= $2 as small
     from unnest($1::regclass[]) with ordinality as _(oid, turn) join pg_class using (oid), pg_table_size(oid) bytes
     order by turn`,
    [tables.map((table) => table.sqlName), HASH_BUDGET_BYTES],
  );
  return tables.map((table, place) => {
    if (!rows[place].populated) return [table, UNPOPULATED];
    // No trigger vouches for a view or an unwatched table.
    const hash = table.kind === "m" || !table.owned || (like ? isHash(like[table.sqlName]) : rows[place].small);
    return [table, hash ? "hash" : "count"];
  });
}

function digestQuery([table, method]: [Table, Method]): string {
  if (method === UNPOPULATED) return `'${UNPOPULATED}'`;
  const hash = method === "hash" ? ` || ':' || coalesce(sum(hashtextextended((t.*)::text collate "C", 0)), 0)` : "";
  return `(select count(*)::text${hash} from only ${table.sqlName} t)`;
}
