/** A browser session is one actor's browser context behind a proxy of its own. What happens on it goes into the history. */
import type { Browser, BrowserContext, BrowserContextOptions, Cookie, Page } from "playwright";
import { now } from "../../model/clock.ts";
import { HttpProxy } from "../../record/http/http-proxy.ts";
import type { Traffic } from "../../record/http/traffic.ts";
import { clip } from "../../support/text/words.ts";
import { ControlsLog } from "./controls-log.ts";
import { findHiddenBy, type Glance, glanceAt, photograph } from "./glance.ts";
import type { Gesture } from "./page-scripts.ts";
import type { Press } from "./presses.ts";
import { type ContextReport, makeGesture, watchContext } from "./watch-context.ts";

const MAX_MESSAGE_CHARS = 2_000;

export interface BrowserSessionOptions {
  browser: Browser;
  traffic: Traffic;
  context: BrowserContextOptions;
  timeoutMs: number;
}

/** The page that the actor is on: the session's own or, while a spec plays, the spec's. */
export interface Screen {
  glance(): Promise<Glance>;
  photograph(glance: Glance): Promise<Buffer | undefined>;
  cookies(): Promise<Cookie[]>;
  makeGesture(gesture: Gesture): Promise<void>;
  /** How long each of the actor's next actions may take. */
  setTimeout(timeoutMs: number): void;
}

export class BrowserSession {
  readonly proxy: HttpProxy;
  readonly context: BrowserContext;
  readonly page: Page;
  screen: Screen;
  /** How many clicks and Enters there have been, and the last of them. */
  gestures: { count: number; last?: Gesture } = { count: 0 };
  /** The presses that no step has taken yet. */
  readonly presses: Press[] = [];
  readonly #traffic: Traffic;
  readonly #controls = new ControlsLog();

  private constructor(proxy: HttpProxy, page: Page, traffic: Traffic) {
    this.proxy = proxy;
    this.page = page;
    this.context = page.context();
    this.#traffic = traffic;
    this.screen = {
      glance: () => glanceAt(page),
      photograph: (glance) => photograph(page, glance, findHiddenBy(traffic.options.secrets)),
      cookies: () => this.context.cookies(),
      makeGesture: (gesture) => makeGesture(page, gesture),
      setTimeout: (timeoutMs) => this.context.setDefaultTimeout(timeoutMs),
    };
    proxy.onRequest = (exchange) => this.#controls.attachTo(exchange);
  }

  static async open({ browser, traffic, context: options, timeoutMs }: BrowserSessionOptions): Promise<BrowserSession> {
    const proxy = await HttpProxy.open(traffic);
    try {
      const context = await browser.newContext({ ...options, proxy: { server: proxy.url }, ignoreHTTPSErrors: true });
      context.setDefaultTimeout(timeoutMs);
      const browserSession = new BrowserSession(proxy, await context.newPage(), traffic);
      // The actor meant their click, so they agree, unless the journey answers dialogs itself.
      await watchContext(
        context,
        (report) => browserSession.hear(report),
        (dialog) => dialog.accept(dialog.defaultValue()),
      );
      return browserSession;
    } catch (error) {
      proxy.close();
      throw error;
    }
  }

  /** Does the last gesture again, where it was, as an impatient person would. */
  async repeatGesture(): Promise<void> {
    if (this.gestures.last) await this.screen.makeGesture(this.gestures.last);
  }

  async close(): Promise<void> {
    this.proxy.close();
    // The browser may be gone already.
    await this.context.close().catch(() => {});
  }

  hear(report: ContextReport): void {
    const { secrets, record } = this.#traffic.options;
    if (report.type === "password") secrets.addTyped(report.value);
    else if (report.type === "controls") this.#controls.hear(report.report);
    else if (report.type === "press") this.presses.push(report.press);
    else if (report.type === "event")
      record({ kind: "browser", at: now(), ...report.event, text: clip(report.event.text, MAX_MESSAGE_CHARS) });
    else this.gestures = { count: this.gestures.count + 1, last: report };
  }
}
