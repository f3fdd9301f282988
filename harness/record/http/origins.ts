/** Where the browser may navigate and write: the app's own origin, and those that the config allows. */
import { isUnderLocalhost } from "../../support/process/localhost.ts";

export const LOOPBACK = new Set(["localhost", "127.0.0.1", "[::1]"]);

export class Origins {
  readonly #app: string;
  readonly #allowed: Set<string>;
  readonly #ownsPort: boolean;

  /**
   * With `ownsPort`, Gauntlet started what listens there, so `tenant.localhost` on that port is the app too. On any
   * other port a router may send each name to a different app.
   */
  constructor(appUrl: string, allowed: string[], { ownsPort = false }: { ownsPort?: boolean } = {}) {
    this.#ownsPort = ownsPort;
    this.#app = originOf(appUrl, ownsPort);
    this.#allowed = new Set(allowed.map((origin) => originOf(origin, false)));
  }

  isApp(url: string): boolean {
    return originOf(url, this.#ownsPort) === this.#app;
  }

  allows(url: string): boolean {
    return this.isApp(url) || this.#allowed.has(originOf(url, false));
  }
}

/** An app often writes another name for this machine into its own links. */
function originOf(url: string, withSubdomains: boolean): string {
  const { protocol, hostname, port } = new URL(url);
  const isLocal = LOOPBACK.has(hostname) || (withSubdomains && isUnderLocalhost(hostname));
  return `${protocol}//${isLocal ? "localhost" : hostname}:${port}`;
}
