import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { reproNamed } from "../../../harness/findings/audit/named-entry.ts";
import { readLedger } from "../../../harness/findings/audit/read-ledger.ts";
import { Secrets } from "../../../harness/secrets/secrets.ts";
import { UsageError } from "../../../harness/support/errors.ts";
import { publish } from "../../../harness/sweep/publish.ts";
import { aFinding, aResult } from "../../report/sample-result.ts";
import { aLedger } from "./a-ledger.ts";

const old = aFinding({ fingerprint: "old" });
const heir = (fingerprint: string, changes = {}) => aFinding({ fingerprint, formerFingerprints: ["old"], ...changes });
const replayed = (outcome) => [{ id: "F-001", fingerprint: "old", outcome }];
const summaryOf = ({ findings }) => findings.map(({ id, status, fingerprint }) => `${id} ${status} ${fingerprint}`);

function published(root: string, findings, changes = {}) {
  const reproducibles = findings.map((finding) => ({ finding, seed: 1, recipe: { how: "journey" } }));
  const place = { project: { root, config: {} }, secrets: new Secrets() };
  return publish(place, aResult({ findings, ...changes }), {
    audit: true,
    failOn: "new",
    reproducibles,
    pictures: new Map(),
  });
}

describe("a finding whose fingerprint has changed", () => {
  test("keeps its id and its notes, is not new, and has one repro", async () => {
    const ledger = aLedger();
    await published(ledger.root, [old]);
    ledger.edit((text) => text.replace("## Closed", "A note.\n\n## Closed"));
    const result = await published(ledger.root, [heir("new")], { replays: replayed("passed") });
    expect([result.exitCode, ...summaryOf(result)]).toEqual([0, "F-001 known new"]);
    expect(await readLedger(ledger.root)).toMatchObject([
      { state: "open", fingerprint: "new", formerFingerprints: ["old"] },
    ]);
    expect(ledger.read()).toContain("A note.");
    expect(readdirSync(join(ledger.root, "repros"))).toEqual(["F-001-new.yaml"]);
    expect(summaryOf(await published(ledger.root, [aFinding({ fingerprint: "new" })]))).toEqual(["F-001 known new"]);
  });

  test("is one finding with what its old repro meets, and closes when that repro passes", async () => {
    const ledger = aLedger();
    await published(ledger.root, [old]);
    for (const findings of [[old, heir("new")], [heir("new"), old], [old]]) {
      const result = await published(ledger.root, findings, { replays: replayed("reproduced") });
      expect(summaryOf(result)).toEqual(["F-001 known new"]);
      expect(result.findings[0].repro).toBe("repros/F-001-old.yaml");
    }
    await published(ledger.root, [], { replays: replayed("passed") });
    expect(await ledger.states()).toEqual(["F-001 closed"]);
  });

  test("is a regression when its entry was closed", async () => {
    const ledger = aLedger();
    await ledger.record({ findings: [old] });
    await ledger.record({ findings: [], replays: replayed("passed") });
    expect(summaryOf(await ledger.record({ findings: [heir("new")] }))).toEqual(["F-001 regression new"]);
  });

  test("that has become two gives its id to the one at its step, for good", async () => {
    const ledger = aLedger();
    await ledger.record({ findings: [old] });
    const [other, same] = [heir("b", { step: "Refund" }), heir("a", { class: "unconfirmed" })];
    expect(summaryOf(await ledger.record({ findings: [other, same] }))).toEqual(["F-002 new b", "F-001 known a"]);
    expect(summaryOf(await ledger.record({ findings: [heir("c")] }))).toEqual(["F-003 new c"]);
  });

  test("does not take the entry of a finding that still has that fingerprint", async () => {
    const ledger = aLedger();
    await ledger.record({ findings: [old] });
    expect(summaryOf(await ledger.record({ findings: [heir("new"), old] }))).toEqual([
      "F-002 new new",
      "F-001 known old",
    ]);
  });
});

test("a repro is found by the id that the ledger gives it now", async () => {
  const ledger = aLedger();
  await published(ledger.root, [aFinding({ fingerprint: "a" }), aFinding({ fingerprint: "b" })]);
  ledger.edit((text) => text.replace("### F-002", "### F-001"));
  await expect(reproNamed(ledger.root, "F-001")).rejects.toThrow(UsageError);
  expect(await reproNamed(ledger.root, "b")).toMatchObject({ id: "F-001", fingerprint: "b" });
  ledger.edit((text) => text.replace("### F-001", "### F-007"));
  expect(await reproNamed(ledger.root, "f-007")).toMatchObject({ id: "F-007", fingerprint: "a" });
  expect(await reproNamed(ledger.root, "F-001")).toMatchObject({ id: "F-001", fingerprint: "b" });
});
