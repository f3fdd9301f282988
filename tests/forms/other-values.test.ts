import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { journeyOf, sweepable } from "../support/library.ts";
import { foundIn } from "./club.ts";

const JOURNEY = `
  const submit = (name, fields, options) => step(name, async () => {
    if (name === "Join") await page.goto("/");
    const form = page.getByRole("form", { name });
    for (const [label, value] of Object.entries(fields)) await form.getByLabel(label).fill(value);
    await form.getByRole("button").click();
    await page.getByText(name + ": done").waitFor();
  }, options);
  await submit("Join", { Email: actor.email }, { trials: false });
  await submit("Save profile", { Motto: "Measure twice", Key: "blue heron" });
  await submit("Top up", { Credit: "25" });
  await submit("Add project", { Title: "Garden wall", Fee: "40" });
  await submit("Save project", { Notes: "Order the bricks" });
  await submit("Add label", { Word: "Urgent" }, { trials: false });
  await submit("Rename label", { Word: "Pressing" });`;

test("values that the journey never typed are held to the form, and each repro passes once the app is fixed", {
  tags: ["slow"],
}, async () => {
  const project = sweepable({
    "server.mjs": readFileSync(join(import.meta.dirname, "studio-app.js"), "utf8"),
    "journeys/visit.ts": journeyOf(JOURNEY),
  });
  const result = await project.sweep();
  const findings = result.findings.filter(({ trial }) => /other-values|full-row|neighbour/.test(trial?.kind));
  expect(foundIn({ findings })).toEqual([
    "Add project: confirmed mangled",
    "Rename label: confirmed wrong-person",
    "Save project: confirmed unsaved",
    "Save project: suspected wiped",
  ]);

  const fixed = await project.sweep(["--depth", "surface"], { FIXED: "1" });
  const outcomes = findings.map(({ id }) => fixed.replays.find((replay) => replay.id === id).outcome);
  expect(outcomes).toEqual(Array(4).fill("passed"));
});
