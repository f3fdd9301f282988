import { describe, expect, test } from "vitest";
import { dismissedFingerprints, dismissFinding } from "../../../harness/findings/audit/dismiss.ts";
import { readLedger } from "../../../harness/findings/audit/read-ledger.ts";
import { exitCodeOf } from "../../../harness/findings/exit-code.ts";
import { reportPageOf } from "../../../harness/report/html/report-page.tsx";
import { junitOf } from "../../../harness/report/junit.ts";
import { stepSummaryOf } from "../../../harness/report/step-summary.ts";
import { summaryOf } from "../../../harness/report/terminal/summary.ts";
import { UsageError } from "../../../harness/support/errors.ts";
import { combine } from "../../../harness/sweep/shard/combine.ts";
import { aCheck, aFinding, aStation, HOSTILE } from "../../report/sample-result.ts";
import { aLedger } from "./a-ledger.ts";

const question = "May anyone edit a page?";
const suspected = aFinding({ fingerprint: "a", class: "suspected", question });
const terminal = (result) => summaryOf(result, { color: false, columns: 80 });

describe("a suspected finding", () => {
  test("asks its question, with the command, in every view", async () => {
    const ledger = aLedger();
    const result = await ledger.record({ findings: [suspected] });
    expect(exitCodeOf(result, "any")).toBe(2);
    const page = await reportPageOf(ledger.root, result);
    for (const view of [ledger.read(), terminal(result), junitOf(result), stepSummaryOf(result), page]) {
      expect(view).toContain(question);
      expect(view).toContain("gauntlet dismiss F-001 --why");
    }
  });

  test("has its question only while it is suspected, and never becomes less certain", async () => {
    const ledger = aLedger();
    const seen = [];
    for (const sureness of ["unconfirmed", "suspected", "unconfirmed", "suspected", "confirmed", "suspected"]) {
      await ledger.record({ findings: [{ ...suspected, class: sureness }] });
      seen.push(`${(await readLedger(ledger.root))[0].class} ${ledger.read().split(question).length - 1}`);
    }
    expect(seen).toEqual(["unconfirmed 0", "suspected 1", "suspected 1", "suspected 1", "confirmed 0", "confirmed 0"]);
  });
});

describe("a dismissed finding", () => {
  test("fails no run and asks nothing, while others still do", async () => {
    const ledger = aLedger();
    await ledger.record({ findings: [suspected] });
    await dismissFinding(ledger.root, "f-001", "It is a *wiki*");
    expect(await dismissedFingerprints(ledger.root)).toEqual(new Set(["a"]));

    const stations = [aStation({ checks: [aCheck({ verdict: "broken" })] })];
    const result = await ledger.record({ findings: [{ ...suspected, class: "confirmed" }], stations, target: "ci" });
    expect(result).toMatchObject({ findings: [], dismissed: [{ id: "F-001", why: "It is a *wiki*" }] });
    expect(exitCodeOf(result, "any")).toBe(0);
    expect(terminal(result)).toMatch(/^Dismissed .*1.*F-001$/m);
    expect(terminal(result) + junitOf(result)).not.toMatch(/<failure|<error|gauntlet dismiss/);

    const withAnother = await ledger.record({ findings: [suspected, aFinding({ fingerprint: "b" })] });
    expect(exitCodeOf(withAnother, "any")).toBe(1);
    expect(await ledger.states()).toEqual(["F-002 open", "F-001 dismissed"]);
  });

  test("stays dismissed under a new fingerprint, and a merge goes by its own ledger", async () => {
    const ledger = aLedger();
    await ledger.record({ findings: [suspected] });
    await dismissFinding(ledger.root, "a", "Intended");
    const result = await ledger.record({ findings: [aFinding({ fingerprint: "b", formerFingerprints: ["a"] })] });
    expect(result.findings).toEqual([]);
    expect(await dismissedFingerprints(ledger.root)).toEqual(new Set(["a", "b"]));

    const merged = combine([{ result, reproducibles: [], pictures: new Map() }]).result;
    expect((await ledger.record(merged)).dismissed).toHaveLength(1);
    expect((await aLedger().record(merged)).findings).toMatchObject([{ fingerprint: "b", status: "new" }]);
  });

  test("counts again once it is moved out of its section", async () => {
    const ledger = aLedger();
    await ledger.record({ findings: [suspected] });
    await dismissFinding(ledger.root, "F-001", "Intended");
    ledger.edit((text) => text.replace("## Closed findings", "").replace("## Dismissed findings", ""));
    expect((await ledger.record({ findings: [suspected] })).findings).toMatchObject([{ id: "F-001", status: "known" }]);
  });

  test("keeps any reason as text, and every reason that it was given", async () => {
    const ledger = aLedger();
    await ledger.record({ findings: [suspected] });
    await dismissFinding(ledger.root, "F-001", HOSTILE);
    await dismissFinding(ledger.root, "F-001", "See <!-- this\n## Open findings\n```");
    expect(await readLedger(ledger.root)).toMatchObject([
      { state: "dismissed", why: "See <!-- this ## Open findings ```" },
    ]);
    expect(ledger.read().match(/^\*\*Dismissed\*\*/gm)).toHaveLength(2);
  });

  test.each([
    ["F-001", " \n"],
    ["F-002", "An unknown id"],
    ["F-050", "Somebody else's"],
    ["R-001", "A rig fault"],
  ])("%s with the reason %j is refused, and the file is left as it is", async (name, why) => {
    const ledger = aLedger();
    await ledger.record({ findings: [suspected] });
    ledger.edit((text) => `${text}\n### F-050 The importer\n`);
    const before = ledger.read();
    await expect(dismissFinding(ledger.root, name, why)).rejects.toThrow(UsageError);
    expect(ledger.read()).toBe(before);
  });
});
