/** Follows the person's hands on a browser session, and hands their moves out a turn at a time. */
import type { Page } from "playwright";
import type { BrowserSession } from "../../journey/browser/browser-session.ts";
import { now } from "../../model/clock.ts";
import { poll } from "../../support/process/poll.ts";
import { within } from "../../support/process/within.ts";
import type { Link, Move, PageNews } from "./moves.ts";
import { installHandles } from "./page-handles.ts";
import { PAGE_KEYS, reportMoves } from "./page-moves.ts";

const PAGE_WAIT_MS = 10_000;
const CLOCK_SLACK_MS = 2;
/** Moves that only get a form ready. */
const PREPARING: Move["type"][] = ["fill", "check", "select", "upload"];

export class Person {
  /** They did something in a frame or another tab, which no move stands for. */
  hasStrayed = false;
  readonly #page: Page;
  readonly #turns: Move[][] = [];
  #preparing: Move[] = [];
  #links: Link[] = [];
  /** The address that the tab last asked for, before any redirect. */
  #requested = "";
  #isArrivalExplained = false;
  #historyEntry = 0;

  private constructor(page: Page) {
    this.#page = page;
  }

  static async follow({ context, page }: BrowserSession): Promise<Person> {
    const person = new Person(page);
    await context.exposeBinding(PAGE_KEYS.news, ({ frame }, news: PageNews) => {
      if (frame === page.mainFrame()) person.#hear(news);
      else if ("handle" in news && frame.url() !== "about:blank") person.hasStrayed = true;
    });
    await context.addInitScript(installHandles, PAGE_KEYS.handleOf);
    await context.addInitScript(reportMoves, PAGE_KEYS);
    page.on("request", (request) => {
      const isFirstHop = request.isNavigationRequest() && !request.redirectedFrom();
      if (isFirstHop && request.frame() === page.mainFrame()) person.#requested = request.url();
    });
    // The page set out for a file, and so never arrives anywhere.
    page.on("download", () => {
      person.#isArrivalExplained = false;
    });
    return person;
  }

  get hasTurn(): boolean {
    return this.#turns.length > 0;
  }

  nextTurn(): Move[] | undefined {
    return this.#turns.shift();
  }

  /** Takes the tab to `url` for them, as the move that is given. */
  async lead(url: string, move: Move): Promise<void> {
    this.#isArrivalExplained = true;
    this.#add(move);
    await this.#page.goto(url, { waitUntil: "commit" });
  }

  /** A tick or a choice that makes the page write is a turn by itself. */
  noticeWrite(at: number): void {
    const last = this.#preparing.at(-1);
    if (last && last.at <= at && last.type !== "fill") this.#endTurn();
  }

  /** Waits for the page to act on the last move and, if it sets out for another page, for that one to load. */
  async waitForPage(signal: AbortSignal): Promise<void> {
    const page = this.#page;
    const catchUp = async (): Promise<void> => {
      // A navigation destroys the evaluation, which is as good an answer.
      await page.evaluate(() => new Promise((resolve) => setTimeout(resolve))).catch(() => {});
      await poll(() => !this.#isArrivalExplained || page.isClosed(), { timeoutMs: PAGE_WAIT_MS, everyMs: 20, signal });
      await page.waitForLoadState();
    };
    // A page that never loads, or has been closed, still had machinery behind it.
    await within(
      PAGE_WAIT_MS,
      catchUp().catch(() => {}),
    );
  }

  #hear(news: PageNews): void {
    // The page reads the wall clock, and rounds it.
    const onOurClock = (at: number): number => at + (now() - Date.now()) - CLOCK_SLACK_MS;
    if (news.type === "depart") this.#isArrivalExplained = true;
    else if (news.type === "links") this.#links = news.links;
    else if (news.type === "arrive") this.#arrive({ ...news, at: onOurClock(news.at) });
    else this.#add({ ...news, at: onOurClock(news.at) });
  }

  #arrive({ at, how, entry }: Extract<PageNews, { type: "arrive" }>): void {
    const wentBack = entry < this.#historyEntry;
    const isExplained = this.#isArrivalExplained;
    this.#historyEntry = entry;
    this.#isArrivalExplained = false;
    if (isExplained) return;

    this.#preparing = [];
    const link = this.#links.find(({ url }) => url === this.#requested);
    if (how === "reload") this.#add({ type: "reload", at });
    else if (how === "back_forward") this.#add({ type: wentBack ? "back" : "forward", at });
    else this.#add(link ? { type: "click", at, handle: link.handle } : { type: "goto", at, url: this.#requested });
  }

  #add(move: Move): void {
    const last = this.#preparing.at(-1);
    const isStillTyping =
      move.type === "fill" && last?.type === "fill" && last.handle.fallback === move.handle.fallback;
    // A password that is revealed half-way through typing is still a password.
    if (isStillTyping) last.value = move.value;
    else this.#preparing.push(move);
    if (!PREPARING.includes(move.type)) this.#endTurn();
  }

  #endTurn(): void {
    this.#turns.push(this.#preparing);
    this.#preparing = [];
  }
}
