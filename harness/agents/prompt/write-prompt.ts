/**
 * The one road from a brief to a prompt. The command line, the API and the page all take it:
 *
 *   a model's reply → fitted to the target ┐
 *                               templates  ┴→ guarantees → passages, live → the result
 */
import type { Brief } from "./brief/brief.ts";
import { type ChatOptions, chat } from "./model/chat.ts";
import type { Endpoint } from "./model/settings.ts";
import { fitToTarget } from "./reply/fit-to-target.ts";
import { withGuarantees } from "./reply/guarantees.ts";
import { type Passage, rawTextOf, readPassages, type Section } from "./reply/sections.ts";
import { writerMessages } from "./wording/instructions.ts";
import { templateReply } from "./wording/template.ts";

/** The answer of `POST /api/generate`. When the reply holds no prompt, the sections are null and `raw` is all of it. */
export interface Written extends Record<Section, string | null> {
  raw: string;
  reasoning_chars: number;
  source: "model" | "template";
}

export interface WriteOptions extends ChatOptions {
  onPassage?: (passage: Passage, previous: Passage | undefined) => unknown;
}

const NO_SECTIONS: Record<Section, string | null> = { bar: null, why: null, prompt: null, notes: null };

export async function writePrompt(
  brief: Brief,
  endpoint: Endpoint | undefined,
  options: WriteOptions = {},
): Promise<Written> {
  let reply = "";
  let reasoningChars = 0;
  const onReasoning = (text: string): unknown => {
    reasoningChars += text.length;
    return options.onReasoning?.(text);
  };
  async function* ask(model: Endpoint): AsyncGenerator<string> {
    for await (const text of chat(model, writerMessages(brief), { ...options, onReasoning })) {
      reply += text;
      yield text;
    }
  }

  const passages = endpoint ? fitToTarget(readPassages(ask(endpoint)), brief) : templateReply(brief);
  const sections = { ...NO_SECTIONS };
  let raw = "";
  let previous: Passage | undefined;
  for await (const passage of withGuarantees(passages, brief)) {
    const { section, text } = passage;
    if (section) sections[section] = section === previous?.section ? `${sections[section]}\n\n${text}` : text;
    raw += rawTextOf(passage, previous);
    await options.onPassage?.(passage, previous);
    previous = passage;
  }

  const body = sections.prompt ? { ...sections, raw } : { ...NO_SECTIONS, raw: reply };
  return { ...body, reasoning_chars: reasoningChars, source: endpoint ? "model" : "template" };
}
