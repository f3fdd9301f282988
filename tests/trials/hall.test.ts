import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { configWith, journeyOf, sweepable } from "../support/library.ts";

const JOURNEY = `
  const post = (title, path, data, options) => step(title, async () => (await request.post(path, { data })).json(), options);
  await post("Join", "/join", { email: actor.email }, { trials: false });
  const { id } = await post("Book", "/book", { day: "2090-05-06" }, { trials: false });
  await post("Move", "/move/" + id, { day: "2090-05-08" });
  await post("Add a guest", "/guests", { email: "ida@example.org", name: "Ida Lind" });
  await post("Chairs", "/chairs/" + id, { chairs: 30 });
  await post("Refund", "/refund/" + id, { amount: 1500 });
  await post("Tip", "/tip/" + id, { amount: 300 });
  await post("Cancel", "/cancel/" + id, {});`;
const KINDS = /by-edit|past-limit|due-job|namesake|wrong-time/;

test("the app is held to its own refusals and cancellations, and each repro passes once it is fixed", {
  tags: ["slow"],
}, async () => {
  const project = sweepable({
    "server.mjs": readFileSync(join(import.meta.dirname, "hall-app.js"), "utf8"),
    "gauntlet.config.ts": configWith("", 500),
    "journeys/visit.ts": journeyOf(JOURNEY),
  });
  const result = await project.sweep();
  const findings = result.findings.filter(({ trial }) => KINDS.test(trial?.kind));
  expect(findings.map((one) => `${one.step}: ${one.class} ${one.trial.kind}`).sort()).toEqual([
    "Add a guest: suspected namesake",
    "Cancel: suspected due-job",
    "Chairs: suspected wrong-time",
    "Move: confirmed by-edit",
    "Refund: suspected past-limit",
  ]);

  const fixed = await project.sweep(["--depth", "surface"], { FIXED: "1" });
  const outcomes = findings.map(({ id }) => fixed.replays.find((replay) => replay.id === id).outcome);
  expect(outcomes).toEqual(Array(5).fill("passed"));
});
