/**
 * Judging a row takes memory, so a reading holds only so many. A transaction that is too large is left unread, and once
 * the reading is full so is every later one. What an unread transaction wrote stays, and so does all that it touched.
 */
import type { Leftover } from "../../../model/result.ts";
import { RigFault } from "../../../support/errors.ts";
import { count } from "../../../support/text/words.ts";
import { BETWEEN } from "../journal/changes.ts";
import type { Queryable } from "../journal/transaction.ts";
import type { Requests } from "./requests.ts";
import type { Transaction, Write } from "./writes.ts";

export const MAX_ROWS = 50_000;
/** A long row counts as several. */
export const CHARS_PER_ROW = 2_000;

const OVERSIZED = `
  select xid::text, count(*)::int as rows, array_agg(distinct relation) as relations, bool_or(source = 'run') as "byRun",
    (extract(epoch from max(at)) * 1000)::float8 as "atMs"
  from gauntlet.entries where ${BETWEEN} group by entries.xid
  having count(*) + sum(coalesce(octet_length(before), 0) + coalesce(octet_length(after), 0)) / ${CHARS_PER_ROW} > ${MAX_ROWS}`;

export class Capacity {
  /** The tables that unread transactions wrote to. */
  readonly unreadTables: Set<string> = new Set();
  /** The run may have made one of those transactions. */
  isExceeded = false;
  #unreadRows = 0;
  #held = 0;
  #isFull = false;

  /** Notes the transactions between two snapshots that are too large, and returns their ids. */
  async leaveOutOversized(
    client: Queryable,
    range: [from: string, to: string],
    { relations, requests }: { relations: Map<number, { name: string }>; requests: Requests },
  ): Promise<string[]> {
    const { rows: found } = await client.query(OVERSIZED, range);
    for (const { rows, relations: ids, byRun, atMs } of found) {
      for (const id of ids) this.unreadTables.add(relations.get(id)?.name ?? "");
      this.#unreadRows += rows;
      this.isExceeded ||= byRun || requests.at(atMs).length > 0;
    }
    return found.map(({ xid }) => xid);
  }

  admits({ writes }: Transaction): boolean {
    this.#isFull ||= this.#held > MAX_ROWS;
    if (!this.#isFull) return true;
    for (const { table } of writes) this.unreadTables.add(table);
    this.#unreadRows += writes.length;
    this.isExceeded = true;
    return false;
  }

  hold(writes: Iterable<Write>): void {
    for (const { before, after } of writes) {
      const values = [...Object.values(before ?? {}), ...Object.values(after ?? {})];
      this.#held += 1 + values.reduce((chars, value) => chars + (value?.length ?? 0), 0) / CHARS_PER_ROW;
    }
  }

  refuseIfExceeded(): void {
    if (!this.isExceeded) return;
    throw new RigFault({
      seen: `${this.#describe()} in ${[...this.unreadTables].join(", ")}.`,
      why: `On a shared database each row must be proven to be the run's, and Gauntlet can hold ${count(MAX_ROWS, "row")} for that.`,
      fix: "Run this journey on a throwaway or an exclusive database, or have it write less.",
    });
  }

  leftovers(): Leftover[] {
    const reason = `${this.#describe()}, here or in other tables. They stay, whoever made them.`;
    return [...this.unreadTables].map((table) => ({ table, key: "", reason }));
  }

  #describe(): string {
    return `The run saw more writes than it can judge, and left ${this.#unreadRows.toLocaleString("en-US")} unread`;
  }
}
