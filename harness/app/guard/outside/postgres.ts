/**
 * Which variables lead to a Postgres, and what each must hold to lead to the sandbox instead. A URL is known by its
 * value, whatever its name. Parts such as DB_HOST and DB_PORT are known as a family with one prefix, and move together.
 */
import type { Environment } from "../visible-variables.ts";
import { COMMAND, type Variable } from "../visible-variables.ts";
import {
  addressIn,
  addressInSettings,
  isConnectionString,
  OTHER_ENGINE,
  URL_SCHEME,
  USUAL_PORT,
} from "./postgres-addresses.ts";
import type { Redirect, StoreKind } from "./store-kind.ts";

const STARTS_AS_URL = new RegExp(`^${URL_SCHEME.source}`, "i");
/** Tools empty these databases as they please, so they must not be the one that the app uses. */
const SCRATCH = /(?:^|_)(?:SHADOW|TEST)(?:_|$)/i;
/** Parameters that say how to use a database, and not how to reach it. */
const KEPT_PARAMETER = /^(?:schema|currentSchema|search_path)=/;
const PART = /^(.*?(?:_|PG))(HOST(?:NAME)?|SERVER|PORT|USER(?:NAME)?|PASS(?:WORD|WD)?|PWD|NAME|DATABASE|DB)$/i;
const DATABASE_PREFIX = /(?:^|_)(?:DB|DATABASE|POSTGRES(?:QL)?|PG|PGSQL|SQL|RDS|TYPEORM|DATASOURCE)(?:_|$)/i;
const ENGINE_SUFFIX = /^(?:CONNECTION|DRIVER|TYPE|ENGINE|CLIENT|DIALECT|ADAPTER)$/i;
const OTHER_ENGINES_PORTS = ["3306", "1433", "1521", "6379", "27017"];
const STANDARD_NAMES: [part: RegExp, name: string][] = [
  [/^(?:HOST|SERVER)/i, "PGHOST"],
  [/^PORT/i, "PGPORT"],
  [/^USER/i, "PGUSER"],
  [/^(?:PASS|PWD)/i, "PGPASSWORD"],
  [/./, "PGDATABASE"],
];
/** Nothing listens on this port. */
export const NOWHERE = "postgres://gauntlet@127.0.0.1:1/outside_the_sandbox";

/** A throwaway's server has a spare database. An existing server has none that is Gauntlet's to give. */
function scratchOf(sandbox: Environment, isThrowaway: boolean): Environment {
  if (!isThrowaway)
    return { DATABASE_URL: NOWHERE, PGHOST: "127.0.0.1", PGPORT: "1", PGDATABASE: "outside_the_sandbox" };
  const DATABASE_URL = sandbox.DATABASE_URL?.replace(/\/\w+(?=\?|$)/, "/postgres");
  return { ...sandbox, DATABASE_URL, PGDATABASE: "postgres" };
}

