import { expect, test } from "vitest";
import { FANTASY } from "../../bench/detection/apps.ts";
import { scratchCopy } from "./scratch.ts";

const SURFACE = ["--depth", "surface"];

test("the sound app reconciles, and is put back exactly", { tags: ["slow"] }, async () => {
  const result = await scratchCopy(FANTASY).sweep([], ...SURFACE);

  const checks = result.stations.flatMap((station) => station.checks);
  const held = (name: string, rows: number) =>
    expect.objectContaining({ name, rows, wrong: 0, verdict: "held", strength: "shadow" });
  expect(checks).toContainEqual(held("manager-rounds", 40));
  expect(checks).toContainEqual(held("prediction points", 1896));
  expect(result).toMatchObject({ exitCode: 0, findings: [], doubts: [], restore: { status: "exact", left: [] } });
});

const FIRST_ROUND = "Play the round of 32";
const FINDINGS = {
  "missing-migration": { kind: "hidden-error", step: FIRST_ROUND, station: "scoring", check: "manager-rounds" },
  "eliminated-players": {
    kind: "invariant",
    step: FIRST_ROUND,
    station: "eliminations",
    check: "squads hold only players who are still in",
  },
  "shootout-bonus": { kind: "mismatch", step: FIRST_ROUND, station: "scoring", check: "manager-rounds" },
};

test.for<(keyof typeof FINDINGS)[]>([["missing-migration"], ["shootout-bonus", "eliminated-players"]])(
  "one finding for each flaw, in the ledger too: %s",
  { tags: ["slow"] },
  async (flaws) => {
    const project = scratchCopy(FANTASY);
    const { exitCode, findings } = await project.sweep(flaws, ...SURFACE);

    expect(exitCode).toBe(1);
    expect(findings).toHaveLength(flaws.length);
    for (const flaw of flaws)
      expect(findings).toContainEqual(expect.objectContaining({ class: "confirmed", ...FINDINGS[flaw] }));
    for (const { id, severity } of findings)
      expect(project.read("AUDIT.md")).toContain(`${id} [confirmed] [${severity}]`);
  },
);

test("with no station, the missing migration is found, and one click shows its machinery", {
  tags: ["slow"],
}, async () => {
  const project = scratchCopy(FANTASY, { stations: false });
  const result = await project.sweep(["missing-migration"], ...SURFACE);

  expect(result.exitCode).toBe(1);
  expect(result.findings).toMatchObject([{ class: "confirmed", kind: "hidden-error", step: FIRST_ROUND }]);
  expect(project.read("reports", result.run, "user.md")).toMatch(/· 0”.* stayed the same, with no message/);

  const play = result.steps.find(({ title }) => title === FIRST_ROUND);
  const click = play?.events.find((event) => event.kind === "request" && event.route.endsWith("/play"));
  expect(click?.traceId).toBeDefined();
  for (const event of [
    { kind: "sql", process: "app", command: "INSERT" },
    { kind: "sql", process: "worker", error: expect.objectContaining({ code: "42703" }) },
    { kind: "outbound", provider: "stats", traceId: click?.traceId },
    { kind: "span", name: "job score-round", traceId: click?.traceId },
  ])
    expect(play?.events).toContainEqual(expect.objectContaining(event));
  expect(play?.changes).toContainEqual(expect.objectContaining({ table: "jobs", inserted: 3 }));
  expect(play?.changes).toContainEqual(expect.objectContaining({ table: "lineups", inserted: 40 }));
});
