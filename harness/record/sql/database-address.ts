/** Where a database URL points and how it wants TLS, by libpq's rules, and the same URL pointed at a proxy. */
import { readFileSync } from "node:fs";
import type { NetConnectOpts } from "node:net";
import { join, resolve } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import type { ConnectionOptions } from "node:tls";
import { messageOf, UsageError } from "../../support/errors.ts";
import { isLoopback } from "../../support/process/ports.ts";
import { LOOPBACK } from "../listen.ts";

/** `URL` cannot parse `postgres://me@/app?host=/run/postgresql`, and would re-encode the parts that must stay. */
const DATABASE_URL = /^([\w+]+:\/\/(?:[^/?]*@)?)(\[[^\]]*\]|[^:/?,]*)(?::(\d*))?(\/[^?]*)?(?:\?(.*))?$/;
const TAKEN_BY_THE_PROXY =
  /^(?:host|hostaddr|port|ssl\w*|channel_binding|require_auth|requiressl|requirepeer|gssencmode)=/;
const DEFAULT_PORT = 5432;

export interface DatabaseAddress {
  socket: NetConnectOpts;
  /** Undefined when TLS is not to be tried. */
  tls: { required: boolean; options: ConnectionOptions } | undefined;
  urlThrough(tapPort: number): string;
}

type Settings = (name: string) => string | undefined;

function readTlsFile(name: string, setting: Settings, root: string): Buffer | undefined {
  const path = setting(name);
  if (!path || path === "system") return undefined;
  try {
    return readFileSync(resolve(root, path));
  } catch (error) {
    throw new UsageError({
      seen: `The database URL's ${name} cannot be read: ${messageOf(error)}`,
      fix: "Give a path that is absolute, or relative to the config's folder.",
    });
  }
}

function tlsFor(host: string, setting: Settings, root: string): DatabaseAddress["tls"] {
  const wantsSsl = ["true", "1"].includes(setting("ssl") ?? "") || setting("sslrootcert") === "system";
  const mode = setting("sslmode") ?? (wantsSsl ? "verify-full" : "prefer");
  if (mode === "disable") return undefined;
  const ca = readTlsFile("sslrootcert", setting, root);
  const options: ConnectionOptions = {
    host,
    ca,
    cert: readTlsFile("sslcert", setting, root),
    key: readTlsFile("sslkey", setting, root),
    passphrase: setting("sslpassword"),
    rejectUnauthorized: mode.startsWith("verify") || (mode === "require" && ca !== undefined),
    ...(mode !== "verify-full" && { checkServerIdentity: () => undefined }),
  };
  return { required: mode !== "prefer" && mode !== "allow", options };
}

/** Undefined for what one proxy cannot stand in for: several hosts, or a string that is not a URL. */
export function parseDatabaseAddress(url: string, root: string): DatabaseAddress | undefined {
  const [, lead, urlHost = "", urlPort, path = "/", query = ""] = DATABASE_URL.exec(url) ?? [];
  const params = new URLSearchParams(query.replaceAll("+", "%2B"));
  const given = new Map([["host", percentDecode(urlHost.replace(/^\[|\]$/g, ""))], ["port", urlPort], ...params]);
  const inUrl: Settings = (name) => given.get(name) || undefined;
  const setting: Settings = (name) => inUrl(name) || process.env[`PG${name.toUpperCase()}`] || undefined;
  const host = setting("host") ?? "localhost";
  const port = Number(setting("port") ?? DEFAULT_PORT);
  if (!lead || host.includes(",") || !Number.isInteger(port)) return undefined;

  const kept = query.split("&").filter((param) => param !== "" && !TAKEN_BY_THE_PROXY.test(param));
  // Some drivers refuse `sslmode`, so it is set only where the app has shown that it takes it.
  if (params.has("sslmode")) kept.push("sslmode=disable");
  const urlThrough = (tapPort: number): string =>
    `${lead}${LOOPBACK}:${tapPort}${path}${kept.length > 0 ? `?${kept.join("&")}` : ""}`;

  if (host.startsWith("/")) return { socket: { path: join(host, `.s.PGSQL.${port}`) }, tls: undefined, urlThrough };
  // As in Gauntlet's own connections, what is inherited neither moves the address nor asks TLS of this machine.
  const socket = { host: inUrl("hostaddr") ?? host, port, noDelay: true };
  return { socket, tls: tlsFor(host, isLoopback(host) ? inUrl : setting, root), urlThrough };
}
