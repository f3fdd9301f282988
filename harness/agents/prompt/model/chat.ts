/** Asks the model one question. The answer either arrives whole or ends in an error that names the cause. */
import type { Explanation } from "../../../support/errors.ts";
import { count } from "../../../support/text/words.ts";
import { COMPLETE, deltasOf, separateThought } from "./completion.ts";
import { discoverModel } from "./discovery.ts";
import { type Answer, EndpointFault, exchange, MAX_BODY_CHARS, quoted } from "./exchange.ts";
import type { Endpoint } from "./settings.ts";

export interface Message {
  role: "system" | "user";
  content: string;
}

export interface ChatOptions {
  stream?: boolean;
  cancel?: AbortSignal;
  onReasoning?: (text: string) => unknown;
}

const NATURAL_ENDS = [COMPLETE, "eos", "eos_token", "end_turn", "stop_sequence"];

export async function sendChat(endpoint: Endpoint, messages: Message[], options: ChatOptions): Promise<Answer> {
  const { temperature, maxTokens, thinking, dialect } = endpoint;
  const { cancel } = options;
  const stream = Boolean(options.stream || dialect.needsStream);
  const thinkingSwitch = thinking === undefined ? {} : dialect.thinking(thinking);
  const ask = (model: string): Promise<Answer> =>
    exchange(
      endpoint,
      endpoint.url,
      { model, messages, temperature, max_tokens: maxTokens, stream, ...thinkingSwitch },
      cancel,
    );

  if (endpoint.model) return ask(endpoint.model);
  const discovered = await discoverModel(endpoint, cancel);
  try {
    return await ask(discovered);
  } catch (error) {
    if (!(error instanceof EndpointFault && error.status === 404)) throw error;
    // The server may have swapped models since it was asked.
    return ask(await discoverModel(endpoint, cancel));
  }
}

function shortfallOf(finish: string | undefined, answered: boolean, endpoint: Endpoint): Explanation | undefined {
  const why = "Part of an answer would pass for a whole one.";
  if (finish === "length" || finish === "max_tokens") {
    const when = answered ? "" : ", while the model was still thinking";
    const { maxTokens, nameOf } = endpoint;
    return {
      seen: `cut the reply off at ${maxTokens ? `the token limit of ${maxTokens}` : "its own token limit"}${when}.`,
      why,
      fix: `Set a higher ${nameOf("max_tokens")}, or turn ${nameOf("enable_thinking")} off.`,
    };
  }
  const fix = "Try again, and see the model server's log.";
  if (!finish) return { seen: "closed the stream before the model finished, so the reply ended early.", why, fix };
  if (!NATURAL_ENDS.includes(finish)) return { seen: `ended the reply early (${quoted(finish, endpoint)}).`, why, fix };
  return answered ? undefined : { seen: "sent an empty reply.", fix };
}

/** Yields the answer's text as it arrives. */
export async function* chat(endpoint: Endpoint, messages: Message[], options: ChatOptions): AsyncGenerator<string> {
  const answer = await sendChat(endpoint, messages, options);
  let finish: string | undefined;
  let answered = false;
  let chars = 0;
  for await (const delta of separateThought(deltasOf(answer, endpoint))) {
    finish ||= delta.finish ?? undefined;
    if (delta.reasoning) await options.onReasoning?.(delta.reasoning);
    if (!delta.content) continue;
    chars += delta.content.length;
    if (chars > MAX_BODY_CHARS) {
      const seen = `kept writing past ${count(MAX_BODY_CHARS, "character")}.`;
      throw new EndpointFault(endpoint.url, { seen, fix: `Set a lower ${endpoint.nameOf("max_tokens")}.` });
    }
    answered ||= delta.content.trim() !== "";
    yield delta.content;
  }
  const shortfall = shortfallOf(finish, answered, endpoint);
  if (shortfall) throw new EndpointFault(endpoint.url, shortfall);
}
