import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FANTASY, SHOP } from "../../bench/detection/apps.ts";
import { makeMistake, RIG_FAULTS } from "../../bench/detection/rig-faults.ts";
import { scratchCopy } from "./scratch.ts";

test("the shop's double charge and oversell are one finding each", { timeout: 600_000 }, async () => {
  const steps = ["--step", "Pay", "--step", "Add the last grinder"];
  const { exitCode, findings } = await scratchCopy(SHOP).sweep(["double-charge", "oversell"], ...steps);

  expect(exitCode).toBe(1);
  expect(findings.toSorted((left, right) => left.kind.localeCompare(right.kind))).toMatchObject([
    { class: "confirmed", kind: "duplicate", station: "payments", step: "Pay", trigger: "person" },
    { class: "confirmed", kind: "race", station: "stock", check: "stock is never negative" },
  ]);
});

test("a race that only two of a crowd can meet is found, and replays until it is fixed", {
  tags: ["slow"],
}, async () => {
  const project = scratchCopy(FANTASY);
  const edit = (file: string, text: string | RegExp, replacement: string) =>
    writeFileSync(join(project.folder, file), project.read(file).replace(text, replacement));
  // The race lies before the first round, and needs no volume.
  edit("journeys/knockout.ts", /STAGES = .*/, "STAGES = [];");
  // Rivals would meet it too, in the journey's own step.
  edit("journeys/knockout.ts", /("Save squad"\);\s*},\s*{) once: true/, "$1 trials: false");
  for (const later of ["eliminations", "leaderboard", "predictions"])
    rmSync(join(project.folder, `stations/${later}.ts`));
  edit("stations/tournaments.ts", "actors: 40,", "actors: 4, volume: 30,");

  const { findings } = await project.sweep(["lost-manager-count"], "--station", "tournaments");

  expect(findings).toMatchObject([{ id: "F-001", class: "confirmed", kind: "race", station: "tournaments" }]);
  expect(project.read(findings[0]?.repro ?? "")).toContain("lastTwoAtOnce: true");
  expect(await project.replay("F-001", "lost-manager-count")).toMatchObject({ exitCode: 1 });
  expect(await project.replay("F-001", "")).toMatchObject({ exitCode: 0 });
});

test.for(RIG_FAULTS)("the benchmark can still make the mistake $name", (fault) => {
  const project = scratchCopy(fault.app);
  makeMistake(fault, project.folder);
  for (const [file, , replacement] of fault.edits) {
    expect(project.read(file)).toContain(replacement);
    expect(project.read(file)).not.toBe(scratchCopy(fault.app).read(file));
  }
});
