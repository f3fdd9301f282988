import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { configWith, journeyOf, sweepable } from "../support/library.ts";

const SERVER = readFileSync(join(import.meta.dirname, "club-app.js"), "utf8");

const press = (label, next) => `await step("${label}", async () => {
  await page.getByRole("button", { name: "${label}", exact: true }).click();
  await page.getByText("${next}").first().waitFor();
});`;

function club({ email = "actor.email", password = "actor.password", target = "" } = {}) {
  const steps = [
    `await step("Enter", async () => {
      await page.goto("/");
      await page.locator("[name=email]").fill(${email});
      await page.locator("[name=password]").fill(${password});
      await page.getByRole("button").click();
      await page.getByText("Write").waitFor();
    });`,
    ...[press("Write", "Erase"), press("Pin", "Unpin"), press("Erase", "Write")],
    ...[press("Order", "Cancel"), press("Add credit", "Cancel"), press("Cancel", "cancelled")],
    `const [{ ref }] = (await db.query("select ref from orders order by id desc")).rows;`,
    `await step("Refund", () => request.post("/webhooks/bank", { data: { ref } }), { by: "world" });`,
    `await step("Tick", () => request.post("/tick", { data: { days: 3 } }), { by: "world" });`,
  ];
  return sweepable({
    "gauntlet.config.ts": configWith(target),
    "server.mjs": SERVER,
    "journeys/visit.ts": journeyOf(steps.join("\n")),
  });
}

const only = (...titles) => titles.flatMap((title) => ["--step", title]);
const STEPS = only("Pin", "Erase", "Add credit", "Cancel", "Refund", "Tick");
const found = ({ findings }) => findings.map((one) => `${one.step}: ${one.class} ${one.kind}`).sort();
const reasonsAt = ({ stations }, title, trial) => [
  ...new Set(
    stations
      .flatMap(({ trials }) => trials)
      .flatMap(({ step, kind, reason }) => (step === title && kind === trial ? reason : [])),
  ),
];
const gapsOf = ({ coverage }) => coverage.notWalked.map(({ what }) => what);

test("a single-page app's hidden buttons and its webhook give findings, whose repros pass once it is mended", async () => {
  const project = club();
  const result = await project.sweep(STEPS, { FLAWED: "1" });
  expect(found(result)).toEqual([
    "Add credit: confirmed wrong-time",
    "Cancel: confirmed wrong-time",
    "Erase: confirmed wrong-person",
    "Refund: confirmed duplicate",
  ]);
  for (const { id } of result.findings) {
    const replay = async (env) => (await project.gauntlet(["replay", id], env)).exitCode;
    expect([id, await replay({ FLAWED: "1" }), await replay({})]).toEqual([id, 1, 0]);
  }
}, 600_000);

test("what every member is offered is no finding, and a clock is not repeated", async () => {
  const result = await club().sweep(STEPS);
  expect(found(result)).toEqual([]);
  expect(reasonsAt(result, "Pin", "wrong-person")).toEqual(["rows-untouched", "offered-to-them"]);
  expect(reasonsAt(result, "Erase", "wrong-person")).toEqual(["rows-untouched"]);
  expect(reasonsAt(result, "Refund", "retry")).toEqual(["added-nothing"]);
  expect(reasonsAt(result, "Tick", "retry")).toEqual([]);
  expect(gapsOf(result)).toContain('Repeats of "Tick"');
}, 300_000);

test("a fixed user needs a second one, and coverage says so until the target names one", async () => {
  const fixed = { email: '"ann@example.com"', password: '"open sesame"' };
  const alone = await club(fixed).sweep(only("Erase"), { FLAWED: "1" });
  expect(found(alone)).toEqual([]);
  expect(gapsOf(alone)).toContain('Another user at "Erase"');

  const target = 'secondUser: { signIn: { "ann@example.com": "bob@example.com" } }';
  expect(found(await club({ ...fixed, target }).sweep(only("Erase"), { FLAWED: "1" }))).toEqual([
    "Erase: confirmed wrong-person",
  ]);
}, 300_000);

test("a saved login's second user comes through the browser", async () => {
  const saved = (value) =>
    JSON.stringify({
      cookies: [],
      origins: [{ origin: "http://localhost:3000", localStorage: [{ name: "token", value }] }],
    });
  const config = configWith('secondUser: { storageState: "bob.json" }').replace(
    "targets:",
    'browser: { context: { storageState: "ann.json" } }, targets:',
  );
  const project = sweepable({
    "gauntlet.config.ts": config,
    "ann.json": saved("saved-login-1"),
    "bob.json": saved("saved-login-2"),
    "server.mjs": SERVER,
    "journeys/visit.ts": journeyOf(
      `await step("Open", () => page.goto("/")); ${press("Write", "Erase")} ${press("Erase", "Write")}`,
    ),
  });
  expect(found(await project.sweep(only("Erase"), { FLAWED: "1" }))).toEqual(["Erase: confirmed wrong-person"]);
}, 300_000);
