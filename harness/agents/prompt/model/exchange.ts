/** One HTTP exchange with an endpoint, bounded in time and size. Every way that it fails names the URL. */
import { TextDecoderStream } from "node:stream/web";
import { Agent, fetch } from "undici";
import { type Explanation, messageOf, RigFault } from "../../../support/errors.ts";
import { oneLine } from "../../../support/text/escape.ts";
import { clip } from "../../../support/text/words.ts";
import { shownUrl } from "./providers.ts";
import type { Endpoint } from "./settings.ts";

export class EndpointFault extends RigFault {
  readonly status?: number;

  constructor(url: URL, explanation: Explanation, status?: number) {
    super({ ...explanation, seen: `${shownUrl(url)} ${explanation.seen}` });
    this.status = status;
  }
}

export interface Answer {
  status: number;
  isEventStream: boolean;
  chunks: AsyncIterable<string>;
}

/** A million streamed tokens fit, at a few hundred bytes of framing each. */
const MAX_STREAM_CHARS = 400_000_000;
export const MAX_BODY_CHARS = 16_000_000;

// Node's own fetch gives up after five silent minutes, and a model may think for longer than that.
const patientAgent = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

const FIX_FOR_STATUS: Record<number, string> = {
  401: "Check the API key. A stored key is sent only to its own scheme, host and port.",
  403: "Check that the API key may use this model.",
  404: "Check the URL and the model's name.",
  429: "The endpoint is limiting requests. Wait, then try again.",
};

/** An endpoint's own words, fit to show. Some echo the key that they were sent. */
export function quoted(text: string, { key }: Endpoint): string {
  return clip(oneLine(key ? text.replaceAll(key, "[key]") : text), 300);
}

export async function wholeText(chunks: AsyncIterable<string>): Promise<string> {
  let text = "";
  for await (const chunk of chunks) text += chunk;
  return text;
}

export function jsonOrNothing(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A POST when there is a `body`, otherwise a GET. */
export async function exchange(endpoint: Endpoint, url: URL, body?: object, cancel?: AbortSignal): Promise<Answer> {
  const deadline = AbortSignal.timeout(Math.ceil(endpoint.timeoutSeconds * 1000));
  const failure = (error: unknown, what: string): EndpointFault => {
    if (error instanceof EndpointFault) return error;
    if (deadline.aborted) {
      const seen = `timed out after ${endpoint.timeoutSeconds} s.`;
      return new EndpointFault(url, { seen, fix: `Raise ${endpoint.nameOf("timeout")}, or turn thinking off.` });
    }
    const cause = quoted(messageOf(error instanceof Error ? (error.cause ?? error) : error), endpoint);
    return new EndpointFault(url, { seen: `${what}: ${cause}.`, fix: "Check that the model server is running there." });
  };

  // fetch drops Authorization when a redirect leaves the origin.
  const response = await fetch(url, {
    method: body ? "POST" : "GET",
    headers: { "content-type": "application/json", ...(endpoint.key && { authorization: `Bearer ${endpoint.key}` }) },
    body: body && JSON.stringify(body),
    signal: cancel ? AbortSignal.any([cancel, deadline]) : deadline,
    dispatcher: patientAgent,
  }).catch((error: unknown) => {
    throw failure(error, "could not be reached");
  });
  const isEventStream = response.ok && /text\/event-stream/i.test(response.headers.get("content-type") ?? "");

  async function* chunks(): AsyncGenerator<string> {
    let charsLeft = isEventStream ? MAX_STREAM_CHARS : MAX_BODY_CHARS;
    try {
      for await (const chunk of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
        charsLeft -= chunk.length;
        if (charsLeft < 0) throw new EndpointFault(url, { seen: "sent far too long a reply.", fix: "Check the URL." });
        yield chunk;
      }
    } catch (error) {
      throw failure(error, "dropped the connection, so the reply ended early");
    }
  }

  if (response.ok) return { status: response.status, isEventStream, chunks: chunks() };
  const seen = `answered HTTP ${response.status}: ${quoted(await wholeText(chunks()), endpoint) || "no reason given"}`;
  const fix = FIX_FOR_STATUS[response.status] ?? "See the model server's log.";
  throw new EndpointFault(url, { seen, fix }, response.status);
}
