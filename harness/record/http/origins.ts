/** Where the browser may navigate and write: the app's own origin, and those that the config allows. */

export const LOOPBACK = new Set(["localhost", "127.0.0.1", "[::1]"]);

export class Origins {
  readonly #app: string;
  readonly #allowed: Set<string>;

  constructor(appUrl: string, allowed: string[]) {
    this.#app = originOf(appUrl);
    this.#allowed = new Set([this.#app, ...allowed.map(originOf)]);
  }

  isApp(url: string): boolean {
    return originOf(url) === this.#app;
  }

  allows(url: string): boolean {
    return this.#allowed.has(originOf(url));
  }
}

/** An app on 127.0.0.1 often writes `localhost` into its own links. */
function originOf(url: string): string {
  const { protocol, hostname, port } = new URL(url);
  return `${protocol}//${LOOPBACK.has(hostname) ? "localhost" : hostname}:${port}`;
}
