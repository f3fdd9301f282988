/**
 * A copy has its source's roles, with none of their passwords. The app signs in as the role that it has on the source,
 * because a superuser would pass every policy, and a sound app would seem to show people each other's rows.
 */
import { randomBytes } from "node:crypto";
import pg from "pg";
import { UsageError } from "../../../support/errors.ts";
import { suggest } from "../../../support/text/words.ts";
import { SUPERUSER } from "../server/data-folder.ts";
import { connect, runSql } from "../server/db.ts";
import type { Role, SourceFacts } from "./read-source.ts";

/** Those that change what a statement means. One with a dot is the app's own, which its policies may read. */
const KEPT_SETTING = /^(?:search_path|TimeZone|DateStyle|IntervalStyle|default_transaction_isolation|\w+\.[\w.]+)$/i;

/** The addresses at which the app and `database.setup` sign in. */
export interface Logins {
  app: string;
  setup: string;
}

/** A role that only reads was made for the copy, and is not the app's. */
export function appRoleOf(facts: SourceFacts, chosen: string | undefined): Role {
  const name = chosen ?? (facts.readerWrites ? facts.reader : ownerOf(facts));
  return roleNamed(facts, name);
}

export function passesPolicies({ name, isSuperuser, bypassesPolicies }: Role): boolean {
  return isSuperuser || bypassesPolicies || name === SUPERUSER;
}

function ownerOf({ tableOwner, databaseOwner }: SourceFacts): string {
  return tableOwner === null || tableOwner.startsWith("pg_") ? databaseOwner : tableOwner;
}

function roleNamed({ roles }: SourceFacts, name: string): Role {
  const role = roles.find((one) => one.name === name);
  if (role) return role;
  const names = roles.map((one) => one.name);
  throw new UsageError({
    seen: `database.role is "${name}", and the source has no such role.`,
    fix: suggest(name, names),
  });
}

export async function createRoles(clusterUrl: string, { roles }: SourceFacts): Promise<void> {
  const builtIn = await runSql<{ rolname: string }>(clusterUrl, "select rolname from pg_roles");
  const known = new Set([...builtIn.map(({ rolname }) => rolname), ...roles.map(({ name }) => name)]);
  const creations = roles
    .filter(({ name }) => name !== SUPERUSER)
    .map(({ name, inherits, isSuperuser, bypassesPolicies }) => {
      const rights = [!inherits && "noinherit", isSuperuser && "superuser", bypassesPolicies && "bypassrls"];
      return `create role ${pg.escapeIdentifier(name)} ${rights.filter(Boolean).join(" ")};`;
    });
  const grants = roles.flatMap(({ name, memberOf }) =>
    memberOf
      .filter((group) => known.has(group))
      .map((group) => `grant ${pg.escapeIdentifier(group)} to ${pg.escapeIdentifier(name)};`),
  );
  await runSql(clusterUrl, [...creations, ...grants].join("\n"));
}

/** `url` is the superuser's way into the loaded copy. Migrations run as the tables' owner. */
export async function openLogins(url: string, facts: SourceFacts, appRole: Role): Promise<Logins> {
  const client = await connect(url);
  const password = randomBytes(18).toString("hex");
  const database = pg.escapeIdentifier(new URL(url).pathname.slice(1));

  const set = async (role: string, setting: string): Promise<void> => {
    const [, name = "", value] = /^([^=]*)=(.*)$/s.exec(setting) ?? [];
    if (!KEPT_SETTING.test(name)) return;
    // Set this way, a list needs no quoting. A value that this server lacks, such as a time zone, keeps its default.
    await client
      .query(`select set_config(${pg.escapeLiteral(name)}, ${pg.escapeLiteral(value ?? "")}, true);
        alter role ${pg.escapeIdentifier(role)} in database ${database} set ${name} from current`)
      .catch(() => {});
  };
  const open = async ({ name, settings }: Role): Promise<string> => {
    for (const setting of [...facts.defaults, ...settings]) await set(name, setting);
    if (name === SUPERUSER) return url;
    const role = pg.escapeIdentifier(name);
    await client.query(`alter role ${role} login password '${password}'; grant all on database ${database} to ${role}`);
    return Object.assign(new URL(url), { username: encodeURIComponent(name), password }).href;
  };

  try {
    // Checks and `db` find tables as they do on the source.
    await set(SUPERUSER, `search_path=${facts.searchPath}`);
    return { setup: await open(roleNamed(facts, ownerOf(facts))), app: await open(appRole) };
  } finally {
    await client.end();
  }
}
