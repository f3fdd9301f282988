/**
 * A spec may name the address where its app usually runs, such as localhost:3000, while Gauntlet's runs on another port.
 * An alias leads that address to the app, and never to whatever listens there. The app and the history see only the
 * app's own address, and the browser sees only the one that it asked for.
 */
import type { IncomingHttpHeaders } from "node:http";
import { LOOPBACK, type Origins } from "./origins.ts";

interface Addressed {
  url: string;
  headers: IncomingHttpHeaders;
}

export class Alias {
  readonly #app: URL;
  readonly #origins: Origins;
  #usual: URL | undefined;
  #isSettled: boolean;

  /** Without `usualUrl`, it is where the first request goes, if that is on this machine and is not allowed already. */
  constructor(appUrl: string, usualUrl: string | undefined, origins: Origins) {
    this.#app = new URL(appUrl);
    this.#origins = origins;
    this.#usual = usualUrl === undefined ? undefined : new URL(usualUrl);
    this.#isSettled = usualUrl !== undefined;
  }

  /** The request as the app is to get it. */
  inward<R extends Addressed>(request: R): R {
    this.#settle(request.url);
    const headers = { ...request.headers };
    if (this.#covers(request.url)) headers.host = this.#app.host;
    if (this.#covers(headers.origin)) headers.origin = this.#app.origin;
    if (this.#covers(headers.referer)) headers.referer = moved(headers.referer, this.#app.origin);
    return { ...request, headers, url: this.#covers(request.url) ? moved(request.url, this.#app.origin) : request.url };
  }

  /** The answer's headers for whoever asked at `askedUrl`. */
  outward(askedUrl: string, headers: IncomingHttpHeaders): IncomingHttpHeaders {
    const { location = "" } = headers;
    const leadsToApp = URL.canParse(location) && new URL(location).origin === this.#app.origin;
    return leadsToApp && this.#covers(askedUrl)
      ? { ...headers, location: moved(location, new URL(askedUrl).origin) }
      : headers;
  }

  #settle(url: string): void {
    if (this.#isSettled || !LOOPBACK.has(new URL(url).hostname)) return;
    this.#isSettled = true;
    if (!this.#origins.allows(url)) this.#usual = new URL(url);
  }

  #covers(url: string | undefined): url is string {
    const usual = this.#usual;
    if (!usual || url === undefined || !URL.canParse(url) || this.#origins.isApp(url)) return false;
    const { protocol, hostname, port } = new URL(url);
    const isSameHost = hostname === usual.hostname || (LOOPBACK.has(hostname) && LOOPBACK.has(usual.hostname));
    return isSameHost && protocol === usual.protocol && port === usual.port;
  }
}

function moved(url: string, origin: string): string {
  const { pathname, search, hash } = new URL(url);
  return `${origin}${pathname}${search}${hash}`;
}
