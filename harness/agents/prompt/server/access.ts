/**
 * Who may use the server. It holds API keys and calls endpoints on request, so a page on another site must not be
 * able to drive it, either directly (Origin) or by pointing its own name at this machine (Host).
 */
import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { isIP } from "node:net";
import { hostname } from "node:os";
import type { MiddlewareHandler } from "hono";

export interface Access {
  beyondLoopback: boolean;
  /** Names that the server answers to, besides its addresses. */
  names: string[];
  token?: string;
}

function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || (isIP(host) === 4 && host.startsWith("127."));
}

export function accessFor(boundHost: string, allowedNames: string[], token: string | undefined): Access {
  const beyondLoopback = !isLoopback(boundHost);
  const ownNames = beyondLoopback ? [boundHost, hostname(), `${hostname()}.local`] : [];
  return {
    beyondLoopback,
    names: [...ownNames, ...allowedNames].map((name) => name.toLowerCase()),
    token: token ?? (beyondLoopback ? randomBytes(24).toString("base64url") : undefined),
  };
}

function isOwnHost(header: string, { beyondLoopback, names }: Access): boolean {
  const host = header.replace(/:\d+$/, "").replace(/^\[(.*)\]$/, "$1");
  // Only a name can be rebound, so any bare address is safe once the server listens on several.
  return isLoopback(host) || names.includes(host) || (beyondLoopback && isIP(host) !== 0);
}

export function refuseStrangers(access: Access): MiddlewareHandler {
  return async (context, next) => {
    const host = context.req.header("host")?.toLowerCase() ?? "";
    if (!isOwnHost(host, access)) {
      return context.json({ error: "The Host header names another server. Add the name with --allow-host." }, 403);
    }
    const origin = context.req.header("origin");
    const foreignOrigin = origin !== undefined && ![`http://${host}`, `https://${host}`].includes(origin);
    // An image or a link sends no Origin, but the browser still says where it came from.
    const fromAnotherSite = context.req.header("sec-fetch-site")?.endsWith("-site") && context.req.path !== "/";
    if (foreignOrigin || fromAnotherSite)
      return context.json({ error: "Requests from another origin are refused." }, 403);
    return next();
  };
}

export function requireToken({ token }: Access): MiddlewareHandler {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return async (context, next) => {
    const offered = context.req.header("authorization")?.replace(/^Bearer +/i, "") ?? "";
    if (token === undefined || timingSafeEqual(digest(offered), digest(token))) return next();
    const error = "This server needs its token, as Authorization: Bearer <token>.";
    return context.json({ error }, 401, { "WWW-Authenticate": "Bearer" });
  };
}
