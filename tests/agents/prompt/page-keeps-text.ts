import { expect, test } from "vitest";
import { button, eventually, field, fillGoal, model, page, press, promptText } from "./page-rig.ts";
import { CARELESS_REPLY, says, sendDelta, sendJson, startModel, startServe } from "./rig.ts";

const noModel = await startServe();
const openConfig = (tab = page) => tab.getByText("Config", { exact: true }).click();

async function draft(description: string) {
  await page.getByRole("tab", { name: "Describe it" }).click();
  await field("What do you want?").fill(description);
  await press("Draft the form →");
}

test("a constraint that is edited after a draft is the only one ordered, and a second draft does not undo it", async () => {
  await page.goto(noModel.url);
  await draft("A kart racer. It must use Three.js.");
  await eventually(field("Goal")).toBeFocused();
  await field("Constraints").fill("It must use Babylon.js.");
  await press("Generate");
  await eventually(promptText()).toContainText("Babylon.js");
  await eventually(promptText()).not.toContainText("Three.js");

  await draft("A boat racer. It must use Phaser.");
  await eventually(field("Goal")).toHaveValue("A boat racer.");
  await eventually(field("Constraints")).toHaveValue("It must use Babylon.js.");
  await button("Swap").click();
  await eventually(field("Constraints")).toHaveValue("It must use Phaser.");
  await eventually(page.locator("#constraints-offer")).toContainText("Babylon.js");
  await button("Dismiss").click();
  await eventually(page.locator("#constraints-offer")).toBeHidden();
});

test.each([
  [1366, 650],
  [375, 667],
])("at %i by %i a result and an error come into view, and the old prompt is marked", async (width, height) => {
  await page.setViewportSize({ width, height });
  await fillGoal();
  await press("Generate");
  await eventually(page.getByRole("heading", { name: "The prompt" })).toBeInViewport({ ratio: 1 });

  await fillGoal("a boat racer");
  model.script = (response) => sendJson(response, {}, 500);
  await press("Generate");
  await eventually(page.getByRole("alert")).toBeInViewport({ ratio: 0.99 });
  await eventually(button("Copy")).toHaveCount(0);
  await eventually(button("Copy the old prompt")).toBeVisible();
});

test("with no model, a draft does not take the subject of the work for an order", async () => {
  await page.goto(noModel.url);
  await field("Target harness").selectOption("Codex");
  for (const goal of ["A todo app so I never forget a birthday", "A game where you fix broken robots using Claude"]) {
    await draft(goal);
    await eventually(field("Goal")).toHaveValue(goal);
    await eventually(field("Hard boundaries")).toHaveValue("");
    await eventually(field("Mode")).toHaveValue("fresh");
    await eventually(field("Target harness")).toHaveValue("Codex");
    await eventually(button("Swap")).toHaveCount(0);
  }
});

test("a key typed before its endpoint, and each provider's settings, are kept", async () => {
  const own = await startModel();
  await page.goto(noModel.url);
  await openConfig();
  await field("API key").fill("typed-first");
  await field("Endpoint").pressSequentially(new URL(own.url).origin);
  await field("Model").fill("mine");
  await eventually(page.locator("#models option")).toHaveCount(1);
  expect(own.keys).toEqual(["Bearer typed-first"]);

  // Choosing a preset contacts nobody.
  await field("Provider").selectOption("deepseek");
  await eventually(field("API key")).toHaveValue("");
  await field("Provider").selectOption("custom");
  await eventually(field("Endpoint")).toHaveValue(new URL(own.url).origin);
  await eventually(field("Model")).toHaveValue("mine");
  await eventually(field("API key")).toHaveValue("typed-first");

  await field("Endpoint").fill(model.url);
  await eventually(field("API key")).toHaveValue("");
  await button("Use it here too").click();
  await eventually(field("API key")).toHaveValue("typed-first");
});

