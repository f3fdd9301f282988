import { mkdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { wordsOf } from "../../harness/findings/app-errors.ts";
import { reproNamed } from "../../harness/findings/audit/named-entry.ts";
import { byUrgency, consequenceOf, headlineOf, methodOf } from "../../harness/findings/harm.ts";
import { reproCommandOf } from "../../harness/findings/repro/command.ts";
import { writeRepro } from "../../harness/findings/repro/repro-file.ts";
import { saySample } from "../../harness/findings/wrong-rows.ts";
import type { Finding, Sample } from "../../harness/model/result.ts";
import { scratchFolder } from "../support/project.ts";
import { aFinding, aResult } from "./sample-result.ts";

const extra = (table: string, actual: Sample["actual"]): Sample => {
  return { problem: "extra", table, key: { id: "2" }, expected: null, actual: { id: "2", ...actual } };
};
const differs = (column: string, due: string, got: string): Sample => {
  return { problem: "differs", table: "t", key: {}, expected: { [column]: due }, actual: { [column]: got } };
};
const aRace = (samples: Sample[], changes: Partial<Finding> = {}) =>
  aFinding({ kind: "race", check: null, trial: { kind: "race" }, reality: "Sent it twice.", samples, ...changes });

test("the headline names the step and the costliest row with its values, and the method stays apart", () => {
  const payment = extra("payment", { createdAt: "2026-01-02 15:06:49", orderId: "1", amount: "6499" });
  const finding = aRace([extra("history", { note: "Paid" }), differs("state", "a", "b"), payment]);
  expect(headlineOf(finding)).toBe('"Pay" twice at once makes an extra payment of 6499 for order 1.');
  expect(methodOf(finding)).toBe("Sent it twice.");
});

test("a deleted row that stays is the harm, and a digit in a whole row is no amount", () => {
  const stays = { ...extra("posts", { title: "Fair", rank: "6" }), problem: "differs" as const };
  const finding = aRace([extra("revisions", { title: "Fair", rank: "6" }), differs("state", "a", "b"), stays]);
  expect(headlineOf(finding)).toBe('"Pay" twice at once keeps a row of posts that should be gone, with title "Fair".');
  expect(consequenceOf(finding)).toBe("wrong data");
});

const row = (problem: Sample["problem"], table: string, changes: Partial<Sample>): Sample => {
  return { problem, table, key: { id: "7" }, expected: null, actual: null, ...changes };
};
const emptied = row("differs", "lines", { expected: { cuts: '[{"off":5}]' }, actual: { cuts: "[]" } });
const document = differs("meta", '{"a":1}', '{"a":2}');

test.each<[Sample[], string]>([
  [[extra("payments", { order_id: "1", user_id: "4", amount: "50" })], "makes an extra payment of 50"],
  [[extra("books", { shelf_id: "1", pages: "15" })], "makes an extra book, with pages 15"],
  [[row("missing", "shop.refunds", { expected: { cents: "90" } })], "loses one refund of 90"],
  [[document, emptied], "loses the cuts of line 7"],
  [[emptied, differs("state", "paid", "open")], 'leaves t.state at "open", not "paid"'],
  [[document, extra("notes", {})], "makes an extra note"],
  [[document], "leaves the wrong meta in t"],
  [
    [{ ...differs("total", "19", "27"), rule: { kind: "sum", other: "payment" } }],
    "leaves t.total at 27, while its payments come to 19",
  ],
  [
    [row("violates", "codes", { expected: { used: "4" }, actual: { used: "5" }, rule: { kind: "limit" } })],
    "takes codes.used to 5, over its limit of 4",
  ],
  [
    [row("violates", "shows", { actual: { seats: "4" }, rule: { kind: "limit", other: "tickets" } })],
    "takes tickets over the limit of 4 in shows.seats",
  ],
  [
    [row("violates", "alerts", { actual: { about_id: "32" }, rule: { kind: "reference", other: "comments" } })],
    "leaves alert 7 pointing at comment 32, which does not exist",
  ],
  [[row("violates", "lines", { actual: { n: "-1" }, rule: { kind: "sign" } })], "leaves lines.n at -1"],
  [[row("violates", "lines", { actual: { n: "3" } })], 'leaves lines.n at 3, against the rule "even"'],
])("rows put into words: %#", (samples, harm) => {
  expect(headlineOf(aRace(samples, { check: "even" }))).toBe(`"Pay" twice at once ${harm}.`);
});

test.each([
  ["a &amp; &lt; b", "«&» ends up as «&amp;»"],
  ["a & <", "«b» ends up as «»"],
])("text that is stored as %s is told by what changed first", (stored, change) => {
  const finding = aFinding({ kind: "mangled", check: null, samples: [differs("title", "a & < b", stored)] });
  expect(headlineOf(finding)).toBe(`"Pay" mangles t.title: ${change}.`);
});

test("a row on one line has its table, and only its wrong values", () => {
  const sample = row("differs", "vases", { expected: { name: "A", n: "1" }, actual: { name: "A", n: "2" } });
  expect(saySample(sample)).toBe("vases id 7 has n 2; expected n 1");
});

test("a count of rows is no money, and a request that came too late is not cosmetic", () => {
  const counter = aFinding({ samples: [{ ...differs("n", "4", "5"), rule: { kind: "count", other: "u" } }] });
  const late = aRace([extra("bookings", {})], { kind: "wrong-time" });
  expect([counter, late].map(consequenceOf)).toEqual(["wrong data", "wrong data"]);
});

test("a reality that opens with the harm is split after its first sentence", () => {
  const finding = aFinding({ kind: "unsaved", check: null, reality: '"St. Ives" was lost. The page said so.' });
  expect([headlineOf(finding), methodOf(finding)]).toEqual(['"St. Ives" was lost.', "The page said so."]);
});

test("bytes are not dumped, and the app's entities are decoded once", () => {
  const hex = `\\x${"ab".repeat(12)}`;
  const finding = aRace([differs("blob", "\\x00", hex)], { reality: `It holds ${hex}.` });
  expect(headlineOf(finding) + methodOf(finding)).not.toContain("abab");
  expect(wordsOf("<p>It&#39;s &amp;lt;</p>")).toEqual(["It's &lt;"]);
});

test("whatever the rows hold, the headline is one short line", () => {
  const row = fc.dictionary(
    fc.stringMatching(/^\w{1,12}$/),
    fc.option(fc.oneof(fc.string({ size: "large" }), fc.integer().map(String))),
  );
  const problem = fc.constantFrom("differs", "missing", "extra", "violates");
  const sample = fc.record({ problem, key: row, expected: fc.option(row), actual: fc.option(row) });
  const isShort = (samples: Sample[]) => /^.{1,200}$/.test(headlineOf(aRace(samples)));
  fc.assert(fc.property(fc.array(sample, { maxLength: 3 }), isShort), { seed: 7, numRuns: 100 });
});

test("evidence ranks findings, whatever their tables are called", () => {
  const findings = [
    aRace([extra("payments", { order_id: "7", note: "Paid" })], { id: "cosmetic" }),
    aRace([differs("body", "mine", "")], { id: "lost" }),
    aRace([differs("n", "1", "2")], { id: "access", kind: "wrong-person" }),
    aRace([differs("n", "10", "20")], { id: "amount" }),
  ];
  expect(byUrgency(aResult({ findings })).map(({ id }) => id)).toEqual(["amount", "access", "lost", "cosmetic"]);
});

test("a finding with no repro still has a command, with its names quoted", () => {
  const result = aResult({ journey: "it's $x", target: "local", seed: 7 });
  expect(reproCommandOf(aFinding(), result)).toBe("gauntlet sweep --journey 'it'\\''s $x' --target local --seed 7");
  expect(reproCommandOf(aFinding(), { ...result, journey: null })).toBe("gauntlet check --target local");
});

test("a repro in a run's folder is found by fingerprint, by path, and by id in the newest run", async () => {
  const root = scratchFolder();
  const runs = ["new", "old"].map((run) => join(root, run));
  for (const run of ["new", "old"]) {
    mkdirSync(join(root, run));
    const suspect = { finding: aFinding({ fingerprint: run }), seed: 1, recipe: { how: "journey" as const } };
    await writeRepro(root, { journey: "j", target: "t" }, suspect, `${run}/repros`);
  }
  const found = (name: string) => reproNamed(root, name, runs).then(({ fingerprint }) => fingerprint);
  expect(await Promise.all(["old", "old/repros/F-001-old.yaml", "F-001"].map(found))).toEqual(["old", "old", "new"]);
  for (const name of ["F-002", "absent.yaml"]) await expect(found(name)).rejects.toThrow(name);
});
