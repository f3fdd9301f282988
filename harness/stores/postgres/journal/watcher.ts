/**
 * Keeps the journal in step with the catalog: new tables get triggers, and a table that was dropped or whose
 * columns changed hands its rows from one relation to the next, so that the journal still adds up.
 */
import { isDeepStrictEqual } from "node:util";
import type pg from "pg";
import { readCatalogStamp, readSchema } from "./schema.ts";
import { type Layout, readRelations, type Settings, saveRelation } from "./store.ts";
import { isWatchable, type Relation, readTables, type Table, unfiltered } from "./tables.ts";
import { type Queryable, sqlState, transaction } from "./transaction.ts";
import { attachTriggers, outwaitVacuum } from "./triggers.ts";

const UNDEFINED_TABLE = "42P01";
const UNKNOWN_WRITER = JSON.stringify(["", null, ""]);

export class Watcher {
  readonly pool: pg.Pool;
  readonly settings: Settings;
  readonly shared: boolean;
  /** Every relation that the run has known, by id. */
  relations: Map<number, Relation> = new Map();
  /** Every table, watched or not. */
  tables: Table[] = [];
  /** The same object for as long as the catalog stays the same. */
  layout: Layout = { objects: [], relations: [] };
  /** The catalog's stamp when it was last read. */
  stamp = "";
  /** Asked of a table that is new, as it gets its triggers. Otherwise its rows are put down to an unknown writer. */
  holdsOnlyRunsRows: (client: Queryable, table: Relation) => Promise<boolean> = async () => true;

  constructor(pool: pg.Pool, settings: Settings) {
    this.pool = pool;
    this.settings = settings;
    this.shared = settings.isolation === "shared";
  }

  /**
   * With `first`, the tables' rows are the baseline. Otherwise the rows of a new table are copied
   * into the journal, unless `copyRows` is off because nothing will be rewound whole.
   */
  async catchUp({
    first = false,
    copyRows = !this.shared,
  }: {
    first?: boolean;
    copyRows?: boolean;
  } = {}): Promise<void> {
    const steps = await this.#findSteps(first, copyRows);
    for (const step of steps) await step();
    if (steps.length > 0) await this.#readCatalog();
  }

