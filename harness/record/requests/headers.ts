/** The headers and cookies with which a request says who sends it. */
import type { IncomingHttpHeaders } from "node:http";
import type { RawRequest } from "../http/exchange.ts";
import { isOpaque, namesToken } from "./hints.ts";

const ORDINARY =
  /^(host|origin|referer|cookie|user-agent|accept.*|content-.*|if-.*|sec-.*|cache-control|traceparent|tracestate|baggage|sentry-trace|next-.*|.*version|.*idempotency.*|.*request-id)$/;
const IDENTIFYING = /auth|session|api-?key|secret|(^|-)user(-|$)/;

export interface TokenHeader {
  name: string;
  /** Such as `Bearer `, with its space. */
  scheme: string;
  value: string;
}

/** Any header that may identify the sender counts: one that was missed would let a stranger pass as the actor. */
export function tokenHeadersOf({ headers }: RawRequest): TokenHeader[] {
  return Object.entries(headers).flatMap(([name, text]) => {
    const [, scheme = "", value = ""] = /^([A-Za-z]+ )?(.*)$/s.exec(String(text)) ?? [];
    const counts =
      text !== undefined && !ORDINARY.test(name) && (IDENTIFYING.test(name) || namesToken(name) || isOpaque(value));
    return counts ? [{ name, scheme, value }] : [];
  });
}

/** As they were sent, not decoded. */
export function cookiesOf({ headers }: RawRequest): { name: string; value: string }[] {
  const pairs = (headers.cookie ?? "").split(";").map((pair) => /^([^=]+)=(.*)$/s.exec(pair.trim()));
  return pairs.filter((pair) => pair !== null).map(([, name = "", value = ""]) => ({ name, value }));
}

/** A header that is given as nothing, or as empty text, is taken out. */
export function withHeaders(request: RawRequest, changes: IncomingHttpHeaders): RawRequest {
  const headers = { ...request.headers, ...changes };
  for (const [name, value] of Object.entries(changes)) if (!value) delete headers[name];
  return { ...request, headers };
}

export function withCookies(request: RawRequest, cookies: { name: string; value: string }[]): RawRequest {
  return withHeaders(request, { cookie: cookies.map(({ name, value }) => `${name}=${value}`).join("; ") });
}

/** For a read whose answer is needed whole, which a 304 is not. */
export function unconditional(request: RawRequest): RawRequest {
  return withHeaders(request, { "if-none-match": undefined, "if-modified-since": undefined });
}
