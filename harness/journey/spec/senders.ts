/**
 * A spec may act as several people, in several contexts. Two requests are one sender's when a cookie or a token links
 * them, so a login that a set-up project saved stays the same sender in the test that loads it.
 */
import type { Exchange } from "../../record/http/exchange.ts";
import { cookiesOf, tokenHeadersOf } from "../../record/requests/headers.ts";
import { isOpaque } from "../../record/requests/hints.ts";

/** Numbers the senders, if there is more than one. A request with no credentials is left as anybody's. */
export function markSenders(exchanges: readonly Exchange[]): void {
  let senders: { credentials: Set<string>; exchanges: Exchange[] }[] = [];
  for (const exchange of exchanges) {
    const credentials = credentialsOf(exchange);
    if (credentials.length === 0) continue;
    const linked = senders.filter((sender) => credentials.some((one) => sender.credentials.has(one)));
    senders = senders.filter((sender) => !linked.includes(sender));
    senders.push({
      credentials: new Set([...credentials, ...linked.flatMap((sender) => [...sender.credentials])]),
      exchanges: [exchange, ...linked.flatMap((sender) => sender.exchanges)],
    });
  }
  if (senders.length < 2) return;
  for (const [number, sender] of senders.entries()) for (const exchange of sender.exchanges) exchange.sender = number;
}

/** Whether somebody comes back after another has acted. One cookie jar cannot replay that. */
export function takeTurns(exchanges: readonly Exchange[]): boolean {
  const turns = exchanges
    .flatMap(({ sender }) => sender ?? [])
    .filter((sender, index, all) => sender !== all[index - 1]);
  return new Set(turns).size < turns.length;
}

function credentialsOf({ request, cookies = [] }: Exchange): string[] {
  const given = cookies.map((line) => /=([^;]*)/.exec(line)?.[1] ?? "");
  const bearers = tokenHeadersOf(request).filter(({ name }) => name === "authorization");
  return [...given, ...[...cookiesOf(request), ...bearers].map(({ value }) => value)].filter(isOpaque);
}
