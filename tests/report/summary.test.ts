import { PassThrough } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import fc from "fast-check";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { startProgress } from "../../harness/report/terminal/progress.ts";
import { summaryOf } from "../../harness/report/terminal/summary.ts";
import { aCheck, aFinding, aResult, aStation, sampleResult } from "./sample-result.ts";

const plain = { color: false, columns: 80 };

describe("the summary", () => {
  test("puts findings first, and says how strong each verdict is", () => {
    const summary = summaryOf(sampleResult(), { ...plain, columns: 120 });
    expect(summaryOf(sampleResult(), plain)).not.toContain("…");
    expect(summary.split("\n")[2]).toContain("F-002 [confirmed] [wrong data] (regression)");
    for (const words of [
      "reconciled 40 of 40 against a shadow",
      "reconciled 1,896 of 1,896 against a shadow",
      "24 rows verified by invariants only",
      "unverified shadow: both sides are empty",
      "fee ±0.005",
      "caught 32 of 33 planted faults",
      "0.91",
      "5/9 tables written, 4 checked; 4/5 routes; 3/5 cross-station writes tried",
      "none (a load test, not a proof)",
      "1 doubt",
      "the database is as it was",
      "reports/2026-03-14T09-26-53-000Z-checkout/report.html",
      "Exit 1     a confirmed finding",
    ]) {
      expect(summary).toContain(words);
    }
  });

  test("a long journey name does not push the seed off the line", () => {
    const [title] = summaryOf(aResult({ journey: "a long title ".repeat(20), seed: 450812 }), plain).split("\n");
    expect(title).toContain("seed 450812");
  });

  test("a race shows its two statements, without a long list of columns", () => {
    const read = `select ${"a_column, ".repeat(30)}n\nfrom stock`;
    const window = { read, write: "update stock set n = $1", table: "stock", remedy: "relative-update" as const };
    const summary = summaryOf(aResult({ findings: [aFinding({ window })] }), plain);
    for (const text of ["select … from stock", window.write]) expect(summary).toContain(text);
  });

  test("a run with no findings that verified nothing does not read as a pass", () => {
    const summary = summaryOf(aResult({ stations: [], doubts: ["Nothing was verified."], exitCode: 2 }), plain);
    expect(summary).toContain("No findings, but this run is not a pass");
  });

  test("a step that could not be replayed is named", () => {
    const result = sampleResult();
    result.coverage.notWalked.push({ what: 'Trials of "Pay"', why: "It is not replayable.", isNotReplayable: true });
    expect(summaryOf(result, plain)).toContain('Not run    Trials of "Pay". It is not replayable.');
  });

  test("each step that the budget cut is named once", () => {
    const result = sampleResult();
    for (const cutStep of ["Pay", "Join", "Pay"]) result.coverage.notWalked.push({ what: "A trial", why: "", cutStep });
    expect(summaryOf(result, plain)).toContain('Cut short  --budget left trials of 2 steps unrun: "Pay", "Join"');
  });

  test("a corpus shows its score beside its baselines, and does not say that each case was verified", () => {
    const notes = ["Score: 5 of 7 accepted.", "Always declining: 0 of 7 accepted.", "Timed: the request."];
    const stations = [aStation({ checks: [aCheck({ strength: "invariant", isCorpus: true, rows: 7, notes })] })];
    const summary = summaryOf(aResult({ stations }), { ...plain, columns: 200 });
    expect(summary).toContain("7 labelled cases scored within the gates");
    expect(summary).toContain(notes.join(" "));
  });

  test("a check run says that it planted nothing, and has no steps or restore", () => {
    const stations = [aStation({ checks: [aCheck({ planted: 0, caught: 0 })] })];
    const summary = summaryOf(aResult({ journey: null, steps: [], stations }), plain);
    expect(summary).toContain("plants no faults");
    expect(summary).not.toMatch(/step|Restore|seed/);
  });

  test("among 200 checks the broken one is shown, and the rest are counted", () => {
    const stations = Array.from({ length: 199 }, (_, index) => aStation({ name: `s${index}` }));
    stations.push(aStation({ name: "last", checks: [aCheck({ verdict: "broken", wrong: 2 })] }));
    const lines = summaryOf(aResult({ stations }), plain).split("\n");
    const shown = lines.filter((line) => /^[✓✗]/.test(line));
    expect(shown.at(-1)).toContain("last");
    expect(lines).toContain(`  and ${200 - shown.length} more checks: ${200 - shown.length} held`);
  });

  test("any result fits one screen, and no text in it can reach the terminal", () => {
    const text = fc.oneof(fc.string({ unit: "binary", size: "medium" }), fc.constant("\u001b[2J\r\n\u202e".repeat(9)));
    const fits = (name: string, findings: number, stations: number, columns: number) => {
      const sample = sampleResult();
      const check = aCheck({ name, verdict: "unverified", reason: name });
      const result = {
        ...sample,
        journey: name,
        doubts: [name, name],
        findings: Array(findings).fill(aFinding({ reality: name, step: name })),
        stations: [...sample.stations, ...Array(stations).fill(aStation({ name, checks: [check] }))],
      };
      const summary = summaryOf(result, { color: false, columns });
      const lines = summary.split("\n");
      expect(lines.length).toBeLessThanOrEqual(30);
      for (const line of lines) expect(line).not.toMatch(/[\p{Cc}\u202e]/u);
      for (const line of lines.filter((each) => /^[ -~✓…·]*$/.test(each) && !each.startsWith("Report"))) {
        expect(line.length).toBeLessThanOrEqual(columns);
      }
    };
    const property = fc.property(text, fc.nat(12), fc.nat(60), fc.integer({ min: 40, max: 200 }), fits);
    fc.assert(property, { seed: 7, numRuns: 25 });
  });

  test("a long headline and a long verdict are wrapped whole", () => {
    const words = Array.from({ length: 24 }, (_, index) => `word${index}`);
    const check = aCheck({ verdict: "unverified", reason: words.slice(12).join("x ") });
    const findings = [aFinding({ reality: `${words.join(" ")}.`, repro: "repros/F-001-9c1f04.yaml" })];
    const summary = summaryOf(aResult({ findings, stations: [aStation({ checks: [check] })] }), plain);
    for (const text of [...words, "word22x", "gauntlet replay F-001"]) expect(summary).toContain(text);
  });

  test("each trial is counted once, wherever it is listed", () => {
    const trial = (what: string) => ({ kind: "race" as const, step: "Pay", what, verdict: "held" as const });
    const trials = [trial("a"), trial("a"), trial("b")];
    const stations = [aStation({ trials }), aStation({ trials }), aStation({ depth: "surface", trials: [trial("c")] })];
    expect(summaryOf(aResult({ stations }), plain)).toContain(" 4 trials");
  });

  test("colour adds nothing but colour", () => {
    const coloured = summaryOf(sampleResult(), { ...plain, color: true });
    expect(coloured).toContain("\u001b[31m");
    expect(stripVTControlCharacters(coloured)).toBe(summaryOf(sampleResult(), plain));
  });
});

