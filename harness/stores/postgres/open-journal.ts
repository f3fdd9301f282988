/** Installs the journal, and puts its parts together. */
import pg from "pg";
import type { Target } from "../../project/target.ts";
import { RigFault } from "../../support/errors.ts";
import { ExclusiveRun } from "./exclusive/exclusive-run.ts";
import { Witness } from "./exclusive/witness.ts";
import { type EntryFilter, measureClockOffsetMs, readChanges, readCommits, readPosition } from "./journal/changes.ts";
import { installSql } from "./journal/install-sql.ts";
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
  /** For an exclusive database: what the SQL proxy sees, and the advisory lock that is held for as long as the run lives. */
  witness?: Witness;
  lockKey?: bigint;
}

type Options = JournalOptions & { witness: Witness };

const INSUFFICIENT_PRIVILEGE = "42501";

/** The moment at which this returns is the one that `restore()` goes back to. */
export async function openJournal(given: JournalOptions): Promise<Journal> {
  const options = { ...given, witness: given.witness ?? new Witness() };
  const { pool, target } = options;
  const settings = await resolveSettings(pool, target);
  const watcher = new Watcher(pool, settings);
  await install(watcher, options);
  try {
    await watcher.catchUp({ first: true });
    return await assemble(watcher, await takeBaseline(watcher), options);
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

async function install({ pool, settings, shared }: Watcher, { witness, lockKey }: Options): Promise<void> {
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
      if (settings.isolation === "throwaway") return;
      const literals = { stamp: pg.escapeLiteral(witness.stamp), lock: String(lockKey ?? null) };
      await installSql(client, settings.isolation, literals);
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

async function assemble(
  watcher: Watcher,
  baseline: Baseline,
  { url, target, witness, lockKey }: Options,
): Promise<Journal> {
  const { pool, settings } = watcher;
  const line = await openRewindLine(watcher, url);
  const clockOffsetMs = await measureClockOffsetMs(pool);
  const listed = target.database.writers ?? [];
  const exclusive =
    settings.isolation === "exclusive" ? new ExclusiveRun(watcher, { pool, witness, listed, clockOffsetMs }) : null;
  if (lockKey !== undefined) await exclusive?.startHeartbeat();
  const timeline = new Timeline(watcher, baseline, line, async (client) => exclusive?.guard(client));
  const ownership = watcher.shared ? new Ownership(watcher, baseline.snapshot) : null;
  const ownEntriesSince = async (from: Position): Promise<EntryFilter> => {
    await exclusive?.learnWriters();
    return ownership?.entriesSince(from) ?? null;
  };
  return {
    tables: () => listShapes(watcher.tables, settings.links),
    limits: listLimits(watcher.tables),
    changes: async (query) => {
      const changes = await readChanges(pool, watcher.relations, query, await ownEntriesSince(query.from));
      return ownership?.hideOthersText(changes) ?? changes;
    },
    takeOthersTexts: () => ownership?.takeOthersTexts() ?? [],
    adopt: async (actors) => {
      await exclusive?.expectEmails(actors.map(({ email }) => email));
      await ownership?.adopt(actors);
    },
    noteRequest: async (note) => {
      if (exclusive && note.writes) return exclusive.noteRequest(note);
      return ownership?.evidence.requests.open(pool, note) ?? (async () => {});
    },
    position: () => readPosition(pool),
    checkpoint: async () => {
      const checkpoint = await timeline.checkpoint();
      await exclusive?.learnWriters();
      await exclusive?.learnSchema();
      return checkpoint;
    },
    commits: async (from, to) => readCommits(pool, { from, to }, await ownEntriesSince(from), clockOffsetMs),
    schemaChanges: (from, to) =>
      describeSchemaChanges(timeline.objectsAt(from), timeline.objectsAt(to)).map((change) => change.words),
    rewind: (to) => timeline.rewind(to),
    restore: async () => {
      if (line) await closePool(line);
      await ownership?.release();
      const restore = await (exclusive ? exclusive.finish(() => restoreRun(pool)) : restoreRun(pool));
      return restore ?? { status: "exact", left: [] };
    },
  };
}
