/**
 * A new table gets its triggers at the next checkpoint, so the journal does not say who wrote the rows that it holds by
 * then. They are the run's if transactions of the run's wrote them all, or if the statements that the run was seen to
 * send to that table account for as many rows and transactions as it holds.
 */
import { OWN_ENTRY } from "../journal/changes.ts";
import type { Relation } from "../journal/tables.ts";
import type { Queryable } from "../journal/transaction.ts";

const WRITTEN_TABLE =
  /\b(?:insert\s+into|merge\s+into|update|copy)\s+(?:only\s+)?([^\s(;]+)|\btable\s+(?:if\s+not\s+exists\s+)?([^\s(;]+)\s+as\b/gi;
const MAX_TABLES = 20_000;

interface Tally {
  statements: number;
  newRows: number;
}

/** What the server said of a statement. */
export interface Completion {
  command: string | null;
  rows: number | null;
}

function bareName(name: string): string {
  return name.replaceAll('"', "").replace(/.*\./, "").toLowerCase();
}

export class SeenWrites {
  readonly #byTable = new Map<string, Tally>();

  add(statement: string, completion?: Completion): void {
    const tables = [...statement.matchAll(WRITTEN_TABLE)]
      .map((match) => bareName(match[1] ?? match[2] ?? ""))
      .filter((name) => name !== "set");
    // The server counts only the rows of the outermost statement.
    const counted = tables.length === 1 && !/^\s*with\b/i.test(statement) ? completion?.rows : null;
    if (counted === 0 || this.#byTable.size >= MAX_TABLES) return;
    const added = completion?.command === "UPDATE" && counted ? 0 : (counted ?? Number.POSITIVE_INFINITY);
    for (const table of tables) {
      const { statements = 0, newRows = 0 } = this.#byTable.get(table) ?? {};
      this.#byTable.set(table, { statements: statements + 1, newRows: newRows + added });
    }
  }

  clear(): void {
    this.#byTable.clear();
  }

  /** The client must hold a lock that keeps writers out of the table. */
  async accountFor(client: Queryable, { name, sqlName }: Relation): Promise<boolean> {
    const { rows } = await client.query(
      `select count(*)::int as transactions, coalesce(sum(copies), 0)::int as rows, bool_and(version in (
         select xmin::text from pg_type where typrelid = $1::regclass
         union select xid::xid::text from gauntlet.entries where ${OWN_ENTRY})) is not false as "areKnown"
       from (select xmin::text as version, count(*) as copies from only ${sqlName} group by 1) found`,
      [sqlName],
    );
    const [found] = rows;
    // A partition is written under its own name or its root's.
    const seen = [...new Set([name, sqlName].map(bareName))].flatMap((table) => this.#byTable.get(table) ?? []);
    const total = (what: keyof Tally): number => seen.reduce((sum, tally) => sum + tally[what], 0);
    return found.areKnown || (found.transactions <= total("statements") && found.rows <= total("newRows"));
  }
}
