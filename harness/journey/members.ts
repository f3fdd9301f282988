/** Members are actors without a browser: each has a cookie jar of their own, behind one shared proxy. */
import type { APIRequestContext, BrowserContextOptions } from "playwright";
import type { Actor, Member } from "../project/journey.ts";
import { HttpProxy } from "../record/http/http-proxy.ts";
import type { Traffic } from "../record/http/traffic.ts";
import { loadPlaywright } from "./browser/load-playwright.ts";

export class Members {
  readonly proxy: HttpProxy;
  readonly #options: BrowserContextOptions;
  readonly #contexts: APIRequestContext[] = [];

  private constructor(proxy: HttpProxy, options: BrowserContextOptions) {
    this.proxy = proxy;
    this.#options = options;
  }

  static async open(traffic: Traffic, options: BrowserContextOptions): Promise<Members> {
    return new Members(await HttpProxy.open(traffic), options);
  }

  async add(actor: Actor): Promise<Member> {
    const { baseURL, extraHTTPHeaders, httpCredentials } = this.#options;
    const request = await loadPlaywright().request.newContext({
      baseURL,
      extraHTTPHeaders,
      httpCredentials,
      proxy: { server: this.proxy.url },
      ignoreHTTPSErrors: true,
    });
    this.#contexts.push(request);
    return { actor, request };
  }

  async close(): Promise<void> {
    this.proxy.close();
    await Promise.all(this.#contexts.splice(0).map((context) => context.dispose()));
  }
}
