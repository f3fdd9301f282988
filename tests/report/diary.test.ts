import { expect, test } from "vitest";
import type { Finding, StepResult } from "../../harness/model/result.ts";
import { diaryOf } from "../../harness/report/diary/diary.ts";
import { diaryMarkdownOf } from "../../harness/report/diary/markdown.ts";
import { aFinding, aResult, aStep, MISSING_COLUMN, sampleResult, sql } from "./sample-result.ts";

const ROUND_1 = "Round 1\nAda\t12\nBo\t9";
const ROUND_2 = "Round 2\nAda\t12\nBo\t9";
const failing = { events: [MISSING_COLUMN] };

function lastEntry(steps: StepResult[], findings: Finding[] = []) {
  const entry = diaryOf(aResult({ steps: [aStep("Look", ROUND_1), ...steps], findings })).at(-1);
  return { seen: entry?.seen.join("\n"), means: entry?.probablyMeans.join("\n"), isSilent: entry?.isSilentFailure };
}

test("it is labelled by who drove, and keeps what was seen apart from what it means", () => {
  const diary = diaryMarkdownOf(sampleResult());
  expect(diary).toContain("**agent-driven**");
  expect(diaryMarkdownOf(aResult({ driver: "person" }))).toContain("**watched by a person**");
  const [seen, means] = diary.split("## 4.")[1]?.split("**Probably means**") ?? [];
  expect(seen).not.toContain("does not exist");
  expect(means).toContain("does not exist");
});

test("a page that stayed the same over an SQL error is a silent failure", () => {
  const { seen, means, isSilent } = lastEntry([aStep("Play", ROUND_1, failing)]);
  expect(seen).toBe("The text on the page stayed the same.");
  expect(means).toMatch(/"tier".*\nThe page stayed the same .* with no message/);
  expect(isSilent).toBe(true);
});

test("a new round number does not hide that the scores stood still", () => {
  const { seen, means } = lastEntry([aStep("Play", ROUND_2)], [aFinding({ step: "Play" })]);
  expect(seen).toBe("Appeared: “Round 2”\nGone: “Round 1”");
  expect(means).toContain("“Ada · 12”, “Bo · 9” stayed the same, with no message");
});

test("a number on its own line is quoted with its label", () => {
  const steps = [aStep("Look again", "Day 1\nPoints\n0"), aStep("Play", "Day 2\nPoints\n0", failing)];
  expect(lastEntry(steps).means).toContain("“Points 0” stayed the same");
});

test("a failure elsewhere is noticed when the actor comes back to the page", () => {
  const elsewhere = aStep("Play", "Played", failing);
  elsewhere.seen.url += "/admin";
  const { means } = lastEntry([elsewhere, aStep("Look again", ROUND_2)]);
  expect(means).toMatch(/failed at “Play”.*\n.*“Ada · 12”.*stayed the same, with no message/);
});

test("a page where the actor does something else is not blamed on an earlier failure", () => {
  const elsewhere = aStep("Play", "Played", failing);
  elsewhere.seen.url += "/admin";
  const changes = [{ table: "notes", inserted: 1, updated: 0, deleted: 0, rows: [] }];
  expect(lastEntry([elsewhere, aStep("Save", ROUND_2, { changes })]).means).toBe("Rows changed in notes.");
});

test("first figures that are zero after a failure are noticed", () => {
  expect(lastEntry([aStep("Play", "Round 2\nCy\t0", failing)]).means).toContain(
    "“Cy · 0” stood at zero, with no message",
  );
});

test("a message of success is quoted, and one of trouble ends the silence", () => {
  const cheerful = lastEntry([aStep("Play", ROUND_2, failing, ["Round played"])]);
  expect(cheerful).toMatchObject({ isSilent: true, means: expect.stringContaining("said only “Round played”") });
  const loud = lastEntry([aStep("Play", "Internal Server Error", failing)]);
  expect(loud).toMatchObject({ isSilent: false, means: expect.not.stringContaining("no message") });
});

test.each<[string, Partial<StepResult>, Finding[]]>([
  ["a handled conflict", { events: [sql(1, "insert", { error: { code: "23505", message: "duplicate key" } })] }, []],
  ["an error in the background", { events: [{ ...MISSING_COLUMN, background: true }] }, []],
  ["a rig fault", {}, [aFinding({ step: "Play", class: "rig" })]],
  ["a race that a trial forced", {}, [aFinding({ step: "Play", kind: "race" })]],
  ["what the crowd found", {}, [aFinding({ step: "Play", actions: ["buy(1)"] })]],
])("%s is not a failure that the actor met", (_, machinery, findings) => {
  expect(lastEntry([aStep("Play", ROUND_1, machinery)], findings)).toMatchObject({
    isSilent: false,
    means: "No rows changed.",
  });
});

test("dialogs and downloads are seen", () => {
  const browser = { kind: "browser", at: 0, level: "info" } as const;
  const events = [
    { ...browser, type: "dialog", text: "Sure?" },
    { ...browser, type: "download", text: "bill.pdf" },
  ] as const;
  expect(lastEntry([aStep("Export", ROUND_1, { events: [...events] })]).seen).toContain(
    "Dialog: “Sure?”\nDownload: “bill.pdf”",
  );
});

test("a write that the page does not acknowledge is noticed", () => {
  const changes = [{ table: "notes", inserted: 1, updated: 0, deleted: 0, rows: [] }];
  expect(lastEntry([aStep("Save", ROUND_1, { changes })]).means).toContain("gave no sign of it");
  expect(lastEntry([aStep("Save", ROUND_1, { changes }, ["Saved"])]).means).toBe("Rows changed in notes.");
});
