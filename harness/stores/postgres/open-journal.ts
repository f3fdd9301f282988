/** Installs the journal, and puts its parts together. */
import type pg from "pg";
import type { Target } from "../../project/target.ts";
import { RigFault } from "../../support/errors.ts";
import { type EntryFilter, measureClockOffsetMs, readChanges, readCommits, readPosition } from "./journal/changes.ts";
import type { Journal, Position } from "./journal/journal.ts";
import { describeSchemaChanges } from "./journal/schema.ts";
import { checkOwnership, checkSettings, listLimits, listShapes } from "./journal/shapes.ts";
import { type Baseline, createStore, readRun, readSequences, type Settings, saveBaseline } from "./journal/store.ts";
import { readTables } from "./journal/tables.ts";
import { sqlState, transaction } from "./journal/transaction.ts";
import { Watcher } from "./journal/watcher.ts";
import { Ownership } from "./ownership/ownership.ts";
import { readDigests } from "./restore/digests.ts";
import { removeJournal } from "./restore/remove.ts";
import { restoreRun } from "./restore/restore.ts";
import { openRewindLine } from "./restore/rewind-line.ts";
import { Timeline } from "./restore/timeline.ts";
import { closePool } from "./server/db.ts";

export interface JournalOptions {
  pool: pg.Pool;
  url: string;
  target: Target;
}

const INSUFFICIENT_PRIVILEGE = "42501";

/** The moment at which this returns is the one that `restore()` goes back to. */
export async function openJournal({ pool, url, target }: JournalOptions): Promise<Journal> {
  const settings = await resolveSettings(pool, target);
  const watcher = new Watcher(pool, settings);
  await install(watcher);
  try {
    await watcher.catchUp({ first: true });
    return await assemble(watcher, await takeBaseline(watcher), url);
  } catch (error) {
    // If this fails too, the next run finds the half-installed journal and removes it.
    await removeJournal(pool, watcher.shared).catch(() => undefined);
    throw error;
  }
}

async function resolveSettings(pool: pg.Pool, { isolation, database, secretColumns }: Target): Promise<Settings> {
  const { rows } = await pool.query("show application_name");
  const name: string = rows[0].application_name;
  return {
    isolation,
    actors: [database.actors ?? []].flat(),
    counters: database.counters ?? [],
    links: database.links ?? {},
    parts: database.parts ?? [],
    secretColumns,
    // Any other name came from the URL or the environment, which the app may share.
    poolName: name.startsWith("gauntlet") ? name : "",
  };
}

async function install({ pool, settings, shared }: Watcher): Promise<void> {
  try {
    await transaction(pool, { purpose: "install its journal", shared }, async (client) => {
      if (await readRun(client)) {
        throw new RigFault({
          seen: "The database still holds the journal of an earlier run.",
          fix: "Run `gauntlet restore` on this target.",
        });
      }
      const tables = await readTables(client);
      checkOwnership(tables);
      checkSettings(tables, settings);
      await createStore(client, settings);
    });
  } catch (cause) {
    if (sqlState(cause) !== INSUFFICIENT_PRIVILEGE) throw cause;
    const seen = "Gauntlet's role may not create a schema in this database.";
    const fix = "Connect as the database's owner, or run GRANT CREATE ON DATABASE for this role.";
    throw new RigFault({ seen, why: "The journal that undoes a run lives in a schema of its own.", fix }, { cause });
  }
}

function takeBaseline({ pool, shared, layout, tables }: Watcher): Promise<Baseline> {
  return transaction(pool, { purpose: "take its snapshot", shared, repeatableRead: true }, async (client) => {
    const { snapshot } = await readPosition(client);
    const sequences = shared ? {} : await readSequences(client);
    const digests = shared ? {} : await readDigests(client, tables);
    const baseline = { snapshot, layout, sequences, digests };
    await saveBaseline(client, baseline);
    return baseline;
  });
}

async function assemble(watcher: Watcher, baseline: Baseline, url: string): Promise<Journal> {
  const { pool, settings } = watcher;
  const line = await openRewindLine(watcher, url);
  const timeline = new Timeline(watcher, baseline, line);
  const clockOffsetMs = await measureClockOffsetMs(pool);
  const ownership = watcher.shared ? new Ownership(watcher, baseline.snapshot) : null;
  const ownEntriesSince = async (from: Position): Promise<EntryFilter> => ownership?.entriesSince(from) ?? null;
  return {
    tables: () => listShapes(watcher.tables, settings.links),
    limits: listLimits(watcher.tables),
    adopt: async (actors) => ownership?.adopt(actors),
    noteRequest: async (note) => ownership?.evidence.requests.open(pool, note) ?? (async () => {}),
    position: () => readPosition(pool),
    checkpoint: () => timeline.checkpoint(),
    changes: async (query) => {
      const changes = await readChanges(pool, watcher.relations, query, await ownEntriesSince(query.from));
      return ownership?.hideOthersText(changes) ?? changes;
    },
    commits: async (from, to) => readCommits(pool, { from, to }, await ownEntriesSince(from), clockOffsetMs),
    schemaChanges: (from, to) =>
      describeSchemaChanges(timeline.objectsAt(from), timeline.objectsAt(to)).map((change) => change.words),
    rewind: (to) => timeline.rewind(to),
    restore: async () => {
      if (line) await closePool(line);
      await ownership?.evidence.requests.stored();
      return (await restoreRun(pool)) ?? { status: "exact", left: [] };
    },
  };
}