describe("progress", () => {
  afterEach(() => vi.unstubAllEnvs());

  test("off a terminal, only lasting lines are printed, as plain text", () => {
    const output = new PassThrough({ encoding: "utf8" });
    const progress = startProgress(output);
    progress.say("starting");
    progress.done("\u001b[32mstarted\nin 2 s");
    progress.stop();
    expect(output.read()).toBe("started in 2 s\n");
  });

  test("off a terminal, it is never silent for 15 s, in a second journey either", () => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const output = new PassThrough({ encoding: "utf8" });
    const progress = startProgress(output);
    for (const doing of ["first journey", "second journey"]) {
      progress.say(doing);
      for (let turn = 0; turn < 3; turn++) {
        vi.advanceTimersByTime(15_000);
        expect(output.read()).toContain(doing);
      }
      progress.stop();
      vi.advanceTimersByTime(60_000);
      expect(output.read()).toBeNull();
    }
  });

  test("on a terminal it spins, and leaves Ctrl-C alone", () => {
    vi.stubEnv("CI", undefined);
    vi.stubEnv("TERM", "xterm");
    const cursor = { cursorTo() {}, moveCursor() {}, clearLine() {} };
    const output = Object.assign(new PassThrough({ encoding: "utf8" }), { isTTY: true, columns: 80 }, cursor);
    const handlers = process.listenerCount("SIGINT");
    const progress = startProgress(output);
    progress.say("starting");
    expect(process.listenerCount("SIGINT")).toBe(handlers);
    progress.done("started");
    progress.stop();
    expect(output.read()).toMatch(/starting.*started\n/s);
  });
});
