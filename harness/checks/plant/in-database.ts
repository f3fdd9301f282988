/**
 * Plants faults in the stored rows, so that the check's SQL is tested along with its functions. Each fault lives
 * between a savepoint and the rollback to it, on the connection that runs the check. Nothing is ever committed.
 */
import pg from "pg";
import type { TableShape } from "../../model/tables.ts";
import type { Invariant, Shadow } from "../../project/check.ts";
import type { CheckEnvironment, CheckOutcome, Planting } from "../outcome.ts";
import { fetchRows, sourcesOn } from "../read/source.ts";
import { lockedTables, type ReadTable, sourcesOf } from "../read/tables-read.ts";
import { columnsNamedBy, columnsOf, loosen, rowAddresses } from "./catalog.ts";
import { hugeFor } from "./faults.ts";
import { type Group, type Plot, planGroups, type Seed } from "./plan.ts";
import { judge, observe, type PlantedFault, sumUp } from "./planted-fault.ts";

const MAX_TABLE_ROWS = 10_000;
const MAX_PLANTING_MS = 20_000;

/** Giving up on a lock sooner than Postgres looks for deadlocks makes Gauntlet the one that yields, not the app. */
const LIMITS = "set local lock_timeout = '300ms'; set local statement_timeout = '5s'; set local jit = off";

/** Gives nothing when the database is not the place for it. Throws when the database refuses to be prepared. */
export async function plantInDatabase(
  check: Shadow | Invariant,
  client: pg.PoolClient,
  environment: CheckEnvironment,
  shapes: TableShape[],
): Promise<Planting | undefined> {
  const open = sourcesOn(client, environment);
  const run = (): Promise<CheckOutcome> => judge(check, open, environment.signal);

  await client.query(`${LIMITS}; savepoint unread; set local transaction_read_only = on`);
  for (const [option, rows] of sourcesOf(check)) await fetchRows(open(option, rows), 1);
  const tables = await lockedTables(client);
  await client.query("rollback to unread");
  const plots = await preparePlots(check, client, tables, shapes);
  if (!plots) return undefined;

  await client.query("savepoint unplanted; set local transaction_read_only = on");
  const baseline = await run();
  if (baseline.verdict !== "held") return undefined;
  const planter = new Planter(client, () => observe(baseline, run));
  const groups = plots.flatMap((plot) => planGroups(plot, hugeFor(check.kind)));
  for (const group of groups.toSorted((a, b) => Number(a.lastResort) - Number(b.lastResort))) {
    if (!group.lastResort || !planter.trials.some((trial) => trial.caught)) await planter.plantGroup(group);
  }

  const reads = tables.map(({ name }) => name);
  const planting = sumUp(planter.trials, baseline, reads);
  // "It caught nothing" is only said of a check that was really put to the test.
  const wasTested = planting.caught > 0 || (planting.planted > 0 && planter.isComplete);
  return wasTested ? planting : undefined;
}

async function preparePlots(
  check: Shadow | Invariant,
  client: pg.PoolClient,
  tables: ReadTable[],
  shapes: TableShape[],
): Promise<Plot[] | undefined> {
  const found: { table: ReadTable; shape: TableShape; addresses: string[] }[] = [];
  for (const table of tables) {
    const shape = shapes.find(({ name }) => name === table.name);
    if (!shape) return undefined;
    const addresses = await rowAddresses(client, shape.sqlName, MAX_TABLE_ROWS + 1);
    if (addresses.length > MAX_TABLE_ROWS) return undefined;
    if (addresses.length > 0) found.push({ table, shape, addresses });
  }
  if (found.length === 0) return undefined;

  await loosen(client, tables);
  const queries = sourcesOf(check).map(([, rows]) => String(rows));
  const named = await columnsNamedBy(client, queries);
  const plots: Plot[] = [];
  for (const { table, shape, addresses } of found) {
    const columns = await columnsOf(client, table);
    const namedHere = named.filter(({ tableId }) => table.memberIds.includes(tableId));
    // A table that is read inside a function, or as whole rows, has no column named.
    const read = new Set((namedHere.length > 0 ? namedHere : columns).map(({ name }) => name));
    plots.push({ shape, columns, read, addresses });
  }
  return plots;
}

class Planter {
  readonly trials: PlantedFault[] = [];
  /** False once the database has refused a changed value, or time has run out. */
  isComplete = true;
  private readonly deadline = performance.now() + MAX_PLANTING_MS;
  private readonly client: pg.PoolClient;
  private readonly runCheck: () => ReturnType<typeof observe>;

  constructor(client: pg.PoolClient, runCheck: () => ReturnType<typeof observe>) {
    this.client = client;
    this.runCheck = runCheck;
  }

  /** Only the last round that planted anything counts, so no fault is counted twice. */
  async plantGroup({ column, rounds }: Group): Promise<void> {
    let counted: PlantedFault[] = [];
    for (const seeds of rounds) {
      const trials: PlantedFault[] = [];
      for (const seed of seeds) {
        if (await this.plant(seed)) trials.push({ column, fault: seed.fault, ...(await this.runCheck()) });
      }
      if (trials.length > 0) counted = trials;
      if (trials.some(({ caught, fault }) => caught && !fault?.isNull)) break;
    }
    this.trials.push(...counted);
  }

  /** Takes back the fault before it. Says whether any row changed. */
  private async plant({ sql, fault }: Seed): Promise<boolean> {
    if (performance.now() > this.deadline) {
      this.isComplete = false;
      return false;
    }
    try {
      const results = await this.client.query(`rollback to unplanted; ${sql}; set local transaction_read_only = on`);
      return Boolean((results as unknown as pg.QueryResult[]).at(-2)?.rowCount);
    } catch (error) {
      if (!(error instanceof pg.DatabaseError)) throw error;
      if (fault) this.isComplete = false;
      return false;
    }
  }
}
