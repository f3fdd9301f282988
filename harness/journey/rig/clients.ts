/** Everything that sends requests to the app: browser sessions, and members without a browser. */

import type { Browser, BrowserContextOptions } from "playwright";
import type { Traffic } from "../../record/http/traffic.ts";
import type { Quiet } from "../../record/quiet.ts";
import { BrowserSession } from "../browser/browser-session.ts";
import type { Launching } from "../browser/launch.ts";
import { Members } from "../members.ts";

export interface ClientsOptions {
  browser: Browser;
  launching: Launching;
  contextOptions: BrowserContextOptions;
  traffic: Traffic;
  quiet: Quiet;
  /** Gauntlet started the app, and so can stop it. */
  ownsApp: boolean;
}

export class Clients {
  readonly #options: ClientsOptions;
  readonly #open = new Set<BrowserSession | Members>();

  constructor(options: ClientsOptions) {
    this.#options = options;
  }

  get launching(): Launching {
    return this.#options.launching;
  }

  get hasSavedLogin(): boolean {
    return this.#options.contextOptions.storageState !== undefined;
  }

  async openBrowser(
    timeoutMs: number = this.#options.quiet.timeoutMs,
    changes: BrowserContextOptions = {},
  ): Promise<BrowserSession> {
    const { browser, traffic, contextOptions } = this.#options;
    return this.#keep(
      await BrowserSession.open({ browser, traffic, context: { ...contextOptions, ...changes }, timeoutMs }),
    );
  }

  async openMembers(): Promise<Members> {
    return this.#keep(await Members.open(this.#options.traffic, this.#options.contextOptions));
  }

  async close(...used: (BrowserSession | Members)[]): Promise<void> {
    await Promise.all(used.filter((one) => this.#open.delete(one)).map((one) => one.close()));
  }

  /** Stops all traffic. An app that Gauntlet cannot stop gets time to finish its writes, or they would outlive the restore. */
  async closeAll(): Promise<void> {
    const { quiet, ownsApp } = this.#options;
    for (const { proxy } of this.#open) proxy.shut();
    if (!ownsApp) await quiet.awaitWriteRequests();
    await this.close(...this.#open);
    if (!ownsApp) await quiet.awaitLastWrites();
  }

  #keep<T extends BrowserSession | Members>(opened: T): T {
    this.#open.add(opened);
    return opened;
  }
}
