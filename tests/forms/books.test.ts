import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { journeyOf, sweepable } from "../support/library.ts";
import { foundIn } from "./club.ts";

const JOURNEY = `
  const post = (path, data, options, headers) => step(path, () => request.post(path, { data, headers }), options);
  await post("/pay", { bill: 4, amount: 750 }, { trials: false });
  await post("/unpay", { bill: 4 });
  await post("/bill", {}, { trials: false });
  await post("/change", { part_id: 21, amount: 650 }, { trials: false });
  await post("/drop", { part_id: 22 });
  await post("/transfer", { amount: 120 }, {}, { "idempotency-key": "b7c1e0a49f3d4e58" });
  await post("/week", { task: "Mend the gate", minutes: 45 }, { trials: false });
  await post("/week", { task: "Mend the gate", minutes: 90 });`;

test("a payment in two parts, a changed part, a repeated key and a refused save are judged, and pass once the app is fixed", {
  tags: ["slow"],
}, async () => {
  const project = sweepable({
    "server.mjs": readFileSync(join(import.meta.dirname, "books-app.js"), "utf8"),
    "journeys/visit.ts": journeyOf(JOURNEY),
  });
  const result = await project.sweep();
  const findings = result.findings.filter(({ kind }) => /duplicate|mismatch|torn-write/.test(kind));
  expect(foundIn({ findings })).toEqual([
    "/drop: confirmed mismatch",
    "/transfer: confirmed duplicate",
    "/unpay: confirmed mismatch",
    "/week (2): confirmed torn-write",
  ]);

  const fixed = await project.sweep(["--depth", "surface"], { FIXED: "1" });
  const outcomes = findings.map(({ id }) => fixed.replays.find((replay) => replay.id === id).outcome);
  expect(outcomes).toEqual(Array(4).fill("passed"));
});
