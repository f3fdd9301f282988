/** No trigger fires on a materialized view, and only a refresh can write to one. So a refresh is undone by another. */
import type { Table } from "../journal/tables.ts";
import { transaction } from "../journal/transaction.ts";
import type { Watcher } from "../journal/watcher.ts";
import { isPopulated, readDigests } from "./digests.ts";

/** Above this, a view is read again only once its file has been replaced or has grown. */
const ALWAYS_READ_BYTES = 1024 ** 2;

/** Digests, by `sqlName`. */
export type ViewContents = Record<string, string>;

export class Views {
  readonly #watcher: Watcher;
  readonly #known = new Map<string, { file: string; digest: string }>();

  constructor(watcher: Watcher) {
    this.#watcher = watcher;
  }

  /** In the order in which they were made, so a view comes after those that it reads. */
  #list(): Table[] {
    const { tables, shared } = this.#watcher;
    const views = shared ? [] : tables.filter((table) => table.kind === "m" && table.owned);
    return views.sort((a, b) => Number(a.oid) - Number(b.oid));
  }

  async read(): Promise<ViewContents> {
    const views = this.#list();
    if (views.length === 0) return {};
    return transaction(this.#watcher.pool, { purpose: "read materialized views", shared: false }, async (client) => {
      const contents: ViewContents = {};
      for (const view of views) {
        const { rows } = await client.query(
          "select pg_relation_filenode($1::oid) || ':' || bytes as file, bytes < $2 as small from pg_table_size($1::oid) bytes",
          [view.oid, ALWAYS_READ_BYTES],
        );
        const { file, small } = rows[0];
        const known = this.#known.get(view.sqlName);
        const reusable = known && known.file === file && !small;
        const digest = reusable ? known.digest : ((await readDigests(client, [view]))[view.sqlName] ?? "");
        this.#known.set(view.sqlName, { file, digest });
        contents[view.sqlName] = digest;
      }
      return contents;
    });
  }

  async differingFrom(wanted: ViewContents): Promise<Table[]> {
    const present = await this.read();
    return this.#list().filter(({ sqlName }) => sqlName in wanted && present[sqlName] !== wanted[sqlName]);
  }

  /** Refreshes the views that are not as wanted, and returns those that still are not. */
  async refreshTowards(wanted: ViewContents): Promise<Table[]> {
    const differing = await this.differingFrom(wanted);
    if (differing.length === 0) return [];
    for (const { sqlName, name } of differing) {
      const data = isPopulated(wanted[sqlName] ?? "") ? "data" : "no data";
      await transaction(this.#watcher.pool, { purpose: `refresh ${name}`, shared: false }, (client) =>
        client.query(
          `set local search_path = default; set local timezone = default; refresh materialized view ${sqlName} with ${data}`,
        ),
      );
    }
    return this.differingFrom(wanted);
  }
}
