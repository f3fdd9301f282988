import { once } from "node:events";
import { get } from "node:http";
import { Hono } from "hono";
import { beforeEach, expect, test } from "vitest";
import { accessFor, refuseStrangers } from "../../../harness/agents/prompt/server/access.ts";
import {
  BOUNDARIES,
  CARELESS_REPLY,
  CLOSERS,
  expectGuarantees,
  says,
  sendDelta,
  sendJson,
  startModel,
  startServe,
} from "./rig.ts";

const model = await startModel();
const server = await startServe({ GAUNTLETX_VLLM_URL: model.url, GAUNTLETX_API_KEY: "sk-stored" });
beforeEach(() => {
  model.script = says(CARELESS_REPLY);
});

async function statusWith(headers: Record<string, string>) {
  const [response] = await once(get(`${server.url}/api/config`, { headers }), "response");
  return response.resume().statusCode;
}

test.each(Object.keys(CLOSERS))("%s gets the same guarantees streamed and not", async (harness) => {
  const fields = { goal: "a kart racer", harness, boundaries: BOUNDARIES, status_page: true, work_type: "Research" };
  const written = await server.ask("/api/generate", fields);
  expectGuarantees(written.prompt, harness);
  expect(written.raw).toContain(`### PROMPT\n${written.prompt}\n\n### NOTES\nBring snacks.`);

  const frames = await server.frames(fields);
  expect(frames[0]).toEqual({ type: "reasoning", text: "Pondering." });
  expect(frames.flatMap(({ type, text }) => (type === "content" ? text : [])).join("")).toBe(written.raw);
  expect(frames.at(-1)).toEqual({ type: "done", text: "", result: written });
});

test.each([
  ["/api/generate", "goal", 8000],
  ["/api/generate", "references", 8000],
  ["/api/generate", "constraints", 4000],
  ["/api/generate", "boundaries", 2000],
  ["/api/draft", "description", 4000],
])("%s caps %s at %i characters", async (path, field, cap) => {
  expect((await server.post(path, { goal: "x", [field]: "🏁".repeat(cap) })).status).toBe(200);
  const over = await server.post(path, { goal: "x", [field]: "x".repeat(cap + 1) });
  expect([over.status, (await over.json()).error]).toEqual([400, expect.stringContaining(field)]);
});

test.each([
  null,
  [],
  {},
  { goal: " " },
  { goal: 7 },
  { goal: "x", temperature: 3 },
  { goal: "x", timeout: true },
  { goal: "x", provider: "custom" },
  { goal: "x", stream: true, max_tokens: 0 },
])("%j is a 400", async (body) => {
  expect((await server.post("/api/generate", body)).status).toBe(400);
});

test("an unknown mode or target falls back, and the notes say so", async () => {
  const written = await server.ask("/api/generate", { goal: "x", mode: 3, harness: "vim" });
  expect(model.chats.at(-1).messages[1].content).toContain('"mode": "fresh"');
  expect(written.notes).toContain('"vim" is not a known target');
});

test("a reply in no known form is a 200 with nulls and the whole reply", async () => {
  model.script = says("Sorry,\n\n\nno.");
  const raw = "Sorry,\n\n\nno.";
  expect(await server.ask("/api/generate", { goal: "x" })).toMatchObject({
    bar: null,
    why: null,
    prompt: null,
    notes: null,
    raw,
  });
  expect(await server.ask("/api/draft", { description: "x" })).toMatchObject({
    goal: null,
    mode: null,
    harness: null,
    raw,
  });
});

test("a failing model is a 502 that names its URL, or an error frame", async () => {
  model.script = says(CARELESS_REPLY, "length");
  for (const path of ["/api/generate", "/api/draft"]) {
    const response = await server.post(path, { goal: "x", description: "x" });
    expect([response.status, (await response.json()).error]).toEqual([502, expect.stringContaining(model.url)]);
  }
  expect((await server.frames({ goal: "x" })).at(-1)).toEqual({
    type: "error",
    text: expect.stringContaining("token limit"),
  });
});

