/** A browser session is one actor's browser context behind a proxy of its own. What happens on it goes into the history. */
import type { Browser, BrowserContext, BrowserContextOptions, Dialog, Page } from "playwright";
import { now } from "../../model/clock.ts";
import type { BrowserEvent } from "../../model/events.ts";
import { HttpProxy } from "../../record/http/http-proxy.ts";
import type { Traffic } from "../../record/http/traffic.ts";
import { clip } from "../../support/text/words.ts";
import { ControlsLog } from "./controls-log.ts";
import { CONTROLS_BINDING, type ControlsReport, reportControls } from "./controls-script.ts";
import { type Gesture, type PageReport, REPORT_BINDING, reportGestures } from "./page-scripts.ts";
import { PRESS_BINDING, type Press, reportPresses } from "./presses.ts";

const MAX_MESSAGE_CHARS = 2_000;

export interface BrowserSessionOptions {
  browser: Browser;
  traffic: Traffic;
  context: BrowserContextOptions;
  timeoutMs: number;
}

export class BrowserSession {
  readonly proxy: HttpProxy;
  readonly context: BrowserContext;
  readonly page: Page;
  /** How many clicks and Enters there have been, and the last of them. */
  gestures: { count: number; last?: Gesture } = { count: 0 };
  /** The presses that no step has taken yet. */
  readonly presses: Press[] = [];
  readonly #traffic: Traffic;

  private constructor(proxy: HttpProxy, page: Page, traffic: Traffic) {
    this.proxy = proxy;
    this.page = page;
    this.context = page.context();
    this.#traffic = traffic;
  }

  static async open({ browser, traffic, context: options, timeoutMs }: BrowserSessionOptions): Promise<BrowserSession> {
    const proxy = await HttpProxy.open(traffic);
    try {
      const context = await browser.newContext({ ...options, proxy: { server: proxy.url }, ignoreHTTPSErrors: true });
      context.setDefaultTimeout(timeoutMs);
      const browserSession = new BrowserSession(proxy, await context.newPage(), traffic);
      await browserSession.#listen();
      return browserSession;
    } catch (error) {
      proxy.close();
      throw error;
    }
  }

  /** Does the last gesture again, where it was, as an impatient person would. False when there was none. */
  async repeatGesture(): Promise<boolean> {
    const gesture = this.gestures.last;
    if (gesture?.type === "click") await this.page.mouse.click(gesture.x, gesture.y);
    if (gesture?.type === "enter") await this.page.keyboard.press("Enter");
    return gesture !== undefined;
  }

  async close(): Promise<void> {
    this.proxy.close();
    // The browser may be gone already.
    await this.context.close().catch(() => {});
  }

  async #listen(): Promise<void> {
    const { context, page } = this;
    const watchPage = (watched: Page): void => {
      watched.on("download", (download) => this.#note("download", "info", download.suggestedFilename()));
      watched.on("popup", (popup) => this.#note("popup", "info", popup.url()));
    };
    watchPage(page);
    context.on("page", watchPage);
    context.on("dialog", (dialog) => this.#answer(dialog));
    context.on("weberror", (failure) => this.#note("page-error", "error", failure.error().message));
    context.on("console", (message) => {
      const type = message.type();
      // The browser logs every 4xx, a missing favicon included, and the requests already show those.
      if (message.text().startsWith("Failed to load resource")) return;
      this.#note("console", type === "error" || type === "warning" ? type : "info", message.text());
    });
    const controls = new ControlsLog();
    this.proxy.onRequest = (exchange) => controls.attachTo(exchange);
    await Promise.all([
      context.exposeFunction(CONTROLS_BINDING, (report: ControlsReport) => controls.hear(report)),
      context.addInitScript(reportControls, CONTROLS_BINDING),
      context.exposeFunction(REPORT_BINDING, (report: PageReport) => this.#hear(report)),
      context.addInitScript(reportGestures, REPORT_BINDING),
      context.exposeFunction(PRESS_BINDING, (press: Press) => void this.presses.push(press)),
      context.addInitScript(reportPresses, PRESS_BINDING),
    ]);
  }

  #hear(report: PageReport): void {
    if (report.type === "password") this.#traffic.options.secrets.addTyped(report.value);
    else this.gestures = { count: this.gestures.count + 1, last: report };
  }

  /** The actor meant their click, so they agree, unless the journey answers dialogs itself. */
  #answer(dialog: Dialog): void {
    this.#note("dialog", "info", `${dialog.type()}: ${dialog.message()}`);
    const listeners = (emitter: object | null): number =>
      (emitter as NodeJS.EventEmitter | null)?.listenerCount("dialog") ?? 0;
    const journeyAnswers = listeners(dialog.page()) > 0 || listeners(this.context) > 1;
    if (!journeyAnswers) dialog.accept(dialog.defaultValue()).catch(() => {});
  }

  #note(type: BrowserEvent["type"], level: BrowserEvent["level"], text: string): void {
    this.#traffic.options.record({ kind: "browser", at: now(), type, level, text: clip(text, MAX_MESSAGE_CHARS) });
  }
}
