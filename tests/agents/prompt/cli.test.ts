import { expect, test, vi } from "vitest";
import { prompt } from "../../../harness/cli/prompt.ts";
import { makeProject } from "../../support/project.ts";
import {
  BOUNDARIES,
  CARELESS_REPLY,
  CLOSERS,
  expectGuarantees,
  NO_SETTINGS,
  says,
  startModel,
  startServe,
} from "./rig.ts";

const folder = makeProject();
const run = (args: string[], url = "") =>
  folder.gauntlet(["prompt", ...args], { ...NO_SETTINGS, GAUNTLETX_VLLM_URL: url });

// The command's own function, in this process: 78 Node starts would take longer than the rest of these tests.
test("every target carries its guarantees in every output mode, streamed or not", async ({ onTestFinished }) => {
  const model = await startModel();
  for (const [name, value] of Object.entries({ ...NO_SETTINGS, GAUNTLETX_VLLM_URL: model.url }))
    vi.stubEnv(name, value);
  const printed = [vi.spyOn(console, "log").mockReturnValue(), vi.spyOn(process.stdout, "write").mockReturnValue(true)];
  onTestFinished(() => void vi.unstubAllEnvs().restoreAllMocks());
  for (const harness of Object.keys(CLOSERS)) {
    for (const mode of [{}, { quiet: true }, { raw: true }]) {
      for (const stream of [true, false]) {
        vi.clearAllMocks();
        await prompt("a kart racer", {
          ...mode,
          stream,
          harness,
          boundaries: BOUNDARIES,
          statusPage: true,
          type: "code",
        });
        expectGuarantees(printed.flatMap((spy) => spy.mock.calls).join(""), harness);
      }
    }
  }
});

test("--quiet prints only the prompt, and --verbose puts the reasoning on stderr", async () => {
  const model = await startModel(says(CARELESS_REPLY.replace("kart racer", "\u001b[2Jkart racer")));
  const flags = ["--harness", "open code", "--boundaries", BOUNDARIES, "--status-page", "--baseline-check", "--polish"];
  const { exitCode, stdout, stderr } = await run(
    ["--quiet", "--verbose", ...flags, "--refs", "footage", "a", "racer"],
    model.url,
  );
  expect([exitCode, stderr]).toEqual([0, "Pondering."]);
  expect(stdout).toMatch(/^Build a kart racer\..*working turn\.$/s);
  expectGuarantees(stdout, "opencode");
  expect(JSON.parse(model.chats[0].messages[1].content)).toMatchObject({
    goal: "a racer",
    mode: "polish",
    references: "footage",
  });
});

test("with no endpoint it writes from templates and says so", async () => {
  const { exitCode, stdout, stderr } = await run(["--quiet", "--type", "code", "--no-baseline-check", "a JSON parser"]);
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/^Your task: a JSON parser\./);
  expect(stdout).not.toContain("Baseline check");
  expect(stderr).toContain("Written from templates");
});

test.each([
  [says(CARELESS_REPLY, "length"), "token limit"],
  [says("I would rather not."), "no PROMPT section"],
])("a reply that is no whole prompt exits 2 and pipes nothing", async (script, cause) => {
  const { exitCode, stdout, stderr } = await run(["--quiet", "--no-stream", "x"], (await startModel(script)).url);
  expect([exitCode, stdout, stderr]).toEqual([2, "", expect.stringContaining(cause)]);
});

test("Ctrl-C ends the server with exit 0, even while a model is answering", async () => {
  const model = await startModel(() => {});
  const server = await startServe({ GAUNTLETX_VLLM_URL: model.url });
  const dropped = expect(server.post("/api/generate", { goal: "x" })).rejects.toThrow();
  await expect.poll(() => model.chats, { timeout: 60_000 }).toHaveLength(1);
  server.process.kill("SIGINT");
  await dropped;
  expect((await server.process).exitCode).toBe(0);
});

test.each([
  [[], "There is no goal"],
  [["--harness", "Codx", "x"], 'Did you mean "Codex"'],
  [["--port", "http"], "is not a port"],
])("%j is wrong usage", async (args, message) => {
  expect(await run(args)).toMatchObject({ exitCode: 64, stderr: expect.stringContaining(message) });
});
