import { describe, expect, test } from "vitest";
import {
  BORROW,
  configWith,
  crowdOf,
  FEES,
  JOIN,
  journeyOf,
  library,
  SHELF,
  SURFACE,
  stationOf,
} from "../support/library.ts";

const station = (checks: string[], rest = "") => ({ "stations/lending.ts": stationOf(checks, rest) });

describe("a sound app", () => {
  test("is swept deeply, with every verdict measured, and put back", async () => {
    const project = library(station([FEES, SHELF], crowdOf()));
    const result = await project.sweep();

    expect(result).toMatchObject({ status: 0, format: 1, journey: "visit", seed: 7, findings: [], doubts: [] });
    expect(result.restore).toEqual({ status: "exact", left: [] });
    expect(result.steps[1]).toMatchObject({
      title: "Borrow",
      changes: [
        { table: "books", updated: 1 },
        { table: "loans", inserted: 1 },
      ],
      seen: { messages: ["Enjoy the book."] },
    });
    const [lending, ...discovered] = result.stations;
    expect(lending).toMatchObject({ name: "lending", depth: "deep", strength: "shadow", weakest: "invariant" });
    expect(lending.unchecked).toEqual(["loans.late_fee_cents"]);
    expect(lending.crowd).toEqual({ actors: 5, actions: { borrow: 60 } });
    expect(lending.checks[0].rows).toBeGreaterThan(20);
    for (const check of lending.checks) expect(check.verdict === "held" && check.caught > 0, check.name).toBe(true);
    expect(new Set(lending.trials.map(({ kind }) => kind))).toEqual(
      new Set([
        "retry",
        "race",
        "wrong-values",
        "other-values",
        "shortfall",
        "broken-handoff",
        "rivals",
        "double-tap",
        "lost-commit",
      ]),
    );
    expect(discovered.map(({ name }) => name).sort()).toEqual(["readers", "sessions"]);
    expect(result.handoffs).toContainEqual({ from: "readers", to: "lending", step: "Borrow", tried: true });
    expect(result.report("user.md")).toMatch(/agent-driven/i);
    expect(project.read("AUDIT.md")).toContain("Health board");

    const checked = await project.gauntlet(["check", "--json"]);
    expect(checked.exitCode).toBe(2);
  });

  test("with nothing to verify is not a pass", async () => {
    const result = await library().sweep(SURFACE);
    expect(result).toMatchObject({ status: 2, findings: [], coverage: { weakest: "none" } });
    expect(result.doubts.join()).toContain("Nothing was verified");
  });

  test("passes no check that cannot fail, judges no row or throws; a spent budget is listed", async () => {
    const checks = [
      `invariant("always", { over: "select id from loans", holds: () => true })`,
      `invariant("empty", { over: "select id from loans where false", holds: (row) => row.id > 0 })`,
      `invariant("typo", { over: "select nope from loans", holds: (row) => row.nope > 0 })`,
      FEES,
    ];
    const result = await library(station(checks, crowdOf())).sweep(["--budget", "1ms"]);
    expect(result).toMatchObject({ status: 2, findings: [] });
    expect(result.stations[0].checks.map(({ verdict }) => verdict)).toEqual([
      "unverified",
      "unverified",
      "unverified",
      "held",
    ]);
    expect(result.stations[0].depth).toBe("surface");
    expect(result.coverage.notWalked).toContainEqual({ what: "A crowd at lending", why: "The budget ran out." });
    expect(result.doubts.filter((doubt) => doubt.includes("--budget"))).toEqual([expect.stringMatching(/"borrow"/i)]);
  });
});

describe("the rig is not the app", () => {
  test("a shadow that fails its examples, and a crowd that never signs in", async () => {
    const project = library(station([FEES.replace("days * 10", "days * 11"), SHELF], crowdOf("null")));
    const result = await project.sweep(["--station", "lending"]);
    expect(result.status).toBe(2);
    expect(result.findings.map((finding) => [finding.class, finding.claim])).toEqual([
      ["rig", '"fees" passes its own examples.'],
      ["rig", 'The crowd\'s action "borrow" changes rows.'],
    ]);
    expect(project.read("AUDIT.md")).not.toContain("F-001");
  });

  test("a broken selector", async () => {
    const journey = journeyOf(`${JOIN} await step("Borrow", () => page.getByText("Lend").click({ timeout: 300 }));`);
    const result = await library({ "journeys/visit.ts": journey }).sweep();
    expect(result).toMatchObject({
      status: 2,
      findings: [{ class: "rig", step: "Borrow" }],
      restore: { status: "exact" },
    });
    expect(result.findings[0].reality).toMatch(/journeys\/visit\.ts:\d+/);
  });

  test("a shadow with no example for the disputed rule is only suspected", async () => {
    const unsure = FEES.replace(/\{ source: "fees", from: \{ id: 1, days: 2 .*\n/, "");
    const result = await library(station([unsure])).sweep(SURFACE, { BUG: "short-fee" });
    expect(result).toMatchObject({ status: 2, findings: [{ class: "unconfirmed", kind: "mismatch" }] });
    expect(result.findings[0].control).toContain("example");
  });

  test("an app that keeps its count in memory is restarted, and never blamed for the rewind", {
    tags: ["slow"],
  }, async () => {
    const result = await library(station([SHELF], crowdOf())).sweep(["--station", "lending"], { BUG: "memory" });
    expect(
      result.findings.filter(({ kind }) => kind === "invariant" || kind === "race" || kind === "duplicate"),
    ).toEqual([]);
    expect(result.stations[0].trials.some(({ kind, verdict }) => kind === "race" && verdict === "held")).toBe(true);
  });
});

describe("mistakes exit 64", () => {
  test.each([
    [
      "a misspelt table",
      station([FEES]),
      (text: string) => text.replace('"books"]', '"book"]'),
      /lending\.ts.*"book".*Did you mean "books"/s,
    ],
    [
      "a step that is not awaited",
      { "journeys/visit.ts": journeyOf(JOIN.replace("await step", "step") + BORROW) },
      String,
      /Put `await` before/,
    ],
    [
      "a misspelt step option",
      { "journeys/visit.ts": journeyOf(BORROW.replace("once", "onse")) },
      String,
      /visit\.ts.*onse.*"once"/s,
    ],
    [
      "an unknown device",
      { "gauntlet.config.ts": configWith().replace("targets:", 'browser: { device: "Pixl 7" }, targets:') },
      String,
      /"Pixel 7"/,
    ],
  ])("%s", async (_, files, spoil, message) => {
    const project = library(Object.fromEntries(Object.entries(files).map(([path, text]) => [path, spoil(text)])));
    const run = await project.gauntlet(["sweep"]);
    expect(run.stderr).toMatch(message);
    expect(run.exitCode).toBe(64);
  });
});

test("a shadow that adds a bigint as if it were a number is the rig's fault", async () => {
  const slip = `shadow("fees", {
    actual: "select id, fee_cents from loans", key: ["id"], from: "select id, days * 9::bigint as most, days from loans",
    derive: ({ id, most, days }) => ({ id, fee_cents: most + days }),
    examples: [{ source: "fees", from: { id: 1, most: 18, days: 2 }, expect: { id: 1, fee_cents: 20 } }],
  })`;
  const result = await library(station([slip])).sweep(SURFACE);
  expect(result).toMatchObject({ status: 2, findings: [{ class: "rig", control: expect.stringContaining("::int") }] });
});
