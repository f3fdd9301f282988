/**
 * A one-time token is spent when its request is recorded, and a rewind does not bring back one that is kept outside the
 * database. The read that handed it out will hand out another.
 */
import querystring from "node:querystring";
import { isWriteRequest } from "../../model/route.ts";
import { groupBy } from "../../support/group.ts";
import type { Exchange, RawRequest, Send } from "../http/exchange.ts";
import { type Carried, carriedBy, counterpartOf } from "./carried.ts";
import { fieldsOf, mapFields, whyUneditable } from "./fields.ts";
import { cookiesOf, tokenHeadersOf, unconditional, withHeaders } from "./headers.ts";
import { isOpaque, namesForgeryToken, namesId, namesToken } from "./hints.ts";
import { Session } from "./session.ts";

const MAX_READS = 4;

/**
 * `earlier` are the sender's exchanges before this request, in order. It gives the very same object when nothing was
 * renewed. The reads go out with the request's own cookies and credentials, since theirs may be from before a sign-in.
 */
export async function withFreshTokens(
  request: RawRequest,
  earlier: readonly Exchange[],
  send: Send,
): Promise<RawRequest> {
  if (whyUneditable(request)) return request;
  const reads = earlier.filter(({ event }) => !event.asset && !isWriteRequest(event));
  const sources = tokensIn(request, reads).flatMap((value) => {
    const isSource = (carried: Carried): boolean => carried.value === value && mayBeToken(carried);
    const read = reads.findLast((exchange) => carriedBy(exchange).some(isSource));
    return read
      ? carriedBy(read)
          .filter(isSource)
          .map((carried) => ({ read, carried }))
      : [];
  });

  let current = request;
  for (const [read, tokens] of [...groupBy(sources, (source) => source.read)].slice(0, MAX_READS)) {
    const { cookie, authorization } = current.headers;
    const again = await send(withHeaders(unconditional(read.request), { cookie, authorization }));
    const renewed = new Map<string, string>();
    for (const { carried } of tokens) {
      const fresh = counterpartOf(carried, carriedBy(read), carriedBy(again));
      if (fresh !== undefined && fresh !== carried.value) renewed.set(carried.value, fresh);
    }
    if (renewed.size > 0) current = withTokens(current, renewed);
    // A token may be bound to a cookie that came with it.
    if (again.cookies?.length) current = withHeaders(current, { cookie: Session.of([again]).cookiesFor(current.url) });
  }
  return current;
}

function tokensIn(request: RawRequest, reads: Exchange[]): string[] {
  const cookiesSet = reads.flatMap(carriedBy).filter(({ where }) => where === "cookie");
  const rotates = (name: string): boolean =>
    new Set(cookiesSet.filter((cookie) => cookie.name === name).map(({ value }) => value)).size > 1;
  const values = [
    ...fieldsOf(request)
      .filter(({ place }) => place !== "path")
      .map(({ value }) => value),
    ...tokenHeadersOf(request)
      .filter(({ name }) => name !== "authorization")
      .map(({ value }) => value),
    ...cookiesOf(request)
      .filter(({ name }) => namesForgeryToken(name) || rotates(name))
      .map(({ value }) => querystring.unescape(value)),
  ];
  return [...new Set(values)].filter(isOpaque);
}

/** What a page shows, links to or calls an id is a row, and another one must not take its place. */
function mayBeToken({ where, name }: Carried): boolean {
  return namesToken(name) || !(namesId(name) || ["path", "query", "text"].includes(where));
}

function withTokens(request: RawRequest, renewed: Map<string, string>): RawRequest {
  const headers = tokenHeadersOf(request).map(({ name, scheme, value }) => [
    name,
    scheme + (renewed.get(value) ?? value),
  ]);
  return withHeaders(
    mapFields(request, ({ value }) => renewed.get(value)),
    Object.fromEntries(headers),
  );
}