/** The sandbox's address, in the form that `original` has. */
function spelledLike(original: string, sandbox: Environment): string {
  const { DATABASE_URL = "", PGHOST, PGPORT, PGDATABASE, PGUSER = "", PGPASSWORD = "" } = sandbox;
  const scheme = STARTS_AS_URL.exec(original)?.[0];
  if (scheme) {
    const kept = (original.split("?")[1] ?? "").split("&").filter((parameter) => KEPT_PARAMETER.test(parameter));
    const login = new URLSearchParams({ user: PGUSER, password: PGPASSWORD });
    const url = /^jdbc:/i.test(scheme)
      ? `${scheme}${PGHOST}:${PGPORT}/${PGDATABASE}?${login}`
      : DATABASE_URL.replace(/^[^/]*\/\//, scheme);
    return kept.length === 0 ? url : `${url}${url.includes("?") ? "&" : "?"}${kept.join("&")}`;
  }
  if (!original.includes("dbname="))
    return `Host=${PGHOST};Port=${PGPORT};Database=${PGDATABASE};Username=${PGUSER};Password=${PGPASSWORD}`;
  const fields = Object.entries({ host: PGHOST, port: PGPORT, dbname: PGDATABASE, user: PGUSER, password: PGPASSWORD });
  const quoted = (value = ""): string => (/^[\w.-]+$/.test(value) ? value : `'${value.replace(/['\\]/g, "\\$&")}'`);
  const pairs = fields.map(([key, value]) => `${key}=${quoted(value)}`);
  return original.startsWith("pgsql:") ? `pgsql:${pairs.join(";")}` : [...pairs, "sslmode=disable"].join(" ");
}

function wholeAddresses(variables: Variable[]): Redirect[] {
  return variables
    .filter(({ value }) => STARTS_AS_URL.test(value) || isConnectionString(value))
    .map(({ name, value, source }) => ({
      name,
      source,
      address: addressIn(value),
      value: (sandbox) => spelledLike(value, sandbox),
    }));
}

interface Part extends Variable {
  prefix: string;
  standardName: string;
}

function partsOf(variables: Variable[]): Part[] {
  return variables.flatMap((variable) => {
    const [, prefix, part = ""] = PART.exec(variable.name) ?? [];
    const standardName = STANDARD_NAMES.find(([pattern]) => pattern.test(part))?.[1];
    return prefix && standardName ? [{ ...variable, prefix, standardName }] : [];
  });
}

function family(prefix: string, parts: Part[], variables: Variable[], urls: Redirect[]): Redirect[] {
  const givenAs = (name: string): string | undefined => parts.find((part) => part.standardName === name)?.value;
  const [host, hostPort] = givenAs("PGHOST")?.split(":") ?? [];
  const port = hostPort ?? givenAs("PGPORT");
  const engine = variables.find(({ name }) => name.startsWith(prefix) && ENGINE_SUFFIX.test(name.slice(prefix.length)));
  const hasUrl = urls.some(({ name }) => name.startsWith(prefix));
  const isOnPostgresPort = [USUAL_PORT, ...urls.map(({ address }) => address?.port)].includes(Number(port));
  const hasLogin = ["PGHOST", "PGUSER", "PGDATABASE"].every((name) => givenAs(name) !== undefined);
  const isOtherEngine = OTHER_ENGINE.test(`${prefix} ${engine?.value}`) || OTHER_ENGINES_PORTS.includes(port ?? "");
  const isPostgres = isOnPostgresPort || ((DATABASE_PREFIX.test(prefix) || (hasLogin && hasUrl)) && !isOtherEngine);
  const isPointedByCommand = parts.some(({ source, value }) => source === COMMAND && /\$\{?PGPORT/.test(value));
  if (!isPostgres || isPointedByCommand) return [];

  const address = addressIn(`postgres://${host ?? ""}:${port ?? ""}/`);
  const redirects = parts.map(({ name, source, standardName, value }): Redirect => {
    const hasPort = standardName === "PGHOST" && /:\d+$/.test(value);
    return { name, source, address, value: (to) => (hasPort ? `${to.PGHOST}:${to.PGPORT}` : to[standardName]) };
  });
  // A part that is left out falls back to the app's default, which is the developer's own server.
  const lacking = Object.entries({ HOST: "PGHOST", PORT: "PGPORT" }).filter(([, name]) => givenAs(name) === undefined);
  const added = lacking.map(([part, name]): Redirect => {
    return { name: prefix + part, source: "a default", address, value: (to) => to[name] };
  });
  return hasUrl && !host && !port ? redirects : [...redirects, ...added];
}

function redirects(variables: Variable[], isThrowaway: boolean): Redirect[] {
  const urls = wholeAddresses(variables);
  const parts = partsOf(variables);
  const families = [...new Set(parts.map(({ prefix }) => prefix))].flatMap((prefix) => {
    const members = parts.filter((part) => part.prefix === prefix);
    return family(prefix, members, variables, urls);
  });
  return [...urls, ...families].map((redirect) =>
    SCRATCH.test(redirect.name) ? { ...redirect, value: (to) => redirect.value(scratchOf(to, isThrowaway)) } : redirect,
  );
}

export const POSTGRES: StoreKind = {
  name: "Postgres",
  variable: "DATABASE_URL",
  usualPort: USUAL_PORT,
  // A request for TLS or GSS, or a startup message of protocol 3.
  greeting: /^(?:0000000804d216(?:2f|30)$|0000[\da-f]{4}0003000[0-2](?:[\da-f]{2})*?7573657200)/,
  addressIn,
  addressInSettings,
  sandboxUrls: (given, { database }) => [given.DATABASE_URL, database.url],
  redirects,
};
