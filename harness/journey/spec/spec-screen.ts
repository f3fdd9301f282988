/**
 * The actor's screen while a spec plays. Checks and trials later use Gauntlet's own browser in the actor's name, so at
 * each look that browser is given the spec's cookies, and in the end its storage and its size.
 */

import type { Cookie } from "playwright";
import { within } from "../../support/process/within.ts";
import type { BrowserSession, Screen } from "../browser/browser-session.ts";
import { BLANK_GLANCE, type Glance } from "../browser/glance.ts";
import type { Gesture } from "../browser/page-scripts.ts";
import type { Inspector } from "../inspector.ts";
import type { JourneyRun } from "../journey-run.ts";
import type { PageState, SpecSide } from "./protocol.ts";

const LOOK_TIMEOUT_MS = 15_000;

export class SpecScreen implements Screen {
  /** The process whose action was the last. */
  peer: SpecSide | undefined;
  readonly #browserSession: BrowserSession;
  readonly #inspector: Inspector;
  #cookies: Cookie[] = [];
  #page: PageState | undefined;

  constructor({ browserSession, inspector }: JourneyRun) {
    this.#inspector = inspector;
    this.#browserSession = browserSession;
  }

  async glance(): Promise<Glance> {
    const glance = await this.#ask((peer) => peer.glance());
    this.#inspector.pageUrl = glance?.url ?? this.#inspector.pageUrl;
    return glance ?? BLANK_GLANCE;
  }

  async photograph(glance: Glance): Promise<Buffer | undefined> {
    const picture = await this.#ask((peer) => peer.photograph(glance));
    return picture ? Buffer.from(picture, "base64") : undefined;
  }

  async cookies(): Promise<Cookie[]> {
    const session = await this.#ask((peer) => peer.session());
    if (!session) return this.#cookies;
    this.#cookies = session.cookies;
    this.#page = session.page ?? this.#page;
    await this.#browserSession.context.clearCookies();
    await this.#browserSession.context.addCookies(session.cookies);
    return session.cookies;
  }

  makeGesture(gesture: Gesture): Promise<void> {
    return this.#ask((peer) => peer.makeGesture(gesture));
  }

  setTimeout(timeoutMs: number): void {
    void this.#ask(async (peer) => peer.setTimeout(timeoutMs));
  }

  async handOver(): Promise<void> {
    const { context, page } = this.#browserSession;
    if (!this.#page) return;
    await context.addInitScript(restoreStorage, this.#page);
    if (this.#page.viewport) await page.setViewportSize(this.#page.viewport);
  }

  /** A process that has ended, or a page that hangs, shows nothing. */
  async #ask<T>(question: (peer: SpecSide) => Promise<T>): Promise<T | undefined> {
    const { peer } = this;
    if (!peer) return undefined;
    const answer = (async () => question(peer))().catch(() => undefined);
    return within(LOOK_TIMEOUT_MS, answer);
  }
}

/** Runs inside the page. */
function restoreStorage(state: PageState): void {
  if (location.origin !== state.origin) return;
  for (const kind of ["localStorage", "sessionStorage"] as const) {
    for (const [key, value] of state[kind]) if (window[kind].getItem(key) === null) window[kind].setItem(key, value);
  }
}
