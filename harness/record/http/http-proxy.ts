/**
 * The HTTP proxy is what all of an actor's traffic passes. Unlike Playwright's routing it sees every hop of a
 * redirect, service workers and the bytes of an upload, in any browser. It keeps the actor inside the allowed origins,
 * and lets a trial hold a request or its answer.
 */
import { once } from "node:events";
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { buffer } from "node:stream/consumers";
import { TLSSocket } from "node:tls";
import { now } from "../../model/clock.ts";
import { isWrite, isWriteRequest } from "../../model/route.ts";
import { type Exchange, isBrowsersOwn, isNavigation, type RawRequest } from "./exchange.ts";
import { type Traffic, withoutHopByHop } from "./traffic.ts";
import { openTunnel, relayUpgrade } from "./tunnel.ts";

export interface ProxyHooks {
  /** The request waits for it. */
  beforeRequest?(exchange: Exchange): Promise<void> | void;
  /** The app has answered, and the answer waits for it. */
  beforeAnswer?(exchange: Exchange): Promise<void> | void;
}

const MAX_HEADER_BYTES = 256 * 1024;

export class HttpProxy {
  hooks: ProxyHooks = {};
  /** Told of each request before the hooks are, whoever has set them. */
  onRequest?: (exchange: Exchange) => void;
  readonly #traffic: Traffic;
  readonly #server = http.createServer({ maxHeaderSize: MAX_HEADER_BYTES, keepAliveTimeout: 0, requestTimeout: 0 });
  readonly #sockets = new Set<Duplex>();
  readonly #underWay = new Set<AbortController>();

  private constructor(traffic: Traffic) {
    this.#traffic = traffic;
    this.#server.on("connection", (socket: Duplex) => {
      this.#sockets.add(socket);
      socket.on("error", () => socket.destroy()).on("close", () => this.#sockets.delete(socket));
    });
    this.#server.on("connect", (_, socket) => openTunnel(this.#server, socket));
    this.#server.on("upgrade", (incoming, socket) => this.#upgrade(incoming, socket));
    this.#server.on("request", (incoming, outgoing) => {
      this.#pass(incoming, outgoing).catch(() => outgoing.destroy());
    });
  }

  static async open(traffic: Traffic): Promise<HttpProxy> {
    const proxy = new HttpProxy(traffic);
    await once(proxy.#server.listen(0, "127.0.0.1"), "listening");
    return proxy;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Lets nothing more in. Writes that the app has already been sent are still followed to their end. */
  shut(): void {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  close(): void {
    this.shut();
    for (const request of this.#underWay) request.abort();
  }

  async #pass(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const { method = "GET", headers } = incoming;
    const asked: RawRequest = { method, url: urlOf(incoming), headers, body: await buffer(incoming) };
    const request = this.#traffic.alias?.inward(asked) ?? asked;
    const isForeign = !this.#traffic.options.origins.allows(request.url);
    if (isForeign && isBrowsersOwn(request)) {
      outgoing.writeHead(403).end();
      return;
    }
    if (isForeign && (isWrite(method) || isNavigation(request))) {
      const reason = this.#block(isNavigation(request) ? "navigation" : method, request.url);
      outgoing.writeHead(403, { "content-type": "text/plain" }).end(reason);
      return;
    }

    const underWay = new AbortController();
    this.#underWay.add(underWay);
    const exchange = this.#traffic.begin(request);
    // The app goes on with a write that the page has given up on, so the step still has to wait for it.
    if (!isWriteRequest(exchange.event)) outgoing.on("close", () => outgoing.writableFinished || underWay.abort());
    try {
      await this.#relay(exchange, asked.url, outgoing, underWay.signal);
    } finally {
      this.#traffic.inFlight.delete(exchange);
      this.#underWay.delete(underWay);
    }
  }

  async #relay(exchange: Exchange, askedUrl: string, outgoing: ServerResponse, signal: AbortSignal): Promise<void> {
    this.onRequest?.(exchange);
    await this.hooks.beforeRequest?.(exchange);
    const response = await this.#traffic.forward(exchange, signal);
    if (!response) {
      outgoing.writeHead(502, { "content-type": "text/plain" }).end(`No answer: ${exchange.event.failure}`);
      return;
    }
    response.on("error", () => outgoing.destroy());
    await this.hooks.beforeAnswer?.(exchange);
    const headers = withoutHopByHop(response.headers);
    outgoing.writeHead(response.statusCode ?? 502, this.#traffic.alias?.outward(askedUrl, headers) ?? headers);
    // A stream's head must not wait for its first event.
    if (!response.headers["content-length"]) outgoing.flushHeaders();
    if (!outgoing.destroyed) response.pipe(outgoing);
    outgoing.on("close", () => (response.headers["content-length"] ? response.resume() : response.destroy()));
    await this.#traffic.read(exchange, response);
  }

  #upgrade(incoming: IncomingMessage, socket: Duplex): void {
    const { origins, verifyCertificates, secrets } = this.#traffic.options;
    const asked = { url: urlOf(incoming), headers: incoming.headers };
    const request = this.#traffic.alias?.inward(asked) ?? asked;
    const url = new URL(request.url);
    secrets.learnUrl(url.href);
    if (!origins.allows(url.href)) {
      this.#block("WebSocket", url.href);
      socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
      return;
    }
    const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    relayUpgrade(
      url,
      `GET ${url.pathname}${url.search} HTTP/1.1\r\n${headers.join("")}\r\n`,
      socket,
      verifyCertificates,
    );
  }

  #block(what: string, url: string): string {
    const text = `Blocked a ${what} to ${new URL(url).origin}, which is not the target's origin or in \`allow.origins\`.`;
    const level = what === "navigation" ? "error" : "warning";
    this.#traffic.options.record({ kind: "browser", at: now(), type: "blocked", level, text });
    return text;
  }
}

function urlOf({ url = "/", headers, socket }: IncomingMessage): string {
  if (!url.startsWith("/")) return url.replace(/^ws/, "http");
  return `${socket instanceof TLSSocket ? "https" : "http"}://${headers.host}${url}`;
}
