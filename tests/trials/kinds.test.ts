import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MARKET } from "../../bench/detection/apps.ts";
import { runSweep } from "../../bench/detection/run-sweep.ts";
import { refuseUncopyable } from "../../harness/sweep/copies.ts";
import { scratchCopy } from "../detection/scratch.ts";
import { journeyOf, sweepable } from "../support/library.ts";

test("on two copies, a cached session and app.reset need no restart, and a lost commit and a killed worker move amounts twice", {
  tags: ["slow"],
}, async () => {
  const project = sweepable({
    "gauntlet.config.ts": `export default { targets: { local: { database: {}, settle: { lateWriteMs: 600 }, app: {
      command: "echo boot >> boots && exec node server.mjs", workers: { worker: "node server.mjs worker" },
      reset: "node -e 'fetch(process.env.APP_URL + \\"/forget\\")'",
    } } } };`,
    "server.mjs": readFileSync(join(import.meta.dirname, "wallet-app.js"), "utf8"),
    "journeys/visit.ts": journeyOf(`
      await step("join", () => request.post("/join"), { trials: false });
      await step("spend", () => request.post("/spend"));
      await step("gift", () => request.post("/gift"), { until: "select from gifts where done" });`),
  });
  const { stations, doubts, time, findings, durationMs } = await project.sweep(["--jobs", "2"]);
  const broken = stations.flatMap(({ trials }) => trials).filter(({ verdict }) => verdict === "broken");
  expect(broken.map(({ step, kind }) => `${step} ${kind}`)).toEqual(
    expect.arrayContaining(["spend lost-commit", "gift killed-worker"]),
  );
  expect(doubts).toEqual([]);
  expect(project.read("boots")).toBe("boot\nboot\n");
  expect(time).toMatchObject({ restarts: 0, restartsForMemory: 0 });
  expect(findings.filter(({ fingerprint }) => !(time.foundAfterMs[fingerprint] > 0))).toEqual([]);
  expect(Object.values(time.whole).reduce((sum, ms) => sum + ms)).toBeLessThanOrEqual(durationMs);
});

test.each([
  [{ isolation: "shared" }, /only one of its database/],
  [{ isolation: "exclusive" }, /only one of its database/],
  [{ app: { url: "http://localhost:3000" } }, /app\.url/],
  [{ app: { state: ["uploads"] } }, /app\.state/],
])("--jobs is refused for a target that cannot be copied: %j", (changes, why) => {
  const target = { name: "local", isolation: "throwaway", app: {}, ...changes };
  expect(() => refuseUncopyable(target, 2)).toThrow(why);
  expect(() => refuseUncopyable(target, 1)).not.toThrow();
});

test.each([
  ["add-during-checkout", "buy", "Place the order", "pair", { remedy: "row-lock", table: "orders" }],
  ["job-before-commit", "sell", "Start a sale", "early-job", { remedy: "enqueue-after-commit" }],
])("the market's %s is confirmed, with its schedule and its remedy", async (flaw, journey, step, trial, window) => {
  const { folder, read } = scratchCopy(MARKET);
  const { findings } = await runSweep({
    app: MARKET,
    folder,
    seed: 1,
    journey,
    flaws: [flaw],
    flags: ["--step", step],
  });
  expect(findings).toMatchObject([{ class: "confirmed", kind: "race", step, window }]);
  if (trial === "pair") expect(findings[0].trial.with).toBe("Add a teapot");
  expect(read(findings[0].repro)).toMatch(new RegExp(`trial: ${trial}.*schedule:`, "s"));
});