test("what is typed survives a reload and a second tab", async () => {
  const second = await page.context().newPage();
  await second.goto(page.url());
  await field("What do you want?").fill("first tab");
  await fillGoal("first goal");
  await openConfig();
  await field("API key").fill("first-key");
  await field("Temperature").fill("0.1");

  await field("What do you want?", second).fill("second tab");
  await openConfig(second);
  await field("Provider", second).selectOption("deepseek");
  await field("API key", second).fill("second-key");

  await Promise.all([page.reload(), second.reload()]);
  await eventually(field("Goal")).toBeVisible();
  const first = { "What do you want?": "first tab", Goal: "first goal", "API key": "first-key", Temperature: "0.1" };
  for (const [label, value] of Object.entries(first)) await eventually(field(label)).toHaveValue(value);
  await eventually(field("What do you want?", second)).toHaveValue("second tab");
  await eventually(field("API key", second)).toHaveValue("second-key");
});

test("a recent prompt, also one kept by 0.1.0, brings its form back, and can be deleted", async () => {
  await fillGoal();
  await field("Constraints").fill("No physics engine.");
  await press("Generate");
  await page.evaluate(() => {
    const [{ at, ...withoutTime }] = JSON.parse(localStorage["gauntlet.prompt.v1.history"]);
    localStorage["gauntlet.prompt.v1.history"] = JSON.stringify([withoutTime]);
  });
  await fillGoal("half a thought");
  await field("Constraints").fill("");
  await page.reload();

  await button("Claude Code · a kart racer").click();
  await eventually(field("Constraints")).toHaveValue("No physics engine.");
  await eventually(page.locator("#stale")).toBeHidden();
  await eventually(page.locator("#goal-offer")).toContainText("half a thought");
  await field("Mode").selectOption("polish");
  await press("Resubmit ↻");
  expect(JSON.parse(model.chats.at(-1).messages[1].content)).toMatchObject({ goal: "a kart racer", mode: "polish" });

  await eventually(page.locator("#history time")).toHaveText([/\d:\d\d/, ""]);
  await button("Delete").last().click();
  await page.reload();
  await eventually(page.locator("#history time")).toHaveText([/\d:\d\d/]);
});

test("neither the user's text nor the model's is mangled or dropped", async () => {
  await fillGoal();
  await field("Constraints").fill("Keep a section:\n## Notes\nin the README");
  await field("Target harness").selectOption("Grok (web)");
  model.script = says(
    "Hello.\n### PROMPT\nAdd a tab:\nNotes\n\nSplit it among sub-agents, each with a critic.\n\nWin.",
  );
  await press("Generate");
  const prompt = await promptText().textContent();
  expect(prompt).toMatch(/^Add a tab:\nNotes\n\nSplit it among separate rounds, each with a critic.\n\nWin./);
  expect(prompt).toContain("Keep a section:\n## Notes\nin the README");
  await eventually(page.locator("#cards .card").last()).toContainText("Hello.");
});

test("the self-test passes an endpoint with no list of models, and errors use the page's labels", async () => {
  const unlisted = await startModel(undefined, null);
  await fillGoal();
  await openConfig();
  await field("Endpoint").fill(unlisted.url);
  await press("Run self-test");
  await eventually(page.locator("#cards")).toContainText("“Model” under Config");
  await field("Model").fill("m");
  await press("Run self-test");
  await eventually(page.locator("#cards h2")).toHaveText(["Code: passed", "Model: passed"]);

  await fillGoal("");
  await press("Generate");
  await eventually(page.getByRole("alert")).toContainText("“Goal”");
  await fillGoal();
  unlisted.script = says(CARELESS_REPLY, "length");
  await press("Generate");
  await eventually(page.getByRole("alert")).toContainText("“Max tokens”");
  await eventually(page.getByRole("alert")).not.toContainText(/GAUNTLETX|max_tokens/);
});

test("on a phone, streamed text shows above an old prompt, and stays after Stop", async () => {
  await page.setViewportSize({ width: 375, height: 667 });
  await fillGoal();
  await press("Generate");
  model.script = (response) => sendDelta(response, { content: "### BAR\nBoats.\n\n" });
  await button("Generate").click();
  await eventually(page.locator("#live")).toBeInViewport({ ratio: 1 });
  await press("Stop");
  await eventually(page.locator("#live")).toBeInViewport();
  await eventually(page.locator("#live")).toContainText("Boats.");
});
