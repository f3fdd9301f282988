/**
 * How the app finds its database. Gauntlet sets DATABASE_URL and PG*. An app that reads other names would migrate and
 * fill the developer's real database, so those names are pointed at the sandbox too. Only names are taken from .env files.
 */

import type { SourceTree } from "../../project/source-tree.ts";
import { POSTGRES_URL } from "./borrowed-command.ts";
import { packagedApp } from "./packaged-app.ts";

export const VARIABLE_READ =
  /(?:\benv\.|\b(?:env|environ|environ\.get|env\.\w+|[gG]etenv|LookupEnv|ENV|ENV\.fetch|config)[([]\s*["'])([A-Z][A-Z\d_]+)/g;
export const ENV_LINE = /^[ \t]*(?:export +)?(\w+)[ \t]*=(.*)$/gm;
/** These read DATABASE_URL or PG* without naming them. */
const IMPLIED =
  /dj_database_url|\benv\.db(?:_url)?\(|\bnew (?:pg\.)?(?:Pool|Client)\(\)|\bpostgres\(\)|psycopg2?\.connect\(\)/g;
const PREFIX = "^(?:DB|DATABASE|POSTGRES(?:QL)?|PG)_";
const SANDBOX_VALUES: [name: RegExp, variable: string][] = [
  [
    /^(?!.*(SHADOW|TEST|MONGO|REDIS|MYSQL))(.*(DATABASE|POSTGRES|\bDB|\bPG)\w*_(URL|URI|DSN|CONNECTION_STRING)\w*|DIRECT_URL)$/,
    "DATABASE_URL",
  ],
  [new RegExp(`${PREFIX}HOST(NAME)?$`), "PGHOST"],
  [new RegExp(`${PREFIX}PORT$`), "PGPORT"],
  [new RegExp(`${PREFIX}USER(NAME)?$`), "PGUSER"],
  [new RegExp(`${PREFIX}PASS(WORD)?$`), "PGPASSWORD"],
  [new RegExp(`${PREFIX}(NAME|DB|DATABASE)$`), "PGDATABASE"],
];

export interface Connection {
  /** Whether anything shows that the sandbox's database would be the one used. */
  followsSandbox: boolean;
  /** The app's own names, each with the variable of Gauntlet's that it should copy. */
  aliases: Map<string, string>;
}

export function connectionOf(tree: SourceTree): Connection {
  const sources = [tree, ...packagedApp(tree)];
  const read = new Set(sources.flatMap((source) => source.search(VARIABLE_READ)).map(({ text }) => text));
  const lines = tree.files
    .filter((file) => /^\.env(\.|$)/.test(file))
    .flatMap((file) => [...tree.read(file).matchAll(ENV_LINE)]);
  const holdsUrl = lines.flatMap(([, name = "", value = ""]) =>
    POSTGRES_URL.test(value) && !/SHADOW|TEST/.test(name) ? [name] : [],
  );

  const aliases = new Map(holdsUrl.map((name) => [name, "DATABASE_URL"]));
  for (const name of [...read, ...lines.map(([, name = ""]) => name)]) {
    const variable = SANDBOX_VALUES.find(([pattern]) => pattern.test(name))?.[1];
    if (variable) aliases.set(name, variable);
  }
  aliases.delete("DATABASE_URL");

  const readsAlias = [...aliases].some(
    ([name, variable]) => read.has(name) && ["DATABASE_URL", "PGPORT"].includes(variable),
  );
  const readsOurs =
    read.has("DATABASE_URL") ||
    tree.has("bin/rails") ||
    tree.search(/\b(?:DATABASE_URL|PGPORT)\b/g).length > 0 ||
    tree.search(IMPLIED).length > 0;
  return { followsSandbox: (readsOurs || readsAlias) && !migratesElsewhere(tree), aliases };
}

/** A migration tool has settings of its own, and its starter file spells a database out. */
function migratesElsewhere(tree: SourceTree): boolean {
  const nodeSettings = tree.read(tree.find(/^(knexfile|drizzle\.config)\./) ?? "");
  const spellsOut = POSTGRES_URL.test(nodeSettings) || /\bdatabase: *["']/.test(nodeSettings);
  const alembicSpellsOut = /^sqlalchemy\.url *= *postgres/m.test(tree.read("alembic.ini"));
  const alembicScript = tree.read(tree.find(/(alembic|migrations)\/env\.py$/) ?? "");
  return (
    (spellsOut && !/\benv\b/.test(nodeSettings)) ||
    (alembicSpellsOut && !/environ|getenv|set_main_option|settings/.test(alembicScript))
  );
}

export function withAliases(command: string, { aliases }: Connection): string {
  const assignments = [...aliases].map(([name, variable]) => `${name}="$${variable}"`);
  return aliases.size === 0 ? command : `export ${assignments.join(" ")} && ${command}`;
}
