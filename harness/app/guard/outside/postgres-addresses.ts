/** The ways in which programs write down where a Postgres is: URLs, connection strings and blocks of settings. */
import type { Address } from "./store-kind.ts";

export const USUAL_PORT = 5432;
export const URL_SCHEME = /\b(?:jdbc:|r2dbc:)?(?:postgres(?:ql)?|postgis|pgsql|psql|pgx5?|ecto)(?:\+\w+)?:\/\//i;
export const OTHER_ENGINE = /mysql|maria|sqlite|mongo|redis|mssql|sqlserver|oracle|clickhouse|influx|neo4j|couch/i;

const URL = new RegExp(`${URL_SCHEME.source}([^\\s"'\`<>]*)`, "i");
const AUTHORITY = /^(?:[^?]*@)?(\[[^\]]*\]|[^:/?,]*)(?::([^/?,]*))?/;
const CONNECTION_STRING = /\bdbname=[\w'-]|\bHost=[^;]+;.*\bDatabase=\w/;
const CLIENT_CALL = /\b(?:psql|createdb|dropdb|pg_restore)\s[^;&|]*?(?<=\s)(?:-p ?|--port[ =])(\d+)\b[^;&|]*/;
const PLAIN_HOST = /^[\w.:/-]+$/;

/** Nothing where a part is filled in at run time, as in `${HOST}`. */
function addressOf(host: string | undefined, port: string | undefined): Address | undefined {
  const address = { host: host?.replace(/^\[|\]$/g, "") || "localhost", port: Number(port || USUAL_PORT) };
  const isPort = Number.isInteger(address.port) && address.port > 0 && address.port < 65_536;
  return isPort && PLAIN_HOST.test(address.host) ? address : undefined;
}

export function isConnectionString(text: string): boolean {
  return CONNECTION_STRING.test(text) && !/\b(?:mysql|sqlsrv|oci):/.test(text);
}

export function addressIn(text: string): Address | undefined {
  const field = (name: string): string | undefined =>
    new RegExp(`\\b${name}='?([^\\s;&"'\`]+)`, "i").exec(text)?.[1]?.replace(/%2F/gi, "/");
  const [call, callPort] = CLIENT_CALL.exec(text) ?? [];
  if (call) return addressOf(/\s(?:-h ?|--host[ =])(\S+)/.exec(call)?.[1], callPort);
  const rest = URL.exec(text)?.[1];
  if (rest === undefined) return isConnectionString(text) ? addressOf(field("host"), field("port")) : undefined;
  // A bare scheme is what code tests a URL against.
  if (rest === "") return undefined;
  const [, host, port] = AUTHORITY.exec(rest) ?? [];
  return addressOf(field("host") ?? host?.replace(/%2F/gi, "/"), field("port") ?? port);
}

/** The written value of a key, in JSON, YAML, TOML, INI, XML, a dictionary or a call's arguments. */
function setting(block: string, key: string): string | undefined {
  const pattern = `(?<![a-z])(?:db|pg)?${key}["']?\\]?[ \\t]*(?:=>|[:=>])[ \\t]*["']?([\\w./:-]+)(?=["'<,;)}\\s]|$)`;
  return new RegExp(pattern, "i").exec(block)?.[1];
}

export function addressInSettings(block: string): Address | undefined {
  const [host, hostPort] = setting(block, "(?:host(?:name)?|server)")?.split(":") ?? [];
  const port = hostPort ?? setting(block, "port");
  const namesPostgres = /postgres|postgis|pgsql|psycopg|\bpg\b/i.test(block) || port === String(USUAL_PORT);
  if (namesPostgres) return setting(block, "(?:database|name|db)") ? addressOf(host, port) : undefined;
  const namesDatabase = /database|db_?name|\bdb\b/i.test(block) && setting(block, "user(?:name)?") !== undefined;
  return namesDatabase && port && !OTHER_ENGINE.test(block) ? addressOf(host, port) : undefined;
}