test("a caller who leaves frees the model", async () => {
  const freed = new Promise((resolve) => {
    model.script = (response) =>
      sendDelta(
        response.on("close", () => resolve(true)),
        { reasoning: "…" },
      );
  });
  const reader = (await server.post("/api/generate", { goal: "x", stream: true })).body.getReader();
  await reader.read();
  await reader.cancel();
  expect(await freed).toBe(true);
});

test("a draft lands on values that the form accepts", async () => {
  const drafted = { goal: " Go ", mode: "POLISH", work_type: "Games", boundaries: "x".repeat(3000), harness: "gemini" };
  model.script = says(`Here:\n\`\`\`json\n${JSON.stringify(drafted)}\n\`\`\``);
  const coerced = { goal: "Go", mode: "polish", work_type: "Auto", references: "", boundaries: "x".repeat(2000) };
  expect(await server.ask("/api/draft", { description: "x" })).toMatchObject({
    ...coerced,
    shortened: ["boundaries"],
    harness: "Google Gemini (web)",
  });
  expect((await server.ask("/api/draft", { description: "x", harness: "Codex" })).harness).toBe("Codex");
  expect((await server.ask("/api/draft", { description: "x, in Gemini", harness: "Codex" })).harness).toBe(
    "Google Gemini (web)",
  );
});

test("version, config and models describe the endpoint without its key", async () => {
  const version = {
    version: expect.stringMatching(/^\d/),
    model: "only-model",
    vllm_url: model.url,
    vllm_reachable: true,
  };
  expect(await server.ask("/api/version")).toEqual(version);
  const config = await server.ask("/api/config");
  expect(config).toMatchObject({ temperature: 0.7, max_tokens: null, timeout: 1800, enable_thinking: null });
  expect(config.providers.map(({ key_set }) => key_set)).toEqual([true, false, false, false]);
  expect(JSON.stringify(config)).not.toContain("sk-stored");

  const other = await startModel(undefined, ["a", "b"]);
  expect(await server.ask("/api/models", { vllm_url: other.url })).toEqual({ models: ["a", "b"] });
  expect(other.keys).toEqual([undefined]);
});

test("the self-test tells a broken model from broken code", async () => {
  model.script = (response) => sendJson(response, {}, 500);
  const result = await server.ask("/api/selftest", { model: "absent" });
  expect(result).toMatchObject({ ok: false, code_ok: true, live_ok: false });
  expect(result.live.map(({ ok }) => ok)).toEqual([true, false, false]);
});

test("foreign Host and Origin headers are refused", async () => {
  expect(await statusWith({ origin: server.url })).toBe(200);
  expect(await statusWith({ host: "localhost:7332" })).toBe(200);
  const foreign = [
    { host: "other.test" },
    { host: "127.0.0.1.other.test" },
    { origin: "http://127.0.0.1:1" },
    { origin: "null" },
    { "sec-fetch-site": "cross-site" },
  ];
  for (const headers of foreign) expect(await statusWith(headers), JSON.stringify(headers)).toBe(403);
});

test("beyond loopback there is always a token", () => {
  for (const host of ["0.0.0.0", "::", "192.0.2.1", "nas.test"])
    expect(accessFor(host, [], undefined).token).toHaveLength(32);
  for (const host of ["127.0.0.1", "::1", "localhost"]) expect(accessFor(host, [], undefined).token).toBeUndefined();
});

test("beyond loopback it answers to addresses and allowed names only", async () => {
  const app = new Hono()
    .use(refuseStrangers(accessFor("0.0.0.0", ["NAS.test"], undefined)))
    .get("/", (context) => context.text("in"));
  const statuses = { "192.0.2.1:7332": 200, "[2001:db8::1]:7332": 200, "nas.test:7332": 200, "other.test:7332": 403 };
  for (const [host, status] of Object.entries(statuses)) {
    expect((await app.request("/", { headers: { host } })).status, host).toBe(status);
  }
});

test("an endpoint that is down reads as unreachable", async () => {
  model.stop();
  expect(await server.ask("/api/version")).toMatchObject({ model: null, vllm_reachable: false });
  const response = await server.post("/api/generate", { goal: "x" });
  expect([response.status, (await response.json()).error]).toEqual([502, expect.stringContaining(model.url)]);
});
