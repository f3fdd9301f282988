/**
 * Opens a sandbox in the one order that is safe: the database, the guard, the lock, any killed run's clean-up, and only
 * then anything that writes. Closing is that order backwards, and a failed opening closes what it had opened.
 */

import pLimit from "p-limit";
import type { Restore } from "../model/result.ts";
import type { TableChange } from "../model/tables.ts";
import { folderStore } from "../stores/folders/folder-store.ts";
import { openStateFolders, recoverStateFolders } from "../stores/folders/state-folders.ts";
import { statePaths } from "../stores/folders/state-paths.ts";
import { removeOwnFiles } from "../stores/own-files.ts";
import { Witness } from "../stores/postgres/exclusive/witness.ts";
import type { Journal, JournalCheckpoint } from "../stores/postgres/journal/journal.ts";
import { journalStore } from "../stores/postgres/journal-store.ts";
import { openJournal } from "../stores/postgres/open-journal.ts";
import { recoverJournal } from "../stores/postgres/restore/recover.ts";
import { closePool, openPool } from "../stores/postgres/server/db.ts";
import type { Database } from "../stores/postgres/server/open-database.ts";
import type { RedisStore } from "../stores/redis/redis-store.ts";
import { describeLeftovers, IncompleteRestore, mergeRestores } from "../stores/restores.ts";
import type { Store } from "../stores/store.ts";
import { GauntletError, messageOf, RigFault } from "../support/errors.ts";
import { Teardown } from "../support/process/teardown.ts";
import { App, chooseAddress } from "./app.ts";
import { DatabaseWatch, type Writers } from "./guard/database-watch.ts";
import { refuseLiveKeys } from "./guard/live-keys.ts";
import { type DatabaseLock, LOCK_KEY, lockDatabase } from "./guard/lock.ts";
import { requireMarkedApp } from "./guard/mark.ts";
import { confine } from "./guard/outside/confine.ts";
import { openDatabase } from "./open-database.ts";
import { openRedis } from "./open-redis.ts";
import type { Checkpoint, Instrument, Restart, Sandbox, SandboxOptions } from "./sandbox.ts";
import { specEnvironment } from "./spec-environment.ts";

interface Opening extends SandboxOptions {
  /** Settled first, since `database.setup` may store it. */
  appUrl: string;
  teardown: Teardown;
  /** Those that have been opened so far. */
  stores: Store[];
  /** The verdicts that the teardown's steps leave behind. */
  restores: (Restore | null)[];
  /** Only on an exclusive database. */
  witness?: Witness;
  redis?: RedisStore;
}

interface Parts {
  database: Database;
  app: App;
  watch: DatabaseWatch;
  journal: Journal;
  /** The journal's entry in the list of stores. */
  rows: Store<JournalCheckpoint>;
}

export async function openSandbox(options: SandboxOptions): Promise<Sandbox> {
  const { target, signal } = options;
  const opening: Opening = {
    ...options,
    appUrl: await chooseAddress(target),
    teardown: new Teardown(),
    stores: [],
    restores: [],
  };
  try {
    signal.throwIfAborted();
    refuseLiveKeys(target);
    await confine(target);
    statePaths(target);
    const parts = await (target.isolation === "throwaway" ? openThrowaway(opening) : openExisting(opening));
    signal.throwIfAborted();
    return await assemble(parts, opening);
  } catch (cause) {
    const restore = await closeAll(opening);
    if (restore.status !== "incomplete") throw cause;
    const seen = cause instanceof GauntletError ? cause.explanation.seen : messageOf(cause);
    throw new IncompleteRestore(seen, restore, { cause });
  }
}

/** The journal goes in last, so what the app does as it boots, such as migrating, is part of the baseline. */
async function openThrowaway(opening: Opening): Promise<Parts> {
  const { target, teardown } = opening;
  // `database.setup` may seed files as well as rows.
  await keepState(opening);
  const database = await openDatabase(target, opening);
  teardown.add(database.close);
  const { app, watch } = await prepareApp(opening, database);
  await startApp(opening, app, watch);
  const kept = await keepJournal(opening, database);
  teardown.add(() => app.stop());
  return { database, app, watch, ...kept };
}

