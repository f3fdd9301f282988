/**
 * When the run's requests were with the app, on the database server's clock. Each is stored before it is sent, so a run
 * that is killed in the middle of one still knows of it.
 */
import { type RequestSpan, readRequests, saveAnswer, saveRequest } from "../journal/store.ts";
import type { Queryable } from "../journal/transaction.ts";
import { append } from "./kinship.ts";

/** How long the app is taken to have worked on a request whose answer was never noted. */
export const UNANSWERED_MS = 3_000;

const secondOf = (atMs: number): number => Math.floor(atMs / 1000);

export class Requests {
  readonly #open = new Set<RequestSpan>();
  readonly #bySecond = new Map<number, RequestSpan[]>();
  readonly #closing = new Set<Promise<unknown>>();

  /** Picks up what an earlier process stored. */
  async load(client: Queryable): Promise<void> {
    for (const span of await readRequests(client, UNANSWERED_MS)) this.#add(span);
  }

  /** Resolves, once the request may be sent, with what to call when it has been answered. */
  async open(client: Queryable, writes: boolean): Promise<() => Promise<void>> {
    const startedAt = performance.now();
    const { id, sentMs } = await saveRequest(client, writes);
    const span = { sentMs, answeredMs: Number.POSITIVE_INFINITY, writes };
    this.#open.add(span);
    return async () => {
      if (!this.#open.delete(span)) return;
      span.answeredMs = sentMs + (performance.now() - startedAt);
      this.#add(span);
      // An answer that cannot be stored leaves the request as a killed run would.
      const closing = saveAnswer(client, id, span.answeredMs).catch(() => span.answeredMs);
      this.#closing.add(closing);
      span.answeredMs = await closing;
      this.#closing.delete(closing);
    };
  }

  async stored(): Promise<void> {
    await Promise.all(this.#closing);
  }

  /** Those that were with the app at this time. */
  at(atMs: number): RequestSpan[] {
    const near = [...this.#open, ...(this.#bySecond.get(secondOf(atMs)) ?? [])];
    return near.filter(({ sentMs, answeredMs }) => sentMs <= atMs && atMs <= answeredMs);
  }

  #add(span: RequestSpan): void {
    for (let second = secondOf(span.sentMs); second <= secondOf(span.answeredMs); second++) {
      append(this.#bySecond, second, span);
    }
  }
}
