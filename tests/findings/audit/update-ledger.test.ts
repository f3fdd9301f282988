import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { describe, expect, test } from "vitest";
import { outlineOf } from "../../../harness/findings/audit/outline.ts";
import { blocksOf, readLedger } from "../../../harness/findings/audit/read-ledger.ts";
import type { Result } from "../../../harness/model/result.ts";
import { UsageError } from "../../../harness/support/errors.ts";
import { aFinding, aStation } from "../../report/sample-result.ts";
import { aLedger } from "./a-ledger.ts";

const found = (...fingerprints: string[]) => ({
  findings: fingerprints.map((fingerprint) => aFinding({ fingerprint })),
});
const passed = (fingerprint: string) => ({ replays: [{ id: "F-001", fingerprint, outcome: "passed" as const }] });

describe("a finding's life", () => {
  test("there are no entries without a file, and reading makes none", async () => {
    const ledger = aLedger();
    expect(await readLedger(ledger.root)).toEqual([]);
    expect(existsSync(ledger.path)).toBe(false);
  });

  test("a race's entry keeps its two statements as text", async () => {
    const ledger = aLedger();
    const window = { read: "select * from a_b", write: "delete from a_b", table: "a_b", remedy: "row-lock" as const };
    await ledger.record({ findings: [aFinding({ window })] });
    const [entry] = await readLedger(ledger.root);
    for (const text of [window.read, window.write]) expect(entry?.reality).toContain(text);
  });

  test("a new ledger has four sections, a format and the finding", async () => {
    const ledger = aLedger();
    const { findings } = await ledger.record(found("a"));
    expect(findings).toMatchObject([{ id: "F-001", status: "new", repro: "repros/F-001.json" }]);
    expect(ledger.read().match(/^#.*/gm)).toEqual([
      "# Audit",
      "## Health board",
      "## Open findings",
      `### F-001 [confirmed] [silent-wrong] ${aFinding().reality}`,
      "## Closed findings",
      "## Run log",
    ]);
    expect(ledger.read()).toContain("<!-- gauntlet ledger format 2 -->");
    expect(await readLedger(ledger.root)).toMatchObject([
      {
        fingerprint: "a",
        class: "confirmed",
        target: "local",
        journey: "checkout",
        reproFile: "repros/F-001.json",
        where: 'journey checkout on local, step "Pay", station orders, check "order totals"',
        claim: aFinding().claim,
        reality: aFinding().reality,
        blast: aFinding().blast,
      },
    ]);
    expect(readdirSync(ledger.root)).toEqual(["AUDIT.md"]);
  });

  test("a heading's title follows the finding until a person changes it", async () => {
    const ledger = aLedger();
    const heading = () => ledger.read().match(/^### .*/m)?.[0];
    for (const reality of ["One [a] is wrong.", "Two are wrong."])
      await ledger.record({ findings: [aFinding({ reality })] });
    expect(heading()).toBe("### F-001 [confirmed] [silent-wrong] Two are wrong.");
    writeFileSync(ledger.path, ledger.read().replace("] Two are wrong.", "] Rounding"));
    for (const reality of ["Three.", "Four."]) await ledger.record({ findings: [aFinding({ reality })] });
    expect(heading()).toBe("### F-001 [confirmed] [silent-wrong] Rounding");
  });

  test("a defect keeps its id, and an unconfirmed one becomes confirmed but never the reverse", async () => {
    const ledger = aLedger();
    await ledger.record({ findings: [aFinding({ class: "unconfirmed" })] });
    expect(ledger.read()).toContain("F-001 [unconfirmed]");
    const { findings } = await ledger.record({
      findings: [aFinding({ fingerprint: "b" }), aFinding({ reality: "9 rows" })],
    });
    expect(findings.map(({ id, status }) => `${id} ${status}`)).toEqual(["F-002 new", "F-001 known"]);
    await ledger.record({ findings: [aFinding({ class: "unconfirmed" })] });
    expect((await readLedger(ledger.root))[0]).toMatchObject({ class: "confirmed", reality: "9 rows" });
  });

  test.each<[string, Partial<Result>]>([
    ["a clean run with no replay", {}],
    ["a replay that did not run", { replays: [{ id: "F-001", fingerprint: "a", outcome: "not-run" }] }],
    ["a pass on another target", { ...passed("a"), target: "develop" }],
    ["a pass of another finding with the same id", passed("b")],
    ["a pass in a run that found it again", { ...passed("a"), ...found("a") }],
  ])("%s does not close it", async (_, run) => {
    const ledger = aLedger();
    await ledger.record(found("a"));
    await ledger.record(run);
    expect(await ledger.states()).toEqual(["F-001 open"]);
  });

  test("a pass closes it, and a regression reopens it at the top, notes and all", async () => {
    const ledger = aLedger();
    await ledger.record(found("a", "b"));
    const note = "F-001 has the same cause.\n\n#### Ideas\n\n```\n## Run log\n```\n";
    ledger.edit((text) => text.replace("## Closed findings", `${note}\n$&`));
    await ledger.record(passed("b"));
    expect(await ledger.states()).toEqual(["F-001 open", "F-002 closed"]);
    expect(ledger.read().split("## Closed findings")[1]).toContain(note);

    expect((await ledger.record(found("c", "b"))).findings[1]?.status).toBe("regression");
    expect(await ledger.states()).toEqual(["F-002 open", "F-001 open", "F-003 open"]);
    expect(ledger.read().split("### F-001")[0]).toContain(note);
  });

  test("a rig fault is only in the Run log, and keeps no repro", async () => {
    const ledger = aLedger();
    const fault = aFinding({ class: "rig", kind: "rig", station: null, reality: "two actors share a name" });
    const { findings } = await ledger.record({ findings: [fault] });
    expect(findings[0]).toEqual({ ...fault, id: "R-001" });
    expect(await ledger.states()).toEqual([]);
    expect(
      ledger
        .read()
        .split("## Run log")
        .map((part) => part.includes("share a name")),
    ).toEqual([false, true]);
  });

  test("the id of a deleted finding is not given out again", async () => {
    const ledger = aLedger();
    await ledger.record(found("a"));
    ledger.edit((text) => text.replace(/### F-001.*(?=## Closed)/s, ""));
    expect((await ledger.record(found("b"))).findings[0]?.id).toBe("F-002");
  });

  test("an id in somebody's prose is taken, and one in the app's own text is not", async () => {
    const ledger = aLedger(
      "# Notes\n\n### Finding F-020: slow import\n\n- A run of 0.1.0\n  - Rig fault R-001: F-902\n",
    );
    await ledger.record({
      findings: [aFinding({ reality: "flight F-900" }), aFinding({ class: "rig", reality: "F-901" })],
    });
    expect((await ledger.record(found("b"))).findings[0]?.id).toBe("F-022");
  });

  test("runs at the same time lose nothing", async () => {
    const ledger = aLedger();
    await Promise.all(["a", "b", "c", "d"].map((fingerprint) => ledger.record(found(fingerprint))));
    expect(await ledger.states()).toEqual(["F-001 open", "F-002 open", "F-003 open", "F-004 open"]);
  });

  test("5,000 findings are opened and closed", async () => {
    const ledger = aLedger();
    const fingerprints = Array.from({ length: 5000 }, (_, index) => `f${index}`);
    await ledger.record(found(...fingerprints));
    await ledger.record({ replays: fingerprints.slice(1).flatMap((fingerprint) => passed(fingerprint).replays) });
    const states = await ledger.states();
    expect([states.length, states[0], states[1], states[4999]]).toEqual([
      5000,
      "F-001 open",
      "F-002 closed",
      "F-5000 closed",
    ]);
  });
});

describe("the Health board", () => {
  test("replaces only the rows of this journey and target, and keeps an added column", async () => {
    const ledger = aLedger();
    await ledger.record({ stations: [aStation(), aStation({ name: "gone" })] });
    await ledger.record({ target: "develop" });
    await ledger.record({ journey: "refund" });
    ledger.edit((text) => text.replace("Last run |", "$& Owner |").replace("UTC |", "$& billing team |"));
    await ledger.record(found("a"));
    expect(ledger.read().match(/^\| (checkout|refund).*/gm)).toEqual([
      "| checkout | local | orders | broken: F-001 | deep | 0.50 | 2026-03-14 09:26 UTC | billing team |",
      "| checkout | develop | orders | reconciled 40 of 40 against a shadow | deep | 0.50 | 2026-03-14 09:26 UTC |",
      "| refund | local | orders | reconciled 40 of 40 against a shadow | deep | 0.50 | 2026-03-14 09:26 UTC |",
    ]);
  });
});

describe("sharing the file", () => {
  test("CRLF, a BOM, extra sections, edited fields and a qualified severity are all kept", async () => {
    const ledger = aLedger();
    await ledger.record(found("a"));
    ledger.edit((text) => {
      const edited = text
        .replace("[silent-wrong]", "[silent-wrong, only with coupons] Totals are low")
        .replace("from the total.", "$& Invoices too.\n  Ask finance.  ")
        .replace("## Run log", "## Decisions\n\n\tWe round down.\n\n$&");
      return `\ufeff${edited}\n## Appendix\nNo newline at the end`.replaceAll("\n", "\r\n");
    });
    const before = ledger.read();
    await ledger.record(found("a"));
    const added = /- [^\n]*Seen again: F-001[^\n]*\r\n/;
    expect(ledger.read()).toMatch(added);
    expect(ledger.read().replace(added, "")).toBe(before);
  });

  test.each([
    "### F-041 [confirmed] [crashing]\nWhere: the importer",
    "## F-041: the importer",
    "- **F-041** the importer",
    "| Id | What |\n|---|---|\n| F-041 | the importer |",
    "1. F-041 [suspected] the importer",
  ])("somebody else's finding is counted and never closed: %j", async (theirs) => {
    const ledger = aLedger();
    await ledger.record(found("a"));
    ledger.edit((text) => text.replace("## Closed findings", `${theirs}\n\n$&`));
    await ledger.record({ ...passed("a"), ...found("b") });
    expect(await ledger.states()).toEqual(["F-041 open", "F-042 open", "F-001 closed"]);
    expect(ledger.read()).toContain(theirs);
    expect((await readLedger(ledger.root))[0]?.fingerprint).toBeNull();
  });

  test("fingerprints keep apart two findings that two branches gave one id", async () => {
    const ledger = aLedger();
    await ledger.record(found("a", "b"));
    ledger.edit((text) => text.replaceAll("F-002", "F-001"));
    await ledger.record(passed("b"));
    const entries = await readLedger(ledger.root);
    expect(entries.map(({ fingerprint, state }) => `${fingerprint} ${state}`)).toEqual(["a open", "b closed"]);
  });

  test("sections are known in other spellings, and a link stays a link", async () => {
    const ledger = aLedger();
    writeFileSync(join(ledger.root, "real.md"), "Open Findings (0)\n---\n\n## 3. CLOSED FINDINGS:\n");
    symlinkSync("real.md", ledger.path);
    await ledger.record(found("a"));
    expect(ledger.read().match(/(open|closed) findings/gi)).toHaveLength(2);
    expect(lstatSync(ledger.path).isSymbolicLink()).toBe(true);
  });

  test("hostile text stays text, and is read back", async () => {
    const text = "<script>x</script> | --> `a` [b](c) \\";
    const ledger = aLedger();
    const finding = aFinding({ claim: text, reality: `\u001b[31m\n## Run log\n### F-900 [confirmed]\n\`\`\`` });
    await ledger.record({ target: text, journey: text, stations: [aStation({ name: text })], findings: [finding] });
    await ledger.record({ target: text, journey: text, stations: [aStation({ name: text })], findings: [finding] });
    expect(await readLedger(ledger.root)).toMatchObject([{ id: "F-001", claim: text, target: text }]);
    const html = new MarkdownIt({ html: true }).render(ledger.read());
    expect(html).not.toMatch(/<script|<a /);
    expect(html).not.toContain("\u001b");
    expect([html.match(/<h\d/g)?.length, html.match(/<td/g)?.length]).toEqual([6, 7]);
  });

  test.each<[string | Buffer, RegExp]>([
    [Buffer.from("\ufeff# Audit", "utf16le"), /not UTF-8/],
    [Buffer.from("# Café", "latin1"), /not UTF-8/],
    ["# Audit\n<<<<<<< HEAD\n", /AUDIT.md:2 .*merge conflict/],
    ["# Audit\n\n```\n", /AUDIT.md:3 .*never closed/],
    ["<!-- gauntlet ledger format 3 -->\n", /format 3/],
    ["### F-001\n<!-- gauntlet finding {oops} -->\n", /AUDIT.md:2 .*damaged/],
  ])("an unsafe file is refused and left as it is: %#", async (text, cause) => {
    const ledger = aLedger(text);
    await expect(readLedger(ledger.root)).rejects.toThrow(cause);
    await expect(ledger.record(found("a"))).rejects.toThrow(UsageError);
    expect(readFileSync(ledger.path)).toEqual(Buffer.from(text));
  });

  test("a folder in its place is refused", async () => {
    const ledger = aLedger();
    mkdirSync(ledger.path);
    await expect(readLedger(ledger.root)).rejects.toThrow(/cannot be read/);
  });
});

describe("fuzzing", () => {
  const line = fc.oneof(
    fc.constantFrom("## Open findings", "# Closed findings", "### Run log", "## Health board", "## Notes", "Run log"),
    fc.constantFrom(
      "### F-007 [confirmed]",
      "- F-009 x",
      "- item",
      "| a | b |",
      "---",
      "===",
      "",
      "    code",
      "> quote",
    ),
    fc.constantFrom("```", "<!--", "-->", "<details>", "Claim: x", "<!-- gauntlet finding {} -->"),
    fc.string({ unit: "grapheme", maxLength: 12 }),
  );
  const documents = fc.array(line, { maxLength: 14 });
  const settings = { seed: 7, numRuns: Number(process.env.FUZZ_RUNS ?? 60) };

  test("any text is read, or refused with a reason", () => {
    const parses = (lines: string[]) => {
      try {
        for (const block of blocksOf(outlineOf(lines.join("\n")))) expect(block.end).toBeGreaterThan(block.start);
      } catch (error) {
        expect(error).toBeInstanceOf(UsageError);
      }
    };
    fc.assert(fc.property(documents, parses), { ...settings, numRuns: settings.numRuns * 20 });
  });

  test("whatever people wrote keeps its lines and their order through a finding's life", async () => {
    const survives = async (lines: string[], newline: string) => {
      const ledger = aLedger(lines.join(newline));
      const theirs = await ledger.states().catch(() => undefined);
      fc.pre(theirs !== undefined);
      const id = (await ledger.record(found("a"))).findings[0]?.id;
      await ledger.record(passed("a"));
      expect((await ledger.states()).toSorted()).toEqual([...theirs, `${id} closed`].toSorted());
      await ledger.record(found("a"));
      expect((await ledger.states()).toSorted()).toEqual([...theirs, `${id} open`].toSorted());
      const after = ledger.read().split(/\r?\n/);
      let position = 0;
      for (const kept of lines.filter((text) => text.trim())) {
        position = after.indexOf(kept, position) + 1;
        expect(position, kept).toBeGreaterThan(0);
      }
    };
    await fc.assert(fc.asyncProperty(documents, fc.constantFrom("\n", "\r\n"), survives), settings);
  });
});
