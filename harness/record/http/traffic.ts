/** Every request of a run goes out through here, whether a page made it, `request` did, or a trial replays it. */

import { randomBytes } from "node:crypto";
import http, { type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import https from "node:https";
import { finished } from "node:stream/promises";
import { now } from "../../model/clock.ts";
import type { Recorder } from "../../model/events.ts";
import { isWrite, isWriteRequest, routeOf } from "../../model/route.ts";
import type { Secrets } from "../../secrets/secrets.ts";
import type { AnswerNote, RequestNote } from "../../stores/postgres/journal/journal.ts";
import { messageOf } from "../../support/errors.ts";
import { LIKE_A_BROWSER } from "../../support/process/localhost.ts";
import { clip } from "../../support/text/words.ts";
import { answerNoteOf } from "../requests/answer-note.ts";
import { RequestNotes } from "../requests/request-notes.ts";
import type { Alias } from "./alias.ts";
import { errorInAnswer } from "./answer-error.ts";
import { type Exchange, isAsset, type RawRequest } from "./exchange.ts";
import { operationOf } from "./operation.ts";
import type { Origins } from "./origins.ts";

const MAX_READ_BYTES = 256 * 1024;
const MAX_KEPT_BODY_CHARS = 2_000;
/** Shorter than any server's keep-alive, so that a request is never sent on a socket that is being closed. */
const IDLE_SOCKET_MS = 900;
const TEXT_TYPE = /^text\/|json|xml|graphql|x-www-form-urlencoded|multipart\/form-data/;
const HOP_BY_HOP = ["connection", "keep-alive", "proxy-connection", "proxy-authorization", "transfer-encoding"];

export interface TrafficOptions {
  origins: Origins;
  actors: { isIdentity(text: string): boolean };
  secrets: Secrets;
  record: Recorder;
  verifyCertificates: boolean;
  /** Told when the app begins a write or a replayed request. What it gives is called when that has been answered. */
  onWork?(): () => void;
  /** Told before a request goes to the target. What it resolves with is called when the app is done with it. */
  announce?: ((note: RequestNote) => Promise<(answer?: AnswerNote) => unknown>) | undefined;
}

export class Traffic {
  readonly options: TrafficOptions;
  /** Requests to the target that have not ended. A stream of events never counts. */
  readonly inFlight = new Set<Exchange>();
  /** Set once a spec has been played. */
  alias: Alias | undefined;
  readonly #plainAgent = new http.Agent({ ...LIKE_A_BROWSER, keepAlive: true, timeout: IDLE_SOCKET_MS });
  readonly #tlsAgent: https.Agent;
  readonly #endOfWork = new WeakMap<Exchange, (() => void) | undefined>();
  readonly #notes = new RequestNotes();

  constructor(options: TrafficOptions) {
    this.options = options;
    const rejectUnauthorized = options.verifyCertificates;
    this.#tlsAgent = new https.Agent({
      ...LIKE_A_BROWSER,
      keepAlive: true,
      timeout: IDLE_SOCKET_MS,
      rejectUnauthorized,
    });
  }

  begin(request: RawRequest): Exchange {
    const { origins, actors, secrets } = this.options;
    const { method, url, headers } = request;
    const asset = isAsset(request) || !origins.allows(url);
    const operation = asset ? undefined : operationOf(request);
    const isIdentity = (text: string): boolean => actors.isIdentity(text);
    const names = operation?.names.filter((name) => !isIdentity(name));
    const exchange: Exchange = {
      request,
      answer: "",
      event: {
        kind: "request",
        at: now(),
        method,
        url,
        route: routeOf(method, url, isIdentity, names),
        status: null,
        durationMs: 0,
        asset,
        ...(operation?.protocol && { protocol: operation.protocol }),
        ...(operation?.readsOnly && { readsOnly: true }),
      },
    };
    secrets.learnUrl(url);
    secrets.learnHeaders(headers);
    const contentType = headers["content-type"] ?? "";
    if (isWrite(method) && TEXT_TYPE.test(contentType)) {
      const text = request.body.toString("utf8", 0, MAX_READ_BYTES);
      secrets.learnBody(contentType, text);
      exchange.event.body = clip(text, MAX_KEPT_BODY_CHARS);
    }
    if (origins.allows(url)) this.inFlight.add(exchange);
    return exchange;
  }

  /** Resolves with the head of the answer, or with nothing when none came. The caller must read the body. */
  async forward(exchange: Exchange, signal: AbortSignal): Promise<IncomingMessage | undefined> {
    const { method, url, body } = exchange.request;
    const secure = url.startsWith("https:");
    const options = {
      method,
      signal,
      headers: this.#headersFor(exchange),
      agent: secure ? this.#tlsAgent : this.#plainAgent,
    };
    const writes = isWriteRequest(exchange.event);
    const answered = exchange.event.asset ? undefined : await this.options.announce?.(this.#notes.of(exchange));
    exchange.event.at = now();
    if (writes && !exchange.event.asset) this.#endOfWork.set(exchange, this.options.onWork?.());
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        (secure ? https : http).request(url, options, resolve).on("error", reject).end(body);
      });
      exchange.event.status = response.statusCode ?? null;
      exchange.event.durationMs = now() - exchange.event.at;
      exchange.answerHeaders = response.headers;
      exchange.location = response.headers.location;
      exchange.cookies = response.headers["set-cookie"];
      this.options.secrets.learnHeaders(response.headers);
      const noteAnswer = (): unknown => answered?.(answerNoteOf(exchange));
      // An app may go on writing as it streams an answer, but a stream of events never ends.
      if (writes) response.once("close", noteAnswer);
      else noteAnswer();
      return response;
    } catch (error) {
      answered?.();
      exchange.event.failure = signal.aborted ? "no answer before it was given up" : messageOf(error);
      this.end(exchange);
      return undefined;
    }
  }

  /** Follows the answer's body to its end, and then records the exchange. */
  async read(exchange: Exchange, response: IncomingMessage): Promise<void> {
    const contentType = response.headers["content-type"] ?? "";
    if (contentType.startsWith("text/event-stream")) {
      exchange.event.background = true;
      response.resume();
      this.end(exchange);
      return;
    }
    const chunks: Buffer[] = [];
    let room = !exchange.event.asset && (!contentType || TEXT_TYPE.test(contentType)) ? MAX_READ_BYTES : 0;
    response.on("data", (chunk: Buffer) => {
      if (room > 0) chunks.push(chunk);
      room -= chunk.length;
    });
    const keepAnswer = (): void => {
      exchange.answer = Buffer.concat(chunks).toString();
      const error = errorInAnswer(exchange.event, exchange.answer);
      if (error) exchange.event.error = error;
    };
    // The journal is told of the answer as the response closes, which comes after its end.
    response.once("end", keepAnswer);
    await finished(response).catch(() => {
      exchange.event.failure = "the answer was cut short";
      keepAnswer();
    });
    this.options.secrets.learnBody(contentType, exchange.answer);
    if (this.options.announce) this.#notes.noteAnswer(exchange);
    this.end(exchange);
  }

  end(exchange: Exchange): void {
    this.inFlight.delete(exchange);
    this.#endOfWork.get(exchange)?.();
    exchange.event.durationMs = now() - exchange.event.at;
    this.options.record(exchange.event);
  }

  /** Sends a recorded request again. */
  async replay(request: RawRequest, signal: AbortSignal): Promise<Exchange> {
    const exchange = this.begin(request);
    const endWork = this.options.onWork?.();
    const response = await this.forward(exchange, signal);
    if (response) await this.read(exchange, response);
    endWork?.();
    return exchange;
  }

  close(): void {
    this.#plainAgent.destroy();
    this.#tlsAgent.destroy();
  }

  /** Headers are added here, behind the browser's back, so they cannot set off a CORS preflight. */
  #headersFor({ request, event }: Exchange): IncomingHttpHeaders {
    const headers = withoutHopByHop(request.headers);
    if (request.body.length > 0) headers["content-length"] = String(request.body.length);
    if (event.asset) return headers;
    headers["accept-encoding"] = "identity";
    if (this.options.origins.isApp(request.url)) {
      const ids = randomBytes(24).toString("hex");
      headers.traceparent ??= `00-${ids.slice(0, 32)}-${ids.slice(32)}-01`;
      event.traceId = String(headers.traceparent).split("-")[1];
    }
    return headers;
  }
}

export function withoutHopByHop(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  const kept = { ...headers };
  for (const name of HOP_BY_HOP) delete kept[name];
  return kept;
}
