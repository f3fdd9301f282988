/** The app is given a recorder's address as each provider's base URL. The recorder forwards to that provider alone. */
import { setMaxListeners } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { now } from "../../model/clock.ts";
import type { OutboundEvent, ProviderFault } from "../../model/events.ts";
import { isCopy } from "../../project/target.ts";
import { UsageError } from "../../support/errors.ts";
import { suggest } from "../../support/text/words.ts";
import { LOOPBACK, listenOnLoopback } from "../listen.ts";
import type { Observer, ObserverContext, Variables } from "../observer.ts";
import type { Observers, Work } from "../observers.ts";
import { traceIdOf } from "../traces/traceparent.ts";
import { findProvider, type Provider } from "./find-provider.ts";
import { endToEnd, forwardCall } from "./forward-call.ts";
import { openRefusingProxy } from "./refusing-proxy.ts";

export type OutboundObserver = Observer & Pick<Observers, "injectProviderFault">;

/** Only the origin changes, so the app joins paths to it just as it would to the real one. */
function throughRecorder(url: string, port: number): string {
  return url.replace(/^https?:\/\/([^/?#]*@)?[^/?#]*/i, `http://$1${LOOPBACK}:${port}`);
}

export async function observeOutbound(context: ObserverContext): Promise<OutboundObserver> {
  const { target, record, teardown } = context;
  const providers = new Map<string, Provider>();
  const faults = new Map<string, { fault: ProviderFault }>();
  const calls = new Set<Work>();
  const variables: Variables = {};
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  let called = false;

  async function recordCall(name: string, url: URL, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = "GET", url: path = "/" } = request;
    const at = now();
    const work: Work = { kind: "outbound", description: `${method} ${path.split("?")[0]} to ${name}`, since: at };
    const fault = faults.get(name)?.fault;
    called = true;
    calls.add(work);
    const exchange = await forwardCall({ request, response, provider: url, fault, signal: closing.signal });
    calls.delete(work);

    const pairs = Object.entries(endToEnd(request.headers)).map(([header, value]) => [header, String(value)]);
    const headers: OutboundEvent["headers"] = Object.fromEntries(pairs);
    const traceId = traceIdOf(headers.traceparent);
    const marks = { ...(traceId && { traceId }), ...(fault && { fault }) };
    record({
      kind: "outbound",
      at,
      provider: name,
      method,
      path,
      headers,
      ...exchange,
      durationMs: now() - at,
      ...marks,
    });
  }

  for (const [name, config] of Object.entries(target.providers ?? {})) {
    const provider = await findProvider(name, config, context);
    const url = new URL(provider.url);
    // With no idle timeout, the recorder never closes a connection just as the app reuses it.
    const server = createServer({ keepAliveTimeout: 0 }, (request, response) =>
      recordCall(name, url, request, response),
    );
    variables[config.env] = throughRecorder(provider.url, await listenOnLoopback(server, teardown));
    providers.set(name, provider);
  }
  const proxy = isCopy(target) ? await openRefusingProxy(context, Object.values(variables), closing.signal) : {};
  teardown.add(() => closing.abort());

  return {
    name: "outbound",
    variables: () => ({ ...variables, ...proxy }),
    inFlight: () => [...calls],
    injectProviderFault(name, fault) {
      if (!providers.has(name)) {
        throw new UsageError({ seen: `No provider "${name}" is recorded.`, fix: suggest(name, [...providers.keys()]) });
      }
      const injection = { fault };
      faults.set(name, injection);
      return () => {
        if (faults.get(name) === injection) faults.delete(name);
      };
    },
    blindSpot() {
      if (providers.size === 0) return "The target names no `providers`.";
      for (const [name, { isUp }] of providers) if (!isUp()) return `The stand-in for "${name}" ended during the run.`;
      return called ? undefined : `No call came through ${Object.keys(variables).join(" or ")}.`;
    },
  };
}