  /** Reads the catalog, and says whether the journal already watches every table as it is. It writes nothing. */
  async isCaughtUp(): Promise<boolean> {
    return (await this.#findSteps(false, false)).length === 0;
  }

  async #findSteps(first: boolean, copyRows: boolean): Promise<(() => Promise<void>)[]> {
    await this.#readCatalog();
    const live = [...this.relations.values()].filter((relation) => relation.state === "live");
    const unseen = new Map(this.tables.filter(isWatchable).map((table) => [table.oid, table]));
    const steps: (() => Promise<void>)[] = [];

    for (const relation of live) {
      const table = unseen.get(relation.oid);
      unseen.delete(relation.oid);
      if (!table) steps.push(() => this.#write(relation, (client) => this.#retire(client, relation, null, copyRows)));
      else if (!isDeepStrictEqual({ ...relation, ...table }, relation))
        steps.push(() => this.#follow(relation, table, copyRows));
    }
    for (const table of unseen.values()) steps.push(() => this.#watch(table, first, copyRows));
    return steps;
  }

  async #readCatalog(): Promise<void> {
    const options = { purpose: "read the catalog", shared: this.shared, repeatableRead: true };
    await transaction(this.pool, options, async (client) => {
      this.stamp = await readCatalogStamp(client);
      this.tables = await readTables(client);
      const relations = await readRelations(client);
      this.relations = new Map(relations.map((relation) => [relation.id, relation]));
      const layout = {
        objects: await readSchema(client),
        relations: relations.filter(({ state }) => state === "live"),
      };
      if (!isDeepStrictEqual(layout, this.layout)) this.layout = layout;
    });
  }

  /** One table to a transaction: holding one lock while waiting for another could deadlock somebody else. */
  async #write(table: Table, work: (client: Queryable) => Promise<unknown>): Promise<void> {
    try {
      await transaction(this.pool, { purpose: `watch ${table.name}`, shared: this.shared }, work);
    } catch (error) {
      // It was dropped after the catalog was read.
      if (sqlState(error) !== UNDEFINED_TABLE) throw error;
    }
  }

  #watch(table: Table, first: boolean, copyRows: boolean): Promise<void> {
    return this.#write(table, async (client) => {
      const relation = await this.#begin(client, table, { born: !first, blind: false });
      if (first || !copyRows) return;
      const isRuns = await unfiltered(client, [relation], () => this.holdsOnlyRunsRows(client, relation));
      await recordRows(client, relation, isRuns ? "found" : "app");
    });
  }

  #follow(relation: Relation, table: Table, copyRows: boolean): Promise<void> {
    const blind = relation.blind || table.seal !== relation.seal;
    return this.#write(table, async (client) => {
      if (table.columns.length === relation.columns.length && keepsColumns(relation, table)) {
        const followed = { ...relation, ...table, blind };
        if (table.seal === relation.seal && table.inHierarchy === relation.inHierarchy) {
          await saveRelation(client, followed);
        } else {
          await attachTriggers(client, followed, this.settings.poolName);
        }
        return;
      }
      const next = await this.#begin(client, table, { born: true, blind });
      await this.#retire(client, relation, next, copyRows);
      if (copyRows) await recordRows(client, next, "reshaped");
    });
  }

  async #begin(client: Queryable, table: Table, origin: Pick<Relation, "born" | "blind">): Promise<Relation> {
    await outwaitVacuum(client, table.sqlName);
    const { rows } = await client.query("select coalesce(max(id), 0) + 1 as id from gauntlet.relations");
    return attachTriggers(client, { ...table, ...origin, id: rows[0].id, state: "live" }, this.settings.poolName);
  }

  /** Records that all of the relation's rows are gone, where it can still be known what they were. */
  async #retire(client: Queryable, relation: Relation, next: Relation | null, copyRows: boolean): Promise<void> {
    const widened = next !== null && keepsColumns(relation, next);
    if (copyRows && widened) await recordNarrowRowsGone(client, relation, next);
    else if (copyRows && relation.born) await cancelAllEntries(client, relation);
    await saveRelation(client, { ...relation, state: widened || relation.born ? "retired" : "lost" });
  }
}

/** Whether the relation's columns are still the table's first ones, under whatever names. */
export function keepsColumns(relation: Table, table: Table): boolean {
  return relation.columns.every((column, place) => {
    const now = table.columns[place];
    return now?.number === column.number && now.declaredType === column.declaredType;
  });
}

async function recordRows(client: Queryable, relation: Relation, source: "found" | "reshaped" | "app"): Promise<void> {
  await unfiltered(client, [relation], () =>
    client.query(
      `insert into gauntlet.entries (relation, source, writer, after)
       select $1, $2, $3, (t.*)::text from only ${relation.sqlName} t`,
      [relation.id, source, source === "app" ? UNKNOWN_WRITER : null],
    ),
  );
}

async function recordNarrowRowsGone(client: Queryable, relation: Relation, widened: Relation): Promise<void> {
  const values = [relation.id, relation.columns.length];
  await client.query(
    `update gauntlet.entries set before = gauntlet.narrow(before, $2), after = gauntlet.narrow(after, $2)
     where relation = $1`,
    values,
  );
  await unfiltered(client, [widened], () =>
    client.query(
      `insert into gauntlet.entries (relation, source, before)
       select $1, 'reshaped', gauntlet.narrow((t.*)::text, $2) from only ${widened.sqlName} t`,
      values,
    ),
  );
}

async function cancelAllEntries(client: Queryable, relation: Relation): Promise<void> {
  await client.query(
    `insert into gauntlet.entries (relation, source, before, after)
     select $1, 'reshaped', case when copies > 0 then image end, case when copies < 0 then image end
     from (
       select image, copies from gauntlet.images where relation = $1
       union all
       select image, copies from gauntlet.segments, gauntlet.run where relation = $1 and checkpoint = any (path)
     ) held, generate_series(1, abs(copies))`,
    [relation.id],
  );
}
