/**
 * What the run's requests carried, as fingerprints, and when each was with the app, on the database server's clock. Each
 * is stored before it is sent, so a run that is killed in the middle of one still knows of it.
 */
import { append } from "../../../support/group.ts";
import { fingerprint } from "../../../support/text/fingerprint.ts";
import type { AnswerNote, RequestNote } from "../journal/journal.ts";
import { type Carried, type RequestSpan, readRequests, saveAnswer, saveRequest } from "../journal/store.ts";
import type { Queryable } from "../journal/transaction.ts";

/** How long the app is taken to have worked on a request whose answer was never noted. */
export const UNANSWERED_MS = 3_000;

const secondOf = (atMs: number): number => Math.floor(atMs / 1000);
const prints = (values: (string | Uint8Array)[] = []): string[] => values.map(fingerprint);

export class Requests {
  /** The fingerprints of all requests together. */
  readonly carried: Record<"values" | "unique" | "traces", Set<string>> = {
    values: new Set(),
    unique: new Set(),
    traces: new Set(),
  };
  readonly #open = new Set<RequestSpan>();
  readonly #bySecond = new Map<number, RequestSpan[]>();
  readonly #closing = new Set<Promise<unknown>>();

  /** Picks up what an earlier process stored. */
  async load(client: Queryable): Promise<void> {
    for (const span of await readRequests(client, UNANSWERED_MS)) {
      this.#gather(span.carried);
      this.#add(span);
    }
  }

  /** Resolves, once the request may be sent, with what to call when it has been answered. */
  async open(client: Queryable, note: RequestNote): Promise<(answer?: AnswerNote) => Promise<void>> {
    const startedAt = performance.now();
    const { writes, traceId, noun = "" } = note;
    const carried: Carried = {
      values: prints(note.values),
      unique: prints(note.unique),
      traces: prints(traceId ? [traceId] : []),
      phrases: prints(note.phrases),
      terms: prints(note.terms),
      subjects: prints(note.subjects),
      noun: fingerprint(noun),
    };
    const { id, sentMs } = await saveRequest(client, writes, carried);
    const span = { id, sentMs, answeredMs: Number.POSITIVE_INFINITY, writes, carried };
    this.#gather(carried);
    this.#open.add(span);
    return async (answer = {}) => {
      if (!this.#open.delete(span)) return;
      span.carried = { ...carried, ...answer, keys: prints(answer.keys), secrets: prints(answer.secrets) };
      span.answeredMs = sentMs + (performance.now() - startedAt);
      this.#add(span);
      // An answer that cannot be stored leaves the request as a killed run would.
      const closing = saveAnswer(client, span).catch(() => span.answeredMs);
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

  endingAfter(atMs: number): RequestSpan[] {
    return [...this.#open, ...[...this.#bySecond.values()].flat()].filter(({ answeredMs }) => atMs <= answeredMs);
  }

  #gather(carried: Carried): void {
    for (const kind of ["values", "unique", "traces"] as const) {
      for (const print of carried[kind]) this.carried[kind].add(print);
    }
  }

  #add(span: RequestSpan): void {
    for (let second = secondOf(span.sentMs); second <= secondOf(span.answeredMs); second++) {
      append(this.#bySecond, second, span);
    }
  }
}
