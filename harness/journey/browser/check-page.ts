import type { Page } from "playwright";
import type { BrowserSession } from "./browser-session.ts";

/**
 * The `page` that checks get. They read the actor's own page, until one navigates: that happens in a side tab, so that
 * no check moves the actor.
 */
export class CheckPage {
  readonly #browserSession: BrowserSession;
  #sideTab: Page | undefined;

  constructor(browserSession: BrowserSession) {
    this.#browserSession = browserSession;
  }

  get page(): Page {
    return new Proxy(this.#browserSession.page, {
      get: (actorsPage, property) => {
        if (property === "goto") return this.goto;
        const page = this.#sideTab ?? actorsPage;
        if (property !== "then" && page.url() === "about:blank") throw new Error("No page is open yet.");
        const value: unknown = Reflect.get(page, property);
        return typeof value === "function" ? value.bind(page) : value;
      },
    });
  }

  readonly goto: Page["goto"] = async (url, options) => {
    this.#sideTab ??= await this.#browserSession.context.newPage();
    return this.#sideTab.goto(url, options);
  };

  async closeSideTab(): Promise<void> {
    await this.#sideTab?.close();
    this.#sideTab = undefined;
  }
}
