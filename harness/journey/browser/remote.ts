/**
 * A browser on a Playwright server has to reach its proxy, which listens on this machine's loopback. Playwright's own
 * tunnel does not carry a context that has a proxy. So each proxy gets a relay on the address by which this machine
 * reaches the server, and the relay lets in that server alone.
 */
import { once } from "node:events";
import net, { type AddressInfo } from "node:net";
import type { Browser, BrowserType } from "playwright";
import { RigFault } from "../../support/errors.ts";

const CONNECT_TIMEOUT_MS = 30_000;
const WAY_BACK_TIMEOUT_MS = 15_000;

/** The two ends of a connection to the server. */
interface Route {
  here: string;
  there: string;
}

export async function connectToRemote(engine: BrowserType, endpoint: string): Promise<Browser> {
  const browser = await engine.connect(endpoint, { timeout: CONNECT_TIMEOUT_MS });
  try {
    const route = await routeTo(new URL(endpoint));
    await proveWayBack(browser, route);
    relayGates(browser, route);
    return browser;
  } catch (error) {
    await browser.close();
    throw error;
  }
}

async function routeTo({ hostname, port, protocol }: URL): Promise<Route> {
  const isSecure = protocol === "wss:" || protocol === "https:";
  const socket = net.connect({ host: hostname.replace(/^\[|\]$/g, ""), port: Number(port) || (isSecure ? 443 : 80) });
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
    return { here: socket.localAddress as string, there: socket.remoteAddress as string };
  } finally {
    socket.destroy();
  }
}

function relayGates(browser: Browser, route: Route): void {
  const newContext = browser.newContext.bind(browser);
  browser.newContext = async (options = {}) => {
    if (!options.proxy) return newContext(options);
    const proxy = new URL(options.proxy.server);
    const relay = await listenFor(route, (socket) => {
      const onward = net.connect({ host: proxy.hostname, port: Number(proxy.port), noDelay: true });
      onward.on("error", () => socket.destroy());
      socket.on("close", () => onward.destroy());
      socket.pipe(onward).pipe(socket);
    });
    try {
      const context = await newContext({ ...options, proxy: { server: relay.url } });
      return context.on("close", relay.close);
    } catch (error) {
      relay.close();
      throw error;
    }
  };
}

/** Without this, a firewall would look like an app whose first page never loads. */
async function proveWayBack(browser: Browser, route: Route): Promise<void> {
  let hasCalled = false;
  const listener = await listenFor(route, (socket) => {
    hasCalled = true;
    socket.destroy();
  });
  try {
    const context = await browser.newContext();
    // The server makes the request. It gets no answer, because only its arrival matters.
    await context.request.get(listener.url, { timeout: WAY_BACK_TIMEOUT_MS }).catch(() => {});
    await context.close();
  } finally {
    listener.close();
  }
  if (hasCalled) return;
  throw new RigFault({
    seen: `The Playwright server at ${route.there} cannot connect back to this machine at ${route.here}.`,
    why: "All of the browser's traffic has to pass through Gauntlet.",
    fix: "Put both on one network, with no NAT or firewall between them. For a container, use its own address or `--network host`.",
  });
}

async function listenFor(route: Route, serve: (socket: net.Socket) => void): Promise<{ url: string; close(): void }> {
  const server = net.createServer({ noDelay: true }, (socket) => {
    socket.on("error", () => socket.destroy());
    if (socket.remoteAddress === route.there || socket.remoteAddress === route.here) serve(socket);
    else socket.destroy();
  });
  await once(server.listen(0, route.here), "listening");
  const host = net.isIPv6(route.here) ? `[${route.here}]` : route.here;
  return { url: `http://${host}:${(server.address() as AddressInfo).port}`, close: () => void server.close() };
}
