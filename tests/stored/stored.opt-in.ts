import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SHOP } from "../../bench/detection/apps.ts";
import { scratchCopy } from "../detection/scratch.ts";
import { EVERY_BUG, idsOf, OPEN_IDS, STORED, storedLibrary } from "./stored.ts";

test.each([
  ["F-001", "crash"],
  ["F-002", "fee"],
  ["F-003", "late"],
  ["F-004", "swallow"],
  ["F-006", "race"],
  ["F-007", "torn"],
])("the library's %s exits 1 with %s, and 0 without", async (id, BUG) => {
  const project = storedLibrary();
  expect((await project.gauntlet(["replay", id], { BUG })).exitCode).toBe(1);
  expect((await project.gauntlet(["replay", id], { BUG: "" })).exitCode).toBe(0);
});

test.each([
  ["F-001", "new-key-on-retry"],
  ["F-002", "oversell"],
  ["F-003", "double-refund"],
])("the shop's %s exits 1 with %s, and 0 without", async (id, flaw) => {
  const shop = scratchCopy(SHOP);
  cpSync(join(STORED, "shop"), shop.folder, { recursive: true });
  expect((await shop.replay(id, flaw)).exitCode).toBe(1);
  expect((await shop.replay(id, "")).exitCode).toBe(0);
});

test("findings that are found afresh, with no repro to go by, keep their ids", async () => {
  const project = storedLibrary();
  rmSync(join(project.root, "repros"), { recursive: true });
  const { findings } = await project.sweep([], EVERY_BUG);
  expect(idsOf(findings)).toEqual(expect.arrayContaining(["F-004", "F-005", "F-006", "F-007"]));
});

test("a sweep of the mended app closes every finding", async () => {
  const project = storedLibrary();
  await project.sweep(["--depth", "surface"], { BUG: "" });
  expect(await project.idsThatAre("closed")).toEqual(["F-001", ...OPEN_IDS]);
});
