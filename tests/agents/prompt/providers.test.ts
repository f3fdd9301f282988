/** Each preset against a loopback server that takes, refuses and answers as its provider documents. */
import type { ServerResponse } from "node:http";
import { expect, test } from "vitest";
import { readBrief } from "../../../harness/agents/prompt/brief/brief.ts";
import { readDefaults, resolveEndpoint } from "../../../harness/agents/prompt/model/settings.ts";
import { writePrompt } from "../../../harness/agents/prompt/write-prompt.ts";
import { CARELESS_REPLY, sendDelta, sendJson, startModel } from "./rig.ts";

const THOUGHT = "Pondering.";

/** All four think by default, and ignore another provider's switch. */
const PROVIDERS = {
  local: {
    thinks: (body) => body.chat_template_kwargs?.enable_thinking !== false,
    refusal: (body) => body.max_tokens >= 32_768 && "This model's maximum context length is 32768 tokens.",
    thoughtField: "reasoning",
  },
  openrouter: {
    thinks: (body) => body.reasoning?.enabled !== false,
    thoughtField: "reasoning",
    keepAlive: ": OPENROUTER PROCESSING\n\n",
  },
  deepseek: {
    thinks: (body) => body.thinking?.type !== "disabled",
    refusal: (body) => body.thinking && !["enabled", "disabled"].includes(body.thinking.type) && "Unknown variant.",
    thoughtField: "reasoning_content",
    keepAlive: ": keep-alive\n\n",
  },
  qwen: {
    thinks: (body) => body.enable_thinking !== false,
    refusal: (body) => !body.stream && body.enable_thinking !== false && "Thinking needs a streamed call.",
    thoughtField: "reasoning_content",
  },
};

function answerAs({ thinks, refusal, thoughtField, keepAlive = "" }) {
  return (response: ServerResponse, body) => {
    const message = refusal?.(body);
    if (message) return sendJson(response, { error: { message } }, 400);
    const thought = { [thoughtField]: thinks(body) ? THOUGHT : null };
    if (!body.stream) {
      const choices = [{ message: { content: CARELESS_REPLY, ...thought }, finish_reason: "stop" }];
      return response.writeHead(200, { "content-type": "application/json" }).end(`\n\n${JSON.stringify({ choices })}`);
    }
    response.writeHead(200, { "content-type": "text/event-stream" }).write(keepAlive);
    sendDelta(response, { role: "assistant", content: null, ...thought });
    sendDelta(response, { content: CARELESS_REPLY }, "stop");
    response.end('data: {"choices": [], "usage": {"total_tokens": 9}}\n\ndata: [DONE]\n\n');
  };
}

test.each(Object.keys(PROVIDERS))("%s writes a prompt, and thinks only when it may", async (provider) => {
  const model = await startModel(answerAs(PROVIDERS[provider]));
  for (const enable_thinking of [undefined, true, false]) {
    for (const stream of [true, false]) {
      const endpoint = resolveEndpoint(readDefaults({}), { provider, vllm_url: model.url, enable_thinking });
      expect(await writePrompt(readBrief({ goal: "a kart racer" }), endpoint, { stream })).toMatchObject({
        bar: "Real kart footage.",
        reasoning_chars: enable_thinking === false ? 0 : THOUGHT.length,
      });
    }
  }
});

// This only resolves settings. Nothing is contacted.
test.each([
  ["https://api.deepseek.com/v1", { thinking: { type: "disabled" } }],
  ["https://dashscope.aliyuncs.com/compatible-mode/v1", { enable_thinking: false }],
  ["https://deepseek.com.test/v1", { chat_template_kwargs: { enable_thinking: false } }],
])("%s is told not to think with %j, though no provider is named", (url, fields) => {
  expect(resolveEndpoint(readDefaults({ GAUNTLETX_VLLM_URL: url })).dialect.thinking(false)).toEqual(fields);
});
