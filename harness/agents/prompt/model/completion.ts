/** Reads a chat completion, streamed or whole, as one series of deltas. */
import { createParser } from "eventsource-parser";
import { z } from "zod";
import { type Answer, EndpointFault, jsonOrNothing, quoted, wholeText } from "./exchange.ts";
import type { Endpoint } from "./settings.ts";

export interface Delta {
  content?: string | null;
  reasoning?: string | null;
  /** The endpoint's `finish_reason`, or `COMPLETE` when it marked the end without giving one. */
  finish?: string | null;
}

export const COMPLETE = "stop";

const text = z.string().nullish();
const words = z.object({ content: text, reasoning: text, reasoning_content: text }).nullish();
const completion = z.object({
  choices: z.array(z.object({ delta: words, message: words, finish_reason: text })).nullish(),
  error: z.unknown().optional(),
});

function deltaOf(json: string, endpoint: Endpoint): Delta {
  const parsed = completion.safeParse(jsonOrNothing(json));
  if (!parsed.success || parsed.data.error) {
    const seen = `${parsed.success ? "reported an error" : "sent a malformed reply"}: ${quoted(json, endpoint)}`;
    throw new EndpointFault(endpoint.url, {
      seen,
      fix: "Check that this is an OpenAI-compatible chat endpoint, and see its log.",
    });
  }
  const choice = parsed.data.choices?.[0];
  const said = choice?.delta ?? choice?.message;
  return {
    content: said?.content,
    reasoning: said?.reasoning_content ?? said?.reasoning,
    finish: choice?.finish_reason,
  };
}

export async function* deltasOf({ isEventStream, chunks }: Answer, endpoint: Endpoint): AsyncGenerator<Delta> {
  if (!isEventStream) {
    yield deltaOf(await wholeText(chunks), endpoint);
    yield { finish: COMPLETE };
    return;
  }
  const events: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => events.push(data.trim()) });
  for await (const chunk of chunks) {
    parser.feed(chunk);
    for (const data of events.splice(0)) {
      if (data === "[DONE]") return yield { finish: COMPLETE };
      if (data) yield deltaOf(data, endpoint);
    }
  }
}

const THOUGHT_OPENS = "<think>";
const THOUGHT_CLOSES = "</think>";

/** A server with no reasoning parser leaves the thought at the start of the content, between tags. */
export async function* separateThought(deltas: AsyncIterable<Delta>): AsyncGenerator<Delta> {
  let place: "start" | "thought" | "answer" = "start";
  let held = "";
  for await (const { content, ...rest } of deltas) {
    held += content ?? "";
    if (place === "start" && held.trimStart().startsWith(THOUGHT_OPENS)) {
      held = held.trimStart().slice(THOUGHT_OPENS.length);
      place = "thought";
    } else if (place === "start" && !THOUGHT_OPENS.startsWith(held.trimStart())) place = "answer";

    if (place === "thought") {
      const end = held.indexOf(THOUGHT_CLOSES);
      // The closing tag may be split between deltas, so a tag's length is held back.
      const settled = end >= 0 ? end : Math.max(0, held.length - THOUGHT_CLOSES.length);
      yield { reasoning: held.slice(0, settled) };
      held = held.slice(end >= 0 ? end + THOUGHT_CLOSES.length : settled);
      if (end >= 0) place = "answer";
    }
    yield place === "answer" ? { ...rest, content: held } : rest;
    if (place === "answer") held = "";
  }
}
