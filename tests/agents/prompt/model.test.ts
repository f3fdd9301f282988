import fc from "fast-check";
import { expect, test } from "vitest";
import { readBrief } from "../../../harness/agents/prompt/brief/brief.ts";
import { separateThought } from "../../../harness/agents/prompt/model/completion.ts";
import { readDefaults, resolveEndpoint } from "../../../harness/agents/prompt/model/settings.ts";
import { writePrompt } from "../../../harness/agents/prompt/write-prompt.ts";
import { CARELESS_REPLY, type Script, says, sendDelta, sendJson, startModel } from "./rig.ts";

function write(url: string, env: Record<string, string> = {}, stream = true) {
  const endpoint = resolveEndpoint(readDefaults({ GAUNTLETX_VLLM_URL: url, ...env }));
  return writePrompt(readBrief({ goal: "a kart racer" }), endpoint, { stream });
}

test("discovers the only model, and sends the defaults with no key and no thinking switch", async () => {
  const model = await startModel();
  expect(await write(model.url.replace("/chat/completions", "/"))).toMatchObject({
    bar: "Real kart footage.",
    reasoning_chars: 10,
  });
  expect(model.chats[0]).toMatchObject({ model: "only-model", temperature: 0.7 });
  expect(model.chats[0]).not.toHaveProperty("max_tokens");
  expect(model.chats[0]).not.toHaveProperty("chat_template_kwargs");
  expect(model.keys).toEqual([undefined, undefined]);
});

test("never picks among several models", async () => {
  const model = await startModel(undefined, ["a", "b"]);
  await expect(write(model.url)).rejects.toThrow(/serves 2 models: a, b/);
  await write(model.url, { GAUNTLETX_MODEL: "b" });
  expect(model.chats.map((chat) => chat.model)).toEqual(["b"]);
});

test("discovers again after a 404", async () => {
  const model = await startModel((response) => {
    Object.assign(model, { models: ["swapped"], script: says(CARELESS_REPLY) });
    sendJson(response, {}, 404);
  });
  await write(model.url);
  expect(model.chats.map((chat) => chat.model)).toEqual(["only-model", "swapped"]);
});

const half = { content: "### PROMPT\nBuild a" };
test.each<[string, Script, RegExp]>([
  ["the token limit", says(CARELESS_REPLY, "length"), /token limit.*GAUNTLETX_MAX_TOKENS/s],
  ["the limit during thought", says("<think>so far", "length"), /still thinking/],
  ["a content filter", says(CARELESS_REPLY, "content_filter"), /early \(content_filter\)/],
  ["a stream with no end", (response) => sendDelta(response, half).then(() => response.end()), /ended early/],
  ["a dropped connection", (response) => sendDelta(response, half).then(() => response.destroy()), /ended early/],
  [
    "an error mid-stream",
    (response) => sendDelta(response, half).then(() => response.end('data: {"error":"OOM"}\n\n')),
    /OOM/,
  ],
  ["a broken frame", (response) => sendDelta(response, half).then(() => response.end("data: {oops\n\n")), /malformed/],
  ["a web page", (response) => response.end("<html>"), /malformed reply: <html>/],
  ["an empty reply", says(" "), /empty reply/],
  ["404", (response) => sendJson(response, { error: "no such model" }, 404), /HTTP 404.*no such model/],
  ["429", (response) => sendJson(response, {}, 429), /HTTP 429.*limiting requests/s],
])("%s is an error that names the cause and the URL", async (_, script, cause) => {
  const model = await startModel(script);
  const error = await write(model.url).catch((thrown) => thrown);
  expect(error.exitCode).toBe(2);
  expect(error.message).toMatch(cause);
  expect(error.message).toContain(model.url);
});

test.each<Script>([() => {}, (response) => sendDelta(response, half)])(
  "a silent endpoint times out",
  async (script) => {
    const model = await startModel(script);
    await expect(write(model.url, { GAUNTLETX_TIMEOUT: "0.2", GAUNTLETX_MODEL: "m" })).rejects.toThrow(
      /timed out after 0.2 s/,
    );
  },
);

test("a draft rehearsed in an unopened thought is not the prompt", async () => {
  const model = await startModel(says(`### PROMPT\nRehearsal.\n</think>\n${CARELESS_REPLY}`));
  expect((await write(model.url)).prompt).toMatch(/^Build a kart racer\./);
});

test("a tagged thought is told from the answer wherever the stream splits", async () => {
  const property = fc.asyncProperty(
    fc.string(),
    fc.string(),
    fc.integer({ min: 1, max: 12 }),
    async (thought, answer, size) => {
      async function* deltas() {
        for (const content of `\n<think>${thought}</think>${answer}`.match(new RegExp(`.{1,${size}}`, "gs")))
          yield { content };
      }
      const got = { thought: "", answer: "" };
      for await (const { reasoning, content } of separateThought(deltas())) {
        got.thought += reasoning ?? "";
        got.answer += content ?? "";
      }
      expect(got).toEqual({ thought, answer });
    },
  );
  await fc.assert(property, { seed: 1 });
});

test("a key does not follow a redirect to another port, and is never quoted back", async () => {
  const other = await startModel();
  const model = await startModel((response) => response.writeHead(307, { location: other.url }).end());
  await write(model.url, { GAUNTLETX_API_KEY: "sk-secret" });
  expect(model.keys).toEqual(["Bearer sk-secret", "Bearer sk-secret"]);
  expect(other.keys).toEqual([undefined]);

  model.script = (response) => sendJson(response, { error: "bad key sk-secret" }, 401);
  await expect(write(model.url, { GAUNTLETX_API_KEY: "sk-secret" })).rejects.toThrow("bad key [key]");
});

// These only resolve settings. Nothing is contacted.
test.each([
  [{}, "own"],
  [{ vllm_url: "https://models.test:8443/other" }, "own"],
  [{ vllm_url: "http://models.test:8443/v1" }, undefined],
  [{ vllm_url: "https://models.test/v1" }, undefined],
  [{ provider: "openrouter" }, "router"],
  [{ provider: "openrouter", vllm_url: "https://openrouter.ai.test/v1" }, undefined],
  [{ provider: "deepseek" }, undefined],
  [{ vllm_url: "https://elsewhere.test", api_key: "typed" }, "typed"],
])("with %j the key is %s", (overrides, key) => {
  const env = {
    GAUNTLETX_VLLM_URL: "https://models.test:8443/v1",
    GAUNTLETX_API_KEY: "own",
    GAUNTLETX_OPENROUTER_API_KEY: "router",
  };
  expect(resolveEndpoint(readDefaults(env), overrides).key).toBe(key);
});

test("with no URL there is no endpoint", () => {
  expect(resolveEndpoint(readDefaults({ GAUNTLETX_VLLM_URL: " ", GAUNTLETX_MODEL: "m" }))).toBeUndefined();
});

test.each([
  ["GAUNTLETX_TEMPERATURE", "hot"],
  ["GAUNTLETX_MAX_TOKENS", "1.5"],
  ["GAUNTLETX_TIMEOUT", "0"],
  ["GAUNTLETX_ENABLE_THINKING", "maybe"],
  ["GAUNTLETX_VLLM_URL", "localhost:8000"],
  ["GAUNTLETX_VLLM_URL", "not a url"],
  ["GAUNTLETX_VLLM_URL", "http://me:pw@models.test"],
])("%s=%s is refused by name", (name, value) => {
  expect(() => readDefaults({ [name]: value })).toThrow(new RegExp(`^${name} must`));
});
