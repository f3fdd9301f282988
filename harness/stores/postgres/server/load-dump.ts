/** Makes the throwaway database, empty or from any of pg_dump's formats. A dump loads whole, or the run stops. */
import { existsSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import pg from "pg";
import { UsageError } from "../../../support/errors.ts";
import { clip, count } from "../../../support/text/words.ts";
import type { Cluster } from "./cluster.ts";
import { runSql } from "./db.ts";

export const DATABASE = "app";
/** A statement reports only the first role that it lacks, so one round may not find them all. */
const LOAD_ATTEMPTS = 4;
const ERRORS_SHOWN = 5;
const PART_BYTES = 64 * 1024;

const PSQL = "PGCLIENTENCODING=UTF8 psql --no-psqlrc --quiet --output=/dev/null --file=-";
const SCRIPTS = {
  plain: `${PSQL} < "$1"`,
  gzip: `gzip -dc < "$1" | ${PSQL}`,
  archive: `pg_restore --no-owner --no-privileges --no-tablespaces --no-subscriptions --file=- "$1" | ${PSQL}`,
};
const FAILURE = /^psql:.*\b(ERROR|FATAL|error): |^pg_restore: error|^gzip: /;
const MISSING_ROLE = /ERROR: +role "(.+)" does not exist$/;
/** What a newer pg_dump writes for its own session, and an older server or psql does not know. */
const HARMLESS = /parameter "transaction_timeout"|invalid command \\(un)?restrict/;

/** Gives the database's name. */
export async function createDatabase(cluster: Cluster, dump: string | undefined): Promise<string> {
  await runSql(cluster.url, `create database ${DATABASE}`);
  if (dump === undefined) return DATABASE;

  const script = SCRIPTS[await formatOf(dump)];
  for (let attempt = 1; ; attempt++) {
    const { missingRoles, errors, errorCount } = await load(cluster, script, dump);
    await refuseOtherDatabases(cluster, dump);
    if (errorCount === 0) return DATABASE;
    if (missingRoles.size === 0 || attempt === LOAD_ATTEMPTS) {
      throw new UsageError({
        seen: `database.dump (${dump}) did not load: ${count(errorCount, "error")}.`,
        why: errors.join("\n"),
        fix: "Make it again with `pg_dump --format=custom`, and use a Postgres as new as its source, with the same extensions.",
      });
    }
    // A dump names the owners and grantees of its source, but does not create them.
    await runSql(cluster.url, `drop database ${DATABASE} with (force)`);
    for (const role of missingRoles) await runSql(cluster.url, `create role ${pg.escapeIdentifier(role)}`);
    await runSql(cluster.url, `create database ${DATABASE}`);
  }
}

interface Load {
  missingRoles: Set<string>;
  /** The first few. */
  errors: string[];
  errorCount: number;
}

async function load(cluster: Cluster, script: string, path: string): Promise<Load> {
  const result: Load = { missingRoles: new Set(), errors: [], errorCount: 0 };
  const onErrorLine = (line: string): void => {
    if (!FAILURE.test(line) || HARMLESS.test(line)) return;
    if (++result.errorCount <= ERRORS_SHOWN) result.errors.push(clip(line.replace("psql:<stdin>:", "line "), 300));
    const role = MISSING_ROLE.exec(line)?.[1];
    if (role) result.missingRoles.add(role);
  };
  await cluster.runClients({ script, path, database: DATABASE, onErrorLine });
  return result;
}

async function formatOf(dump: string): Promise<keyof typeof SCRIPTS> {
  if (!existsSync(dump)) {
    throw new UsageError({
      seen: `database.dump names ${dump}, which does not exist.`,
      fix: "Give the path of a pg_dump file, relative to the config's folder.",
    });
  }
  if (statSync(dump).isDirectory()) return "archive";
  const start = await readPart(dump, 0);
  if (start.startsWith("PGDMP") || start.startsWith("toc.dat")) return "archive";
  if (start.startsWith("\xff\xfe")) {
    throw new UsageError({
      seen: `database.dump (${dump}) is saved as UTF-16, which Postgres cannot read.`,
      fix: "Let pg_dump write it with --file, not through the shell's `>`.",
    });
  }
  if (start.startsWith("\x1f\x8b")) return "gzip";

  const end = await readPart(dump, Math.max(0, statSync(dump).size - PART_BYTES));
  if (/^-- PostgreSQL database dump\r?$/m.test(start) && !/database dump complete/.test(end)) {
    throw new UsageError({
      seen: `database.dump (${dump}) does not end as pg_dump ends it, so it may have been cut short.`,
      fix: "Make or copy it again. Statements of your own belong in database.setup.",
    });
  }
  return "plain";
}

async function readPart(path: string, position: number): Promise<string> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(PART_BYTES), 0, PART_BYTES, position).finally(() => file.close());
  return buffer.toString("latin1");
}

async function refuseOtherDatabases(cluster: Cluster, dump: string): Promise<void> {
  const [other] = await runSql<{ datname: string }>(
    cluster.url,
    `select datname from pg_database where not datistemplate and datname not in ('postgres', '${DATABASE}')`,
  );
  if (!other) return;
  throw new UsageError({
    seen: `database.dump (${dump}) creates a database of its own, "${other.datname}".`,
    why: "The app would be given an empty one.",
    fix: "Dump one database with pg_dump, without --create.",
  });
}
