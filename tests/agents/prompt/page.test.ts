import { expect, test } from "vitest";
import { button, eventually, fillGoal, model, page, press, promptText } from "./page-rig.ts";
import {
  BOUNDARIES,
  CARELESS_REPLY,
  CLOSERS,
  expectGuarantees,
  says,
  sendDelta,
  startModel,
  startServe,
} from "./rig.ts";
// These tests run from here, so that one browser and one server serve them all.
import "./page-keeps-text.ts";

test("every target's prompt carries its guarantees, Copy takes just that, and ten are kept", async () => {
  await fillGoal();
  await page.getByLabel("Hard boundaries").fill(BOUNDARIES);
  await page.getByLabel("Work type").selectOption("Research");
  await page.getByLabel("Structured status page").check();
  for (const harness of Object.keys(CLOSERS)) {
    await page.getByLabel("Target harness").selectOption(harness);
    await press("Generate");
    expectGuarantees(await promptText().textContent(), harness);
  }
  await eventually(page.getByLabel("Structured status page")).toBeDisabled();
  await button("Copy").click();
  await button("Copied").waitFor();
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  expect(copied).toBe(await promptText().textContent());

  await page.reload();
  await eventually(page.locator("#history li")).toHaveCount(10);
  await page.locator("#history button").first().click();
  expect(await promptText().textContent()).toBe(copied);
});

test("a draft fills and highlights the form, and generates nothing; one that cannot be read keeps the text", async () => {
  await page.getByLabel("What do you want?").fill("faster exports");
  model.script = says("<img src=x> no form");
  await press("Draft the form →");
  await eventually(promptText()).toHaveText("<img src=x> no form");
  await eventually(page.getByLabel("What do you want?")).toBeVisible();

  const chatsBefore = model.chats.length;
  model.script = says(JSON.stringify({ goal: "Fast exports.", work_type: "Backend or code", harness: "codex" }));
  await press("Draft the form →");
  await eventually(page.getByLabel("Goal")).toHaveValue("Fast exports.");
  await eventually(page.getByLabel("Baseline check")).toBeChecked();
  expect(await page.locator(".drafted").evaluateAll((all) => all.map(({ id }) => id))).toEqual([
    "goal",
    "work_type",
    "harness",
  ]);
  expect(model.chats).toHaveLength(chatsBefore + 1);
});

test("the stale banner follows edits, and a stopped or failed run does not clear it", async () => {
  const stale = page.locator("#stale");
  await fillGoal();
  await eventually(stale).toBeHidden();
  model.script = says(CARELESS_REPLY.replace("Real kart", "<img src=x><script>boom()</script>"));
  await press("Generate");
  await eventually(page.locator("#cards")).toContainText("<img src=x><script>");
  await page.getByLabel("Structured status page").check();
  await eventually(stale).toBeVisible();
  await page.getByLabel("Structured status page").uncheck();
  await eventually(stale).toBeHidden();

  await fillGoal("a boat racer");
  model.script = (response) => sendDelta(response, { reasoning: "Hmm", content: "### BAR\nBoats.\n\n" });
  await button("Resubmit ↻").click();
  await eventually(page.locator("#live")).toContainText("Boats.");
  await eventually(page.locator("#reasoning")).toHaveText("Hmm");
  await press("Stop");
  model.script = says(CARELESS_REPLY, "length");
  await press("Resubmit ↻");
  await eventually(page.getByRole("alert")).toContainText("token limit");
  await eventually(stale).toBeVisible();

  model.script = says(CARELESS_REPLY);
  await press("Resubmit ↻");
  await eventually(stale).toBeHidden();
});

test("config survives a reload, and a typed key stays with its own origin", async () => {
  const other = await startModel(undefined, ["a", "b"]);
  await page.getByText("Config", { exact: true }).click();
  await eventually(page.getByLabel("API key")).toHaveAttribute("placeholder", "set on server");
  await page.getByLabel("API key").fill("typed-for-the-first");
  await page.getByLabel("Endpoint", { exact: true }).fill(other.url);
  await page.getByLabel("Model", { exact: true }).fill("b");
  await eventually(page.locator("#models option")).toHaveCount(2);
  await page.getByLabel("Temperature").fill("0");

  await page.reload();
  await eventually(page.locator("#model")).toHaveValue("b");
  await press("Run self-test");
  await eventually(page.locator("#cards h2")).toHaveText(["Code: passed", "Model: passed"]);
  expect(other.chats).toMatchObject([{ model: "b", temperature: 0, max_tokens: 1 }]);
  expect(new Set(other.keys)).toEqual(new Set([undefined]));
});

test("a server with a token asks for it, and works with no model", async () => {
  await page.goto((await startServe({ GAUNTLETX_TOKEN: "open-sesame" })).url);
  await page.getByLabel("This server asks for its token").fill("wrong");
  const [refusal] = await Promise.all([page.waitForResponse("**/api/config"), button("Unlock").click()]);
  expect(refusal.status()).toBe(401);
  await page.getByLabel("This server asks for its token").fill("open-sesame");
  await button("Unlock").click();
  await eventually(page.locator("footer")).toContainText("templates");

  await page.getByLabel("What do you want?").fill("Improve my shop. Never deploy it.");
  await press("Draft the form →");
  await press("Generate");
  await eventually(promptText()).toContainText("never to be crossed: Never deploy it.");
});
