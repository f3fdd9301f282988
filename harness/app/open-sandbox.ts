/**
 * Opens a sandbox in the one order that is safe: the database, the guard, the lock, any killed run's clean-up, and only
 * then anything that writes. Closing is that order backwards, and a failed opening closes what it had opened.
 */

import type { Restore } from "../model/result.ts";
import { openStateFolders, recoverStateFolders, type StateFolders } from "../stores/folders/state-folders.ts";
import { statePaths } from "../stores/folders/state-paths.ts";
import type { Journal } from "../stores/postgres/journal/journal.ts";
import { openJournal } from "../stores/postgres/journal/open-journal.ts";
import { recoverJournal } from "../stores/postgres/restore/recover.ts";
import { closePool, openPool } from "../stores/postgres/server/db.ts";
import { type Database, openDatabase } from "../stores/postgres/server/open-database.ts";
import { describeLeftovers, IncompleteRestore, mergeRestores, settleRestore } from "../stores/restores.ts";
import { GauntletError, messageOf, RigFault } from "../support/errors.ts";
import { Teardown } from "../support/process/teardown.ts";
import { App } from "./app.ts";
import { DatabaseWatch, type Writers } from "./guard/database-watch.ts";
import { refuseLiveKeys } from "./guard/live-keys.ts";
import { type DatabaseLock, lockDatabase } from "./guard/lock.ts";
import { requireMarkedApp } from "./guard/mark.ts";
import type { Checkpoint, Sandbox, SandboxOptions } from "./sandbox.ts";

interface Opening extends SandboxOptions {
  teardown: Teardown;
  /** The verdicts that the teardown's steps leave behind. */
  restores: (Restore | null)[];
}

interface Parts {
  database: Database;
  /** Nobody else can reach a throwaway. */
  lock?: DatabaseLock;
  state: StateFolders;
  app: App;
  watch: DatabaseWatch;
  journal: Journal;
}

export async function openSandbox(options: SandboxOptions): Promise<Sandbox> {
  const { target, signal } = options;
  const opening: Opening = { ...options, teardown: new Teardown(), restores: [] };
  try {
    signal.throwIfAborted();
    refuseLiveKeys(target);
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
  const state = await keepState(opening);
  const database = await openDatabase(target, opening);
  teardown.add(database.close);
  const { app, watch } = await prepareApp(opening, database);
  await startApp(opening, app, watch);
  const journal = await keepJournal(opening, database);
  teardown.add(() => app.stop());
  return { database, state, app, watch, journal };
}

/** The journal goes in before the app starts, so what the app writes as it boots is undone too. */
async function openExisting(opening: Opening): Promise<Parts> {
  const { target, teardown } = opening;
  const database = await openDatabase(target, opening);
  teardown.add(database.close);
  await requireMarkedApp(database, target);
  const lock = await lockDatabase(database.url);
  teardown.add(lock.release);
  announceRecovery(opening, await recoverJournal({ ...database, target }));
  const state = await keepState(opening);

  const { app, watch } = await prepareApp(opening, database);
  // Other people's tables get no trigger until the probe has passed. Elsewhere the journal covers the probe as well.
  const probesFirst = target.isolation === "shared" && !app.isOwned && !target.app.workers;
  if (probesFirst) await startApp(opening, app, watch);
  const journal = await keepJournal(opening, database, lock);
  if (!probesFirst) await startApp(opening, app, watch);
  return { database, lock, state, app, watch, journal };
}

async function keepState(opening: Opening): Promise<StateFolders> {
  announceRecovery(opening, await recoverStateFolders(opening.target));
  const state = await openStateFolders(opening.target);
  opening.teardown.add(async () => opening.restores.push(await state.restore()));
  return state;
}

async function keepJournal(opening: Opening, database: Database, lock?: DatabaseLock): Promise<Journal> {
  opening.signal.throwIfAborted();
  opening.progress("Taking the snapshot");
  const journal = await openJournal({ ...database, target: opening.target });
  const restore = async (): Promise<Restore> => {
    await lock?.confirm();
    return journal.restore();
  };
  opening.teardown.add(async () => opening.restores.push(await settleRestore(restore())));
  return journal;
}

async function prepareApp(opening: Opening, database: Database): Promise<Pick<Parts, "app" | "watch">> {
  const app = await App.prepare(opening, database.url);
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

async function assemble({ database, lock, state, app, watch, journal }: Parts, opening: Opening): Promise<Sandbox> {
  let start = await journal.position();
  const userPool = openPool(database.url, 1);
  opening.teardown.add(() => closePool(userPool));
  let closing: Promise<Restore> | undefined;
  let turn: Promise<unknown> = Promise.resolve();
  /** Ctrl-C may come in the middle of a rewind, which must then neither race the restore nor start the app after it. */
  const inTurn = <T>(work: () => Promise<T>): Promise<T> => {
    if (closing) return Promise.reject(new RigFault({ seen: "The sandbox is closed.", fix: "Run the sweep again." }));
    const result = turn.then(work);
    turn = result.catch(() => {});
    return result;
  };

  async function writers(): Promise<Writers> {
    const commits = await journal.commits(start);
    if (commits.length === 0) return "nobody";
    return commits.every(({ direct }) => direct) ? "journey" : "app";
  }

  async function rewind(to: Checkpoint, restart: boolean): Promise<void> {
    await lock?.confirm();
    const restarts = app.pids().length > 0 && (restart || !app.isRunning());
    if (restarts) await app.stop();
    await journal.rewind(to.journal);
    await state.rewind(to.state);
    if (restarts) {
      await app.start();
      // An app may seed or migrate whenever it boots.
      await journal.rewind(to.journal);
    }
    start = await journal.position();
  }

  return {
    appUrl: app.url,
    pool: database.pool,
    userPool,
    journal,
    ownsApp: app.isOwned,
    appIsRunning: () => app.isRunning(),
    confirmDatabase: ({ signedUp = false } = {}) => watch.confirm(writers, signedUp, opening.signal),
    checkpoint: () => inTurn(async () => ({ journal: await journal.checkpoint(), state: await state.checkpoint() })),
    rewind: (to, { restart = false } = {}) => inTurn(() => rewind(to, restart)),
    close: () => (closing ??= turn.then(() => closeAll(opening))),
  };
}