/** The journal goes in before the app starts, so what the app writes as it boots is undone too. */
async function openExisting(opening: Opening): Promise<Parts> {
  const { target, teardown } = opening;
  const database = await openDatabase(target, opening);
  teardown.add(database.close);
  await requireMarkedApp(database, target);
  const lock = await lockDatabase(database.url);
  teardown.add(lock.release);
  await removeOwnFiles(target, database.pool);
  const recovered = await recoverJournal({ ...database, target });
  announceRecovery(opening, recovered);
  await keepState(opening, recovered);
  if (target.isolation === "exclusive") opening.witness = await Witness.open(database.url);

  const { app, watch } = await prepareApp(opening, database);
  // Other people's tables get no trigger until the probe has passed. Elsewhere the journal covers the probe as well.
  const probesFirst = target.isolation === "shared" && !app.isOwned && !target.app.workers;
  if (probesFirst) await startApp(opening, app, watch);
  const kept = await keepJournal(opening, database, lock);
  if (!probesFirst) await startApp(opening, app, watch);
  return { database, app, watch, ...kept };
}

function keep(opening: Opening, store: Store): void {
  opening.stores.push(store);
  opening.teardown.add(async () => opening.restores.push(await store.restore()));
}

async function keepState(opening: Opening, recovered: Restore | null = null): Promise<void> {
  announceRecovery(opening, await recoverStateFolders(opening.target, recovered));
  // The rows are restored before the folders are.
  const hadOtherWriter = (): boolean => opening.restores.some((restore) => restore?.status === "owned");
  keep(opening, folderStore(await openStateFolders(opening.target, hadOtherWriter)));
  // Redis is rewound last, since a worker starts on a restored job at once.
  opening.redis = await openRedis(opening);
  if (opening.redis) keep(opening, opening.redis);
}

/** A throwaway has no lock, since nobody else can reach it. */
async function keepJournal(
  opening: Opening,
  database: Database,
  lock?: DatabaseLock,
): Promise<Pick<Parts, "journal" | "rows">> {
  const { target, witness } = opening;
  opening.signal.throwIfAborted();
  opening.progress("Taking the snapshot");
  const journal = await openJournal({ ...database, target, witness, lockKey: lock && LOCK_KEY });
  const rows = journalStore(journal, async () => lock?.confirm());
  keep(opening, rows);
  opening.teardown.add(() => removeOwnFiles(opening.target, database.pool));
  return { journal, rows };
}

function instrumentOf(opening: Opening): Instrument {
  return async (process, url) => ({
    ...(await opening.instrument(process, url, opening.witness)),
    ...(await opening.redis?.variablesFor(process)),
  });
}

async function prepareApp(opening: Opening, database: Database): Promise<Pick<Parts, "app" | "watch">> {
  const app = await App.prepare(
    { ...opening, instrument: instrumentOf(opening) },
    database.logins?.app ?? database.url,
    opening.appUrl,
  );
  return { app, watch: new DatabaseWatch(opening.target, database, app) };
}

async function startApp({ teardown, progress, signal }: Opening, app: App, watch: DatabaseWatch): Promise<void> {
  signal.throwIfAborted();
  progress(app.isOwned ? "Starting the app" : "Waiting for the app");
  teardown.add(() => app.stop());
  await watch.begin();
  await app.start();
  await watch.probe(signal);
}

function announceRecovery({ announce }: Opening, restore: Restore | null): void {
  if (restore?.status === "incomplete") {
    throw new IncompleteRestore("An earlier run was killed, and its clean-up could not be finished.", restore);
  }
  const left = restore?.left.length ? `, and left:\n${describeLeftovers(restore)}` : "";
  if (restore) announce(`Finished the clean-up of a run that was killed${left}`);
}

