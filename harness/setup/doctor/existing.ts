/** An existing database is only read: its rights are looked up in the catalog, and no app is started on it. */

import { refuseLiveKeys } from "../../app/guard/live-keys.ts";
import { requireMarkedApp } from "../../app/guard/mark.ts";
import { statusOf } from "../../app/http-get.ts";
import { openDatabase } from "../../app/open-database.ts";
import { checkOwnership, checkSettings, listLimits } from "../../stores/postgres/journal/shapes.ts";
import { readTables } from "../../stores/postgres/journal/tables.ts";
import { describeDatabase } from "../../stores/postgres/server/database-url.ts";
import type { Database } from "../../stores/postgres/server/open-database.ts";
import { messageOf, RigFault } from "../../support/errors.ts";
import type { Setting } from "../../sweep/setting.ts";
import { addressOf } from "../listing.ts";
import { type Diagnosis, examine, wrong } from "./diagnosis.ts";

interface Standing {
  role: string;
  mayCreate: boolean;
  isReadOnly: boolean;
  hasJournal: boolean;
}

export async function examineExisting(setting: Setting): Promise<Diagnosis[]> {
  const database = await examineDatabase(setting).catch((error: unknown) => [wrong("Postgres", error)]);
  return [...database, await examineApp(setting).catch((error: unknown) => wrong("App", error))];
}

export async function serverVersion({ pool }: Database): Promise<string> {
  const { rows } = await pool.query("select split_part(current_setting('server_version'), ' ', 1) as version");
  return rows[0].version;
}

/** One GET of the app's `ready` path. */
export async function examineAnswer({ target, signal }: Setting, appUrl: string, lead: string): Promise<Diagnosis> {
  const url = new URL(target.app.ready ?? appUrl, appUrl);
  const fix = "Start the app, or correct `app.url` and `app.ready`.";
  const status = await statusOf(url, signal).catch((error: unknown) => {
    throw new RigFault({ seen: `${addressOf(url.href)} does not answer: ${messageOf(error)}.`, fix });
  });
  const seen = `${lead}, and GET ${url.pathname} answers ${status}.`;
  if (status >= 500)
    return { part: "App", status: "wrong", seen, fix: "Look at the app's log. A sweep waits for a status under 500." };
  if (status >= 400)
    return { part: "App", status: "note", seen, fix: "Set `app.ready` to a path that the app serves." };
  return { part: "App", status: "ok", seen };
}

async function examineApp(setting: Setting): Promise<Diagnosis> {
  const { command, url = "" } = setting.target.app;
  refuseLiveKeys(setting.target);
  if (command === undefined) return examineAnswer(setting, url, `${addressOf(url)} is up`);
  return { part: "App", status: "skipped", seen: "Not started, because it could write to the existing database." };
}

async function examineDatabase(setting: Setting): Promise<Diagnosis[]> {
  const { target, progress, signal } = setting;
  const database = await openDatabase(target, { progress: progress.say, signal });
  try {
    const seen = `${describeDatabase(database.url)} answers, as Postgres ${await serverVersion(database)}.`;
    const mark = await examine("Postgres", async () => {
      await requireMarkedApp(database, target);
      return "It is marked as a sandbox for this app.";
    });
    const rights = await examineRights(setting, database).catch((error: unknown) => [wrong("Rights", error)]);
    return [{ part: "Postgres", status: "ok", seen }, mark, ...rights];
  } finally {
    await database.close();
  }
}

async function examineRights({ target }: Setting, database: Database): Promise<Diagnosis[]> {
  const { role, mayCreate, isReadOnly, hasJournal } = await readStanding(database);
  const tables = await readTables(database.pool);
  const found: Diagnosis[] = [];
  const add = (status: Diagnosis["status"], seen: string, fix: string): void =>
    void found.push({ part: "Rights", status, seen, fix });
  if (isReadOnly)
    add("wrong", "The connection is read-only.", "Connect to the primary server, as a role that may write.");
  if (!mayCreate)
    add(
      "wrong",
      `${role} may not create the journal's schema.`,
      `Connect as the database's owner, or run GRANT CREATE ON DATABASE for ${role}.`,
    );
  if (hasJournal) {
    add(
      "note",
      "The database holds a journal, so a sweep is under way or was killed.",
      `If none is under way, run \`gauntlet restore --target ${target.name}\`.`,
    );
  }

  const ownership = await examine("Rights", async () => {
    const { actors = [], counters = [], links = {}, parts = [] } = target.database;
    checkOwnership(tables);
    checkSettings(tables, {
      isolation: target.isolation,
      actors: [actors].flat(),
      counters,
      links,
      parts,
      poolName: "",
    });
    return `${role} may install the journal, and owns the tables that it watches.`;
  });
  if (ownership.status === "wrong") return [...found, ownership];
  const isBarred = found.some(({ status }) => status === "wrong");
  for (const limit of listLimits(tables)) add("note", limit, "Keep journeys away from it, or sweep a throwaway copy.");
  return isBarred ? found : [ownership, ...found];
}

async function readStanding({ pool }: Database): Promise<Standing> {
  const { rows } = await pool.query(`
    select current_user as role,
           has_database_privilege(current_database(), 'create') as "mayCreate",
           current_setting('transaction_read_only')::boolean as "isReadOnly",
           to_regnamespace('gauntlet') is not null as "hasJournal"`);
  return rows[0];
}
