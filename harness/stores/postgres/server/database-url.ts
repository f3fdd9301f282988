/** Database URLs mean here what they mean to psql. They hold passwords, so no message repeats one. */
import { type ConnectionOptions, parse } from "pg-connection-string";
import { isCopy, type Target } from "../../../project/target.ts";
import { Refusal, UsageError } from "../../../support/errors.ts";
import { isLoopback } from "../../../support/process/ports.ts";
import { withoutDemands } from "./plain-connection.ts";

const EXAMPLE = "postgres://user:password@host:5432/database";

export function parseDatabaseUrl(url: string): ConnectionOptions {
  // By default `pg` reads these modes as verify-full, and so turns down the private certificates of most servers.
  const useLibpqCompat = /[?&]sslmode=(prefer|require|verify-ca)\b/.test(url) && !url.includes("uselibpqcompat=");
  return parse(url, { useLibpqCompat });
}

/** The URL of an existing database. Drivers fill its gaps from PG* variables, so it may have none that matter. */
export function existingDatabaseUrl(target: Target): string {
  const url = target.database.url?.trim() ?? "";
  const key = `\`targets.${target.name}.database.${isCopy(target) ? "copyOf" : "url"}\``;
  const { host, database } = url ? parseOrExplain(url, key) : { host: "", database: "" };
  if (host && database) return url;
  throw new Refusal({
    seen: `${key} ${url ? `names no ${host ? "database" : "host"}` : "is empty"}.`,
    why: "It would connect to whichever database this machine defaults to.",
    fix: `Give the whole URL: ${EXAMPLE}.`,
  });
}

function parseOrExplain(url: string, key: string): ConnectionOptions {
  const fix = `Write it as ${EXAMPLE}, with any #, / or ? in the password percent-encoded.`;
  if (!/^postgres(ql)?:\/\//i.test(url)) throw new UsageError({ seen: `${key} does not start with postgres://.`, fix });
  try {
    return parseDatabaseUrl(url);
  } catch (error) {
    const { path } = error as NodeJS.ErrnoException;
    if (!path) throw new UsageError({ seen: `${key} is not a valid URL.`, fix });
    throw new UsageError({ seen: `${key} names the file ${path}, which cannot be read.`, fix: "Correct the path." });
  }
}

export function portOf(url: string): number {
  return Number(parseDatabaseUrl(url).port || process.env.PGPORT || 5432);
}

/** `"shop" on db.example.com:5432`. */
export function describeDatabase(url: string): string {
  const { database, host } = parseDatabaseUrl(url);
  return `"${database}" on ${host}:${portOf(url)}`;
}

/** One database in both of the forms that programs read, with every inherited variable that could overrule it unset. */
export function connectionVariables(url: string): Record<string, string | undefined> {
  const { host, user, password, database, sslmode } = parseDatabaseUrl(url);
  return {
    DATABASE_URL: url,
    PGHOST: host ?? undefined,
    PGPORT: String(portOf(url)),
    PGDATABASE: database ?? undefined,
    ...(user && { PGUSER: user }),
    ...(password && { PGPASSWORD: password }),
    ...(typeof sslmode === "string" && { PGSSLMODE: sslmode }),
    PGHOSTADDR: undefined,
    PGSERVICE: undefined,
  };
}

/** What makes pg_dump or psql connect as Gauntlet itself does. Arguments show in `ps`, so the URL is never one. */
export function clientVariables(url: string): Record<string, string | undefined> {
  const parsed = parseDatabaseUrl(url);
  const passedOn = Object.entries(parsed).filter(([key]) =>
    /^(?:ssl(?:rootcert|cert|key|password)|options)$/.test(key),
  );
  // Only Node's driver knows these two spellings.
  const needsTls = parsed.sslmode === "no-verify" || (parsed.sslmode === undefined && Boolean(parsed.ssl));
  return {
    ...(isLoopback(parsed.host ?? "") && withoutDemands(Object.keys(process.env))),
    ...connectionVariables(url),
    ...Object.fromEntries(passedOn.map(([key, value]) => [`PG${key.toUpperCase()}`, String(value)])),
    ...(needsTls && { PGSSLMODE: "require" }),
  };
}