async function closeAll({ teardown, restores }: Opening): Promise<Restore> {
  const failures = await teardown.run();
  const left = failures.map((failure) => ({ table: "the sandbox", key: "", reason: messageOf(failure) }));
  return mergeRestores([...restores, { status: left.length > 0 ? "incomplete" : "exact", left }]);
}

async function assemble({ database, app, watch, journal, rows }: Parts, opening: Opening): Promise<Sandbox> {
  // The database comes first, since it is the one that may refuse a rewind.
  const stores = [rows, ...opening.stores.filter((store) => store !== rows)];
  let start = await journal.position();
  const userPool = openPool(database.url, 1);
  opening.witness?.listenTo(userPool);
  opening.teardown.add(() => closePool(userPool));
  let closing: Promise<Restore> | undefined;
  const oneAtATime = pLimit(1);
  /** Ctrl-C may come in the middle of a rewind, which must then neither race the restore nor start the app after it. */
  const inTurn = <T>(work: () => Promise<T>): Promise<T> => {
    if (closing) return Promise.reject(new RigFault({ seen: "The sandbox is closed.", fix: "Run the sweep again." }));
    return oneAtATime(work);
  };

  async function writers(): Promise<Writers> {
    const commits = await journal.commits(start);
    if (commits.length === 0) return "nobody";
    return commits.every(({ direct }) => direct) ? "journey" : "app";
  }

  async function checkpoint(): Promise<Checkpoint> {
    await opening.redis?.awaitJobs();
    const snapshots = new Map<Store, unknown>();
    for (const store of stores) snapshots.set(store, await store.snapshot());
    return { snapshots, journal: snapshots.get(rows) as JournalCheckpoint };
  }

  async function changes({ snapshots }: Checkpoint, rowLimit: number): Promise<TableChange[]> {
    return (await Promise.all(stores.map((store) => store.changes(snapshots.get(store), rowLimit)))).flat();
  }

  async function rewind(to: Checkpoint, restart: Restart): Promise<void> {
    const resets = restart === "if no reset" && app.canReset && app.isRunning();
    const restarts = !resets && app.pids().length > 0 && (restart !== false || !app.isRunning());
    const endRestart = restarts ? opening.onRestart?.() : undefined;
    if (restarts) await app.stop();
    for (const store of stores) await store.rewind(to.snapshots.get(store));
    if (resets) await app.reset();
    if (restarts) {
      await app.start();
      // An app may seed or migrate whenever it boots.
      await rows.rewind(to.journal);
    }
    endRestart?.();
    start = await journal.position();
  }

  async function close(): Promise<Restore> {
    const restore = await closeAll(opening);
    // A run with no trials never rewinds, so this may be the only word of another writer.
    if (opening.witness && restore.status === "owned" && restore.left.length > 0) {
      opening.announce(`Somebody else wrote to this exclusive database:\n${describeLeftovers(restore, 2)}`);
    }
    return restore;
  }

  return {
    appUrl: app.url,
    pool: database.pool,
    userPool,
    journal,
    redis: opening.redis,
    ownsApp: app.isOwned,
    confirmWorkers: (waitMs = 0) => app.confirmWorkers(waitMs),
    replaceWorker: (name) => inTurn(() => app.replaceWorker(name).then(() => opening.redis?.jobs.recover())),
    environmentOfSpec: () => specEnvironment({ ...opening, instrument: instrumentOf(opening) }, database.url),
    appIsRunning: () => app.isRunning(),
    confirmDatabase: (outcome = {}) => watch.confirm(writers, outcome, opening.signal),
    checkpoint: () => inTurn(checkpoint),
    changes: (from, rowLimit) => inTurn(() => changes(from, rowLimit)),
    rewind: (to, { restart = false } = {}) => inTurn(() => rewind(to, restart)),
    close: () => (closing ??= oneAtATime(close)),
  };
}
