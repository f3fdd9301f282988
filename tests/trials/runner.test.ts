import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { headlineOf } from "../../harness/findings/harm.ts";
import { configWith, journeyOf, sweepable } from "../support/library.ts";

const step = (name, options = "{}") => `await step("${name}", () => request.post("/${name}"), ${options});`;
const JOIN = `await step("join", () => request.post("/join", { form: { email: actor.email } }), { once: true });`;

function arcade(steps: string[], files = {}) {
  return sweepable({
    "gauntlet.config.ts": configWith("", 150),
    "server.mjs": readFileSync(join(import.meta.dirname, "arcade-app.js"), "utf8"),
    "journeys/visit.ts": journeyOf([JOIN, ...steps].join("\n")),
    ...files,
  });
}

const trialsOf = ({ stations }, title) => stations.flatMap(({ trials }) => trials).filter(({ step }) => step === title);

test("a crash, a check that breaks in turn and a job that grants twice are findings, and a cache is none", async () => {
  const project = arcade(
    ["badge", "reserve", "collect", "bonus"].map((name) => step(name)),
    {
      "stations/prizes.ts": `import { defineStation, invariant } from "gauntlet-harness";
      export default defineStation("prizes", { tables: ["prizes"], checks: [
        invariant("never oversold", { over: "select id, remaining from prizes", holds: (p) => p.remaining >= 0 }),
      ] });`,
    },
  );
  const result = await project.sweep();
  const found = result.findings.map((finding) => `${finding.step}: ${finding.class} ${finding.kind}`);
  expect(found.sort()).toEqual([
    "badge: confirmed crash",
    "bonus: confirmed torn-write",
    "collect: confirmed invariant",
  ]);
  expect(headlineOf(result.findings.find(({ step }) => step === "collect"))).toContain(
    "by two people, one after the other",
  );
  const prizes = result.stations.find(({ name }) => name === "prizes");
  expect(prizes.checks[0]).toMatchObject({ name: "never oversold", verdict: "broken" });
  expect(result.coverage.scratch).toEqual(["objectcache"]);
  expect(trialsOf(result, "join")).toContainEqual(expect.objectContaining({ kind: "retry", reason: "added-nothing" }));
});

test("a step that cannot be replayed, or whose job does not run again, makes the run inconclusive", async () => {
  const ticket = `await step("ticket", async () => {
    const [, nonce] = /value="(.*)"/.exec(await (await request.get("/form")).text());
    await request.post("/ticket", { form: { nonce } });
  });`;
  // Without the wait, the letter's job may land inside the next step's request.
  const letter = step("letter", `{ until: "select from players where coins < 100" }`);
  const result = await arcade([step("lottery"), letter, ticket, step("badge", "{ trials: false }")]).sweep();
  expect(result).toMatchObject({ status: 2, findings: [] });
  expect(result.doubts.map((doubt) => /"(\w+)"/.exec(doubt)?.[1]).sort()).toEqual(["letter", "lottery"]);
  expect(trialsOf(result, "letter").filter(({ verdict }) => verdict !== "unverified")).toEqual([]);
  expect(trialsOf(result, "ticket")).toContainEqual(expect.objectContaining({ kind: "race", verdict: "held" }));
  expect(trialsOf(result, "badge")).toEqual([]);
  expect(result.coverage.notWalked.map(({ what }) => what)).toContain('Trials of "badge"');
});

test("requests that overlap are not credited with each other's writes", async () => {
  const both = `await step("both", () => Promise.all([request.post("/track"), request.post("/reserve")]));`;
  const result = await arcade([both]).sweep(["--step", "both"]);
  const routesAt = (table) =>
    new Set(
      result.stations.find(({ name }) => name === table).trials.flatMap(({ what }) => what.match(/POST \S+/) ?? []),
    );
  expect([routesAt("visits"), routesAt("claims")]).toEqual([new Set(["POST /track"]), new Set(["POST /reserve"])]);
  expect(result).toMatchObject({ status: 0, doubts: [] });
});
