/** A scripted model endpoint and the real commands, all on loopback. */
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { execa } from "execa";
import { afterAll, expect } from "vitest";
import { CLI } from "../../support/project.ts";

const stops: Array<() => unknown> = [];
afterAll(() => Promise.all(stops.splice(0).map((stop) => stop())));

/** Blanks the developer's own settings, so that no test can reach their endpoint. */
export const NO_SETTINGS = Object.fromEntries(
  Object.keys(process.env).flatMap((name) => (name.startsWith("GAUNTLETX_") ? [[name, ""]] : [])),
);

/** It has a heading in the prompt, one target's closer for all, and no boundary. */
export const CARELESS_REPLY = `### BAR
Real kart footage.

### WHY
It can be watched.

### PROMPT
## Task
Build a kart racer.

Fan out sub-agents. Keep a live progress page. Give each piece a harsh critic.

Do not stop until ours wins. Use sub-agents, /loop, and ultracode.

### NOTES
Bring snacks.`;

export interface ChatBody {
  model: string;
  stream: boolean;
  messages: Array<{ content: string }>;
}
export type Script = (response: ServerResponse, body: ChatBody) => unknown;

export function sendJson(response: ServerResponse, body: unknown, status = 200) {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

export function sendDelta(response: ServerResponse, delta: object, finish_reason: string | null = null) {
  if (!response.headersSent) response.writeHead(200, { "content-type": "text/event-stream" });
  return new Promise((sent) =>
    response.write(`data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\r\n\r\n`, sent),
  );
}

export function says(content: string, finish_reason = "stop"): Script {
  return (response, { stream }) => {
    const reasoning_content = "Pondering.";
    if (!stream) return sendJson(response, { choices: [{ message: { content, reasoning_content }, finish_reason }] });
    sendDelta(response, { reasoning_content });
    for (const piece of content.match(/.{1,23}/gs) ?? []) sendDelta(response, { content: piece });
    sendDelta(response, {}, finish_reason);
    response.end("data: [DONE]\n\n");
  };
}

/** With null for `models`, it has no /v1/models. */
export async function startModel(script: Script = says(CARELESS_REPLY), models: string[] | null = ["only-model"]) {
  const model = { script, models, url: "", chats: [] as ChatBody[], keys: [] as Array<string | undefined>, stop };
  const server = createServer(async (request, response) => {
    model.keys.push(request.headers.authorization);
    if (request.url === "/v1/models" && !model.models) return sendJson(response, {}, 404);
    if (request.url === "/v1/models") return sendJson(response, { data: model.models.map((id) => ({ id })) });
    const body = (await json(request)) as ChatBody;
    model.chats.push(body);
    model.script(response, body);
  });
  function stop() {
    server.close().closeAllConnections();
  }
  stops.push(stop);
  await once(server.listen(0, "127.0.0.1"), "listening");
  model.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1/chat/completions`;
  return model;
}

export async function startServe(env: Record<string, string> = {}) {
  const child = execa(process.execPath, [CLI, "serve", "--port", "0"], {
    env: { ...NO_SETTINGS, ...env },
    reject: false,
  });
  stops.push(() => child.kill() && child);
  const [output] = await Promise.race([once(child.stdout, "data"), child.then(({ stderr }) => [stderr])]);
  expect(String(output)).toContain("http://127.0.0.1:");
  const url = /http:\S+/.exec(String(output))?.[0] ?? "";
  const post = (path: string, body: unknown) => fetch(url + path, { method: "POST", body: JSON.stringify(body) });
  return {
    url,
    post,
    process: child,
    ask: async (path: string, body?: unknown) => (await (body ? post(path, body) : fetch(url + path))).json(),
    frames: async (body: object) => {
      const text = await (await post("/api/generate", { ...body, stream: true })).text();
      return text
        .trim()
        .split("\n\n")
        .map((frame) => JSON.parse(frame.slice("data: ".length)));
    },
  };
}

export const BOUNDARIES = "local only — nothing live";
const CHAT = /rounds in this conversation.*when I say continue/;
const SESSIONS = /separate fresh-context session/;
const AGENTS = /Use sub-agents.*keep iterating/;

/** Written out here, not imported, so that a wrong roster in the code cannot agree with itself. */
export const CLOSERS: Record<string, RegExp> = {
  "Claude Code": /sub-agents.*\/loop.*ultracode/,
  Codex: AGENTS,
  "Gemini CLI": AGENTS,
  opencode: AGENTS,
  Antigravity: AGENTS,
  "Qwen3 Coder Next (local)": SESSIONS,
  "Qwen 3.8 (local)": SESSIONS,
  "DeepSeek V4 Flash (local)": SESSIONS,
  "Qwen 3.8 Max (API)": SESSIONS,
  "Claude (web)": CHAT,
  "ChatGPT (web)": CHAT,
  "Google Gemini (web)": CHAT,
  "Grok (web)": CHAT,
};

/** For a brief with BOUNDARIES, the status page and the baseline check. */
export function expectGuarantees(text: string, harness: string) {
  const closer = CLOSERS[harness];
  const times = (phrase: string) => text.split(phrase).length - 1;
  expect(text, harness).toMatch(closer);
  expect(times("ultracode"), harness).toBe(harness === "Claude Code" ? 1 : 0);
  expect(times("/loop"), harness).toBe(harness === "Claude Code" ? 1 : 0);
  expect(times("progress.html"), harness).toBe(closer === CHAT ? 0 : 1);
  expect(/sub-agent/.test(text), harness).toBe(closer !== CHAT && closer !== SESSIONS);
  expect(/progress page/.test(text), harness).toBe(closer !== CHAT);
  const once = [
    BOUNDARIES,
    "automatic fail",
    "change approach",
    "Settle open choices",
    "no orchestrator",
    "are a stall",
  ];
  for (const phrase of [...once, "held-out", "that is a plateau", "Baseline check."])
    expect(times(phrase), phrase).toBe(1);
}
