import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BORROW, crowdOf, FEES, JOIN, journeyOf, library, SHELF, SURFACE, stationOf } from "../support/library.ts";

/** For tests of the crowd alone. */
const WITHOUT_TRIALS = {
  "journeys/visit.ts": journeyOf(JOIN + BORROW.replace("once: true", "trials: false")),
};

test("a rare wrong answer is met by the crowd, shrunk, replayed, closed and reopened", { tags: ["slow"] }, async () => {
  const project = library({ ...WITHOUT_TRIALS, "stations/lending.ts": stationOf([FEES], crowdOf()) });
  const found = await project.sweep(["--station", "lending"], { BUG: "fee" });
  expect(found.status).toBe(1);
  expect(found.findings).toMatchObject([
    { id: "F-001", class: "confirmed", kind: "mismatch", step: "Borrow", station: "lending", check: "fees" },
  ]);
  expect(found.findings[0].actions).toEqual([expect.stringMatching(/borrow\(26\)$/)]);
  expect(project.read("AUDIT.md")).toContain("F-001 [confirmed] [silent-wrong]");
  expect(project.read(found.findings[0].repro)).toContain("input: 26");

  expect((await project.gauntlet(["replay", "F-001"], { BUG: "fee" })).exitCode).toBe(1);
  const known = await project.sweep([...SURFACE, "--fail-on", "new"], { BUG: "fee" });
  expect(known).toMatchObject({
    status: 0,
    findings: [{ id: "F-001", status: "known" }],
    replays: [{ outcome: "reproduced" }],
  });

  project.write("stations/lending.ts", stationOf([SHELF], crowdOf()));
  expect((await project.gauntlet(["replay", "F-001"], { BUG: "fee" })).exitCode).toBe(2);

  project.write("stations/lending.ts", stationOf([FEES], crowdOf()));
  expect(await project.sweep(SURFACE)).toMatchObject({ status: 0, replays: [{ id: "F-001", outcome: "passed" }] });
  expect(project.read("AUDIT.md")).toMatch(/Closed findings.*F-001/s);
  const back = await project.sweep(SURFACE, { BUG: "short-fee" });
  expect(back.findings).toMatchObject([{ id: "F-001", status: "regression" }]);
  expect(readdirSync(join(project.root, "repros"))).toHaveLength(1);
});

test("a wrong state that the next action heals is met, and told of as the shrunk actions leave it", {
  tags: ["slow"],
}, async () => {
  const project = library({ ...WITHOUT_TRIALS, "stations/lending.ts": stationOf([SHELF], crowdOf()) });
  const { findings } = await project.sweep(["--station", "lending"], { BUG: "blip" });
  expect(findings).toMatchObject([{ class: "confirmed", kind: "invariant", samples: [{ actual: { lent: "7" } }] }]);
  expect(findings[0].actions).toHaveLength(6);
});

test("with no station, a half-done write is torn when it leaves an amount wrong", async () => {
  const { findings } = await library().sweep(["--step", "Borrow"], { BUG: "torn" });
  const torn = findings.find(({ kind }) => kind === "torn-write");
  expect(torn?.class).toBe("confirmed");
  expect(torn?.samples).toContainEqual(expect.objectContaining({ table: "books", key: { id: "1" } }));
});

test("a `once` step is tried although an earlier one took the same road", { tags: ["slow"] }, async () => {
  const again = `await step("Borrow longer", () => request.post("/borrow", { form: { days: 9 } }), { once: true });`;
  const { stations } = await library({ "journeys/visit.ts": journeyOf(JOIN + BORROW + again) }).sweep([
    "--station",
    "loans",
  ]);
  const raced = stations.flatMap(({ trials }) => trials).filter(({ kind }) => kind === "race");
  expect(raced.map(({ step }) => step)).toEqual(expect.arrayContaining(["Borrow", "Borrow longer"]));
});

test("a race is found with no station, and its repro passes once it is fixed", async () => {
  const project = library();
  const result = await project.sweep(["--station", "books"], { BUG: "race" });
  expect(result.status).toBe(1);
  const race = result.findings.find(({ kind }) => kind === "race");
  expect(race).toMatchObject({ class: "confirmed", step: "Borrow", recurrence: { tries: 2, seen: 2 } });
  expect(new Set(race.interleaving.map(({ side }) => side))).toEqual(new Set(["first", "second"]));
  // One missing lock shows to one actor and to two, and is one finding.
  expect(result.findings).toEqual([race]);
  expect(race.window).toMatchObject({ read: expect.stringMatching(/^select (on_shelf from books|from loans)/) });
  expect((await project.gauntlet(["replay", race.id])).exitCode).toBe(0);
});

test("a second effect of a `once` step is a duplicate, and a person can cause it", async () => {
  const result = await library().sweep(["--station", "loans"], { BUG: "twice" });
  expect(result.findings).toMatchObject([{ class: "confirmed", kind: "duplicate", step: "Borrow", trigger: "person" }]);
});

test("a half-done write that breaks a check is torn, and says what the user was told", async () => {
  const result = await library({ "stations/lending.ts": stationOf([SHELF]) }).sweep(["--station", "lending"], {
    BUG: "torn",
  });
  const torn = result.findings.find(({ kind }) => kind === "torn-write");
  expect(torn).toMatchObject({ class: "confirmed", check: "copies are on the shelf or lent", told: "500: Sorry." });
  expect(torn.reality).toContain("Made write 2 (to loans) fail");
  expect(result.stations[0].checks[0].verdict).toBe("broken");
});

test.each([
  ["swallow", "hidden-error", /last_loan_at/],
  ["crash", "crash", /500/],
])("the app's own error (%s) needs no station", async (bug, kind, reality) => {
  const result = await library().sweep(SURFACE, { BUG: bug });
  expect(result).toMatchObject({ status: 1, findings: [{ class: "confirmed", kind, step: "Borrow" }] });
  expect(result.findings[0].reality).toMatch(reality);
});
