/**
 * The mark says that a database is a sandbox, and for which apps. It is one line in the database's comment, where no
 * migration looks. A role that does not own the database keeps it in the comment of an empty schema instead.
 */
import pg from "pg";
import { z } from "zod";
import { isCopy, type Target } from "../../project/target.ts";
import { describeDatabase } from "../../stores/postgres/server/database-url.ts";
import type { Database } from "../../stores/postgres/server/open-database.ts";
import { messageOf, Refusal, RigFault } from "../../support/errors.ts";
import { isLoopback } from "../../support/process/ports.ts";
import { identitySchema, isSameDatabase, readIdentity } from "./identity.ts";

const FORMAT = 1;
const PREFIX = "gauntlet-sandbox ";
const MARK_SCHEMA = "gauntlet_mark";
const THIS_MACHINE = "this machine";

const markSchema = z.object({ format: z.literal(FORMAT), database: identitySchema, apps: z.array(z.string()) });
type Mark = z.infer<typeof markSchema>;

/** `copied`: there is a mark, but it was made for another database. */
export type Marking = { state: "unmarked" | "copied" } | { state: "marked"; apps: string[] };

/** What a mark binds the app by: its origin, with every loopback address and port counted as one. */
export function appOriginOf({ app }: Target): string {
  if (app.url === undefined) return THIS_MACHINE;
  const { hostname, origin } = new URL(app.url);
  return isLoopback(hostname) ? THIS_MACHINE : origin;
}

/** A copy only reads its source, so marking that lets no app write to it. */
export function appsOf(target: Target): string[] {
  return isCopy(target) ? [] : [appOriginOf(target)];
}

export async function readMarking({ pool, url }: Database): Promise<Marking> {
  const { onDatabase, onSchema } = await readComments(pool);
  const lines = `${onDatabase}\n${onSchema}`.split("\n").filter((line) => line.startsWith(PREFIX));
  const marks = lines.flatMap((line) => parseMark(line, url) ?? []);
  if (marks.length === 0) return { state: "unmarked" };
  const identity = await readIdentity(pool, url);
  const own = marks.filter((mark) => isSameDatabase(mark.database, identity));
  return own.length > 0 ? { state: "marked", apps: own.flatMap((mark) => mark.apps) } : { state: "copied" };
}

/** Only reads. Gives the apps that the database is marked for. */
export async function requireMarkedDatabase(database: Database, target: Target): Promise<string[]> {
  const marking = await readMarking(database);
  if (marking.state === "marked") return marking.apps;
  const copied =
    marking.state === "copied" ? " It carries a mark, but one that was made on another database or server." : "";
  throw new Refusal({
    seen: `The database ${describeDatabase(database.url)} is not marked as a sandbox.${copied}`,
    ...(isCopy(target)
      ? {
          why: "The app would run on its rows and its queued jobs, and even a local address may be a tunnel to production.",
          fix: `If it is a sandbox, run \`gauntlet mark --target ${target.name}\`.`,
        }
      : {
          why: "A sweep writes to it on purpose, at volume, and even a local address may be a tunnel to production.",
          fix: `If it is a sandbox, run \`gauntlet mark --target ${target.name}\`. That can also make a throwaway copy instead.`,
        }),
  });
}

export async function requireMarkedApp(database: Database, target: Target): Promise<void> {
  const apps = await requireMarkedDatabase(database, target);
  const origin = appOriginOf(target);
  if (apps.includes(origin)) return;
  const purpose = apps.length > 0 ? `an app on ${apps.join(" or ")}, not` : "copying, and not for an app";
  throw new Refusal({
    seen: `The database ${describeDatabase(database.url)} is marked for ${purpose} on ${origin}.`,
    why: "That app may write to another database, which Gauntlet could not restore.",
    fix: `Correct app.url, or run \`gauntlet mark --target ${target.name}\` if this app is a sandbox too.`,
  });
}

export async function writeMark(database: Database, target: Target): Promise<void> {
  const { pool, url } = database;
  const marking = await readMarking(database);
  const apps = new Set([...(marking.state === "marked" ? marking.apps : []), ...appsOf(target)]);
  const mark: Mark = { format: FORMAT, database: await readIdentity(pool, url), apps: [...apps] };
  const line = PREFIX + JSON.stringify(mark);

  const { onDatabase, ownsDatabase } = await readComments(pool);
  const theirLines = onDatabase ? onDatabase.split("\n").filter((text) => !text.startsWith(PREFIX)) : [];
  const sql = ownsDatabase
    ? `comment on database ${pg.escapeIdentifier(mark.database.name)} is ${pg.escapeLiteral([...theirLines, line].join("\n"))}`
    : `create schema if not exists ${MARK_SCHEMA}; comment on schema ${MARK_SCHEMA} is ${pg.escapeLiteral(line)}`;
  await pool.query(sql).catch((cause: unknown) => {
    const seen = `Could not mark ${describeDatabase(url)}: ${messageOf(cause)}.`;
    const fix = "Connect to the primary server, as the database's owner or as a role with CREATE on the database.";
    throw new RigFault({ seen, fix }, { cause });
  });
}

interface Comments {
  onDatabase: string;
  onSchema: string;
  ownsDatabase: boolean;
}

async function readComments(pool: pg.Pool): Promise<Comments> {
  const { rows } = await pool.query<Comments>(`
    select coalesce(shobj_description(oid, 'pg_database'), '') as "onDatabase",
           coalesce(obj_description(to_regnamespace('${MARK_SCHEMA}'), 'pg_namespace'), '') as "onSchema",
           pg_has_role(datdba, 'usage') as "ownsDatabase"
    from pg_database where datname = current_database()`);
  return rows[0] ?? { onDatabase: "", onSchema: "", ownsDatabase: false };
}

/** A damaged mark is no mark. */
function parseMark(line: string, url: string): Mark | undefined {
  let stored: { format?: unknown } | null;
  try {
    stored = JSON.parse(line.slice(PREFIX.length));
  } catch {
    return undefined;
  }
  if (Number(stored?.format) > FORMAT) {
    throw new Refusal({
      seen: `The mark on ${describeDatabase(url)} has format ${stored?.format}, and this Gauntlet reads format ${FORMAT}.`,
      fix: "Upgrade Gauntlet.",
    });
  }
  return markSchema.safeParse(stored).data;
}
