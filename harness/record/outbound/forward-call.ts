/** Passes one call from the app to its provider and the answer back, as streams, and describes what passed. */
import { once } from "node:events";
import { type IncomingHttpHeaders, type IncomingMessage, request as requestHttp, type ServerResponse } from "node:http";
import { request as requestHttps } from "node:https";
import { finished, pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { OutboundEvent, ProviderFault } from "../../model/events.ts";
import { messageOf } from "../../support/errors.ts";
import { count } from "../../support/text/words.ts";
import { inflate, keepStart } from "../http-body.ts";

const MAX_BODY_BYTES = 256 * 1024;
const SLOW_MS = 3_000;
/** How long a provider may go on with a call after the app has given up on it. */
const ABANDONED_MS = 10_000;
const HOP_BY_HOP = new Set(["host", "connection", "keep-alive", "proxy-connection", "te", "upgrade", "expect"]);

export interface Call {
  request: IncomingMessage;
  response: ServerResponse;
  provider: URL;
  fault: ProviderFault | undefined;
  /** Fires when the observers close. */
  signal: AbortSignal;
}

export type Exchange = Pick<OutboundEvent, "body" | "status" | "response">;

export function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.has(name)));
}

function keepText(message: IncomingMessage): () => string {
  const kept = keepStart(message, MAX_BODY_BYTES);
  return () => {
    const { bytes, totalBytes } = kept();
    try {
      const plain = inflate(bytes, message);
      if (plain.includes(0)) return `(${count(totalBytes, "byte")} of binary data)`;
      const isCut = Math.max(totalBytes, plain.length) > MAX_BODY_BYTES;
      return plain.toString("utf8", 0, MAX_BODY_BYTES) + (isCut ? "…" : "");
    } catch {
      return `(${count(totalBytes, "byte")} that could not be decompressed)`;
    }
  };
}

/** A client library that cannot find the fields of its provider's errors may crash, and the app would be blamed. */
export function answerInstead(response: ServerResponse, status: number, message: string): void {
  const error = { type: "api_error", message };
  const errors = [{ ...error, category: "API_ERROR", code: "SERVICE_UNAVAILABLE", detail: message }];
  const body = { error, errors, message, status, title: message, detail: message };
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

async function ask({ request, response, provider, signal }: Call): Promise<IncomingMessage> {
  const send = provider.protocol === "https:" ? requestHttps : requestHttp;
  // A connection of its own, so that a kept one going stale can never fail a call that would have worked.
  const options = { method: request.method, path: request.url, headers: endToEnd(request.headers), agent: false };
  const outgoing = send(provider.origin, { ...options, signal });
  outgoing.on("error", () => request.resume());
  response.once("close", () => {
    if (!request.complete) outgoing.destroy();
    else if (!response.writableFinished) setTimeout(() => outgoing.destroy(), ABANDONED_MS).unref();
  });
  request.pipe(outgoing);
  const [answer] = await once(outgoing, "response");
  return answer;
}

async function deliver(answer: IncomingMessage, { response, fault, signal }: Call): Promise<string> {
  if (fault === "slow") await sleep(SLOW_MS, undefined, { signal }).catch(() => {});
  const text = keepText(answer);
  try {
    if (fault === "lost" || response.destroyed) {
      await finished(answer).finally(() => response.destroy());
    } else {
      response.writeHead(answer.statusCode ?? 502, endToEnd(answer.headers));
      await pipeline(answer, response);
    }
  } catch {
    // One side hung up. The other is hung up on, as it would be with no recorder between them.
    response.destroy();
  }
  return text();
}

export async function forwardCall(call: Call): Promise<Exchange> {
  const { request, response } = call;
  const body = keepText(request);
  if (call.fault === "fails") {
    await finished(request).catch(() => {});
    answerInstead(response, 503, "Service Unavailable");
    return { body: body(), status: null, response: "" };
  }
  try {
    const answer = await ask(call);
    const text = await deliver(answer, call);
    return { body: body(), status: answer.statusCode ?? null, response: text };
  } catch (error) {
    const reason = `Gauntlet could not reach the provider: ${messageOf(error)}`;
    answerInstead(response, 502, reason);
    return { body: body(), status: null, response: reason };
  }
}
