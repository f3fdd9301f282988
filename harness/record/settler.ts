/**
 * Says when the machinery is quiet: nothing is in flight, and nothing new has happened for a moment. Whatever repeats
 * by itself, such as a poll, stops counting as new, so a page that never rests still settles.
 */

import { now } from "../model/clock.ts";
import type { HistoryEvent, RequestEvent } from "../model/events.ts";
import { poll } from "../support/process/poll.ts";
import type { Work } from "./observers.ts";

/** A read that is open for longer is taken for a long poll. */
const LONG_POLL_MS = 2_500;
/** Alike events that are closer than this belong to one burst of work. */
const BURST_MS = 6;
const BEATS_TO_BE_BACKGROUND = 3;
/** A worker's slots poll together, so one beat may hold this many alike reads. */
const MAX_READS_PER_BEAT = 32;

export interface SettlerOptions {
  requests(): { event: RequestEvent; writes: boolean }[];
  work(): Work[];
  signal: AbortSignal;
}

/** Evidence that ends a wait for a long silence. It is asked for once in every short one. */
export interface Shortcut {
  afterMs: number;
  isDone(): Promise<boolean>;
}

export class Settler {
  readonly #options: SettlerOptions;
  readonly #longPolls = new Set<string>();
  /** Statements that have outlasted a wait, such as a worker's blocking read. */
  readonly #endless = new Set<string>();
  /** Statements that have been seen to repeat by themselves. One that finds no row is no news in a later wait either. */
  readonly #polls = new Set<string>();
  readonly #beats = new Map<string, { count: number; size: number; lastAt: number }>();
  #lastActivityAt = 0;
  /** Work that began before this is not waited for. */
  #givenUpAt = 0;
  #waiting = false;

  constructor(options: SettlerOptions) {
    this.#options = options;
  }

  notice(event: HistoryEvent): void {
    const signature = this.#waiting ? signatureOf(event) : undefined;
    const foundNothing = event.kind === "sql" && !event.rows && !event.error;
    if (signature === undefined || (foundNothing && this.#polls.has(signature))) return;
    const beat = this.#beats.get(signature) ?? { count: 0, size: 0, lastAt: 0 };
    const inBurst = now() - beat.lastAt < BURST_MS;
    const size = inBurst ? beat.size + 1 : 1;
    this.#beats.set(signature, { count: beat.count + (inBurst ? 0 : 1), size, lastAt: now() });
    if (foundNothing && beat.count >= BEATS_TO_BE_BACKGROUND) this.#polls.add(signature);
    const isRead = event.kind === "sql" && (!event.rows || event.command === "SELECT");
    const isWork = inBurst && !(isRead && size <= MAX_READS_PER_BEAT);
    if (isWork || beat.count < BEATS_TO_BE_BACKGROUND) this.#lastActivityAt = now();
  }

  /** Whatever is under way now was not set off by what comes next. */
  ignoreEarlierWork(): void {
    this.#givenUpAt = now();
  }

  /** Resolves with nothing once it is quiet, or with what was still going on when the time ran out. */
  async settle(quietMs: number, timeoutMs: number, shortcut?: Shortcut): Promise<string | undefined> {
    this.#beats.clear();
    this.#lastActivityAt = now();
    this.#waiting = true;
    const isQuietFor = (ms: number): boolean => this.#busyWith() === undefined && now() - this.#lastActivityAt >= ms;
    let askedAbout: number | undefined;
    const isQuiet = async (): Promise<boolean> => {
      if (isQuietFor(quietMs)) return true;
      if (!shortcut || askedAbout === this.#lastActivityAt || !isQuietFor(shortcut.afterMs)) return false;
      askedAbout = this.#lastActivityAt;
      return (await shortcut.isDone()) && isQuietFor(shortcut.afterMs);
    };
    try {
      if (await poll(isQuiet, { timeoutMs: timeoutMs + quietMs, everyMs: 2, signal: this.#options.signal }))
        return undefined;
      const busyWith = this.#busyWith() ?? "a steady stream of new work";
      for (const { kind, description } of this.#options.work())
        if (kind === "statement") this.#endless.add(description);
      this.ignoreEarlierWork();
      return busyWith;
    } finally {
      this.#waiting = false;
    }
  }

  #busyWith(): string | undefined {
    for (const { event, writes } of this.#options.requests()) {
      if (!writes && !event.asset && now() - event.at > LONG_POLL_MS) this.#longPolls.add(event.route);
      const isBackground = !writes && (this.#longPolls.has(event.route) || this.#isBeating(event.route));
      if (!isBackground && event.at > this.#givenUpAt) return `the request ${event.route}`;
    }
    return this.#options
      .work()
      .find(({ since, description }) => since > this.#givenUpAt && !this.#endless.has(description))?.description;
  }

  #isBeating(signature: string): boolean {
    return (this.#beats.get(signature)?.count ?? 0) >= BEATS_TO_BE_BACKGROUND;
  }
}

function signatureOf(event: HistoryEvent): string | undefined {
  switch (event.kind) {
    case "request":
      return event.route;
    case "sql":
      return event.text;
    case "outbound":
      return `${event.provider} ${event.path}`;
    case "mail":
      return `mail ${event.to}`;
    case "span":
      return `span ${event.name}`;
    default:
      return undefined;
  }
}
