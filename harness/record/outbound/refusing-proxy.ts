/**
 * On a copy, the app's proxy variables lead here. A client that ignores NO_PROXY is passed on to a provider's recorder
 * or an open host. Every other call is refused, and only its host is recorded, since the rest may be somebody's data.
 */
import { createServer, type IncomingMessage } from "node:http";
import { connect } from "node:net";
import type { Duplex } from "node:stream";
import { openHostsOf, proxyVariables } from "../../app/guard/closed-network.ts";
import { now } from "../../model/clock.ts";
import { REFUSED_CALL } from "../../model/events.ts";
import { listenOnLoopback } from "../listen.ts";
import type { ObserverContext, Variables } from "../observer.ts";
import { answerInstead, forwardCall } from "./forward-call.ts";

/** `recorders` are the addresses that the app was given for its providers. */
export async function openRefusingProxy(
  context: ObserverContext,
  recorders: string[],
  signal: AbortSignal,
): Promise<Variables> {
  const { target, record, teardown } = context;
  const openHosts = openHostsOf(target);
  const openPlaces = recorders.map((url) => new URL(url).host);

  function admit(address: string): URL | undefined {
    const url = URL.canParse(address) ? new URL(address) : undefined;
    if (url && (openHosts.includes(url.hostname) || openPlaces.includes(url.host))) return url;
    record({ kind: "log", at: now(), process: "app", text: `${REFUSED_CALL} ${url?.host || "an unreadable address"}` });
    return undefined;
  }

  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const url = admit(request.url ?? "");
    if (!url)
      return answerInstead(response, 403, "On a copy, Gauntlet refuses calls to all but the declared providers.");
    request.url = url.pathname + url.search;
    void forwardCall({ request, response, provider: url, fault: undefined, signal });
  });
  server.on("connect", ({ url: place }: IncomingMessage, client: Duplex, head: Buffer) => {
    client.on("error", () => client.destroy());
    const url = admit(`http://${place}`);
    if (!url) return void client.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    const onward = connect(Number(url.port || 80), url.hostname, () => {
      client.write("HTTP/1.1 200 Connection Established\r\n\r\n");
      onward.write(head);
      client.pipe(onward).pipe(client);
    });
    onward.on("error", () => client.destroy());
    client.on("close", () => onward.destroy());
  });
  return proxyVariables(await listenOnLoopback(server, teardown));
}
