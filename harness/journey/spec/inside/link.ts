/** One Playwright process's line to Gauntlet. It knows which page the spec is on, and holds the spec before each action. */
import { AsyncLocalStorage } from "node:async_hooks";
import { createConnection } from "node:net";
import type { BirpcReturn } from "birpc";
import type { APIRequestContext, Page } from "playwright";
import type { TestInfo } from "playwright/test";
import { glanceAt, photograph } from "../../browser/glance.ts";
import { type ContextReport, makeGesture } from "../../browser/watch-context.ts";
import { connect, type GauntletSide, type PageState, type SpecSide, type Stop } from "../protocol.ts";

const LONGEST_STOP_MS = 600_000;

export class Link {
  page: Page | undefined;
  /** Stands in for the page in a test that has none. */
  request: APIRequestContext | undefined;
  readonly group = new AsyncLocalStorage<Stop["group"]>();
  readonly #socket: string;
  readonly #testInfo: () => TestInfo | undefined;
  /** Set while Gauntlet itself uses the page. */
  readonly #isOurs = new AsyncLocalStorage<boolean>();
  #gauntlet: BirpcReturn<GauntletSide, SpecSide> | undefined;
  #actions = 0;
  #admitted: Promise<void> = Promise.resolve();

  constructor(socket: string, testInfo: () => TestInfo | undefined) {
    this.#socket = socket;
    this.#testInfo = testInfo;
  }

  hear(report: ContextReport): void {
    this.#remote.hear(report).catch(() => {});
  }

  /** Actions that the spec starts side by side stay side by side: only the first of them stops. */
  async act<T>(kind: Stop["kind"], title: string, action: () => Promise<T>): Promise<T> {
    if (this.#isOurs.getStore()) return action();
    if (this.#actions++ === 0) this.#admitted = this.stop(kind, title);
    try {
      await this.#admitted;
      return await action();
    } finally {
      this.#actions--;
    }
  }

  /** The time that Gauntlet takes is not the test's. */
  async stop(kind: Stop["kind"], title: string): Promise<void> {
    const info = this.#testInfo();
    const [timeout, since] = [info?.timeout ?? 0, Date.now()];
    const hasFailed = info?.status === "failed" || info?.status === "timedOut";
    const extend = (byMs: number): void => void (timeout > 0 && !hasFailed && info?.setTimeout(timeout + byMs));
    extend(LONGEST_STOP_MS);
    await this.#remote.stop({ kind, title, group: this.group.getStore(), errors: hasFailed ? info.errors : undefined });
    extend(Date.now() - since);
  }

  get #remote(): BirpcReturn<GauntletSide, SpecSide> {
    this.#gauntlet ??= connect<GauntletSide, SpecSide>(createConnection(this.#socket), this.#side());
    return this.#gauntlet;
  }

  #side(): SpecSide {
    const onPage = async <T>(use: (page: Page) => Promise<T>): Promise<T | undefined> => {
      const { page } = this;
      return page && !page.isClosed() ? this.#isOurs.run(true, () => use(page)) : undefined;
    };
    return {
      glance: () => onPage(glanceAt),
      photograph: (glance) =>
        onPage(async (page) => (await photograph(page, glance, this.#remote.findHidden))?.toString("base64")),
      session: async () =>
        (await onPage(async (page) => ({ cookies: await page.context().cookies(), page: await stateOf(page) }))) ??
        this.request?.storageState(),
      makeGesture: (gesture) => onPage((page) => makeGesture(page, gesture)),
      setTimeout: (timeoutMs) => this.page?.setDefaultTimeout(timeoutMs),
    };
  }
}

/** A blank page has no storage. */
function stateOf(page: Page): Promise<PageState | undefined> {
  return page
    .evaluate(() => ({
      origin: location.origin,
      localStorage: Object.entries(localStorage),
      sessionStorage: Object.entries(sessionStorage),
    }))
    .then(
      (state) => ({ ...state, viewport: page.viewportSize() }),
      () => undefined,
    );
}
