import { expect, test } from "vitest";
import { Causes } from "../../harness/record/attribution/causes.ts";

const LATE_WRITE_MS = 2_000;

function stepAt(startedAt) {
  const calls = [{ event: { method: "POST", at: startedAt, durationMs: 50 } }];
  return { startedAt, endedAt: startedAt + 100, options: {}, calls, queries: [], commits: [] };
}

const [open, close] = [stepAt(1_000), stepAt(1_500)];
const causeOf = (at, links) => new Causes([open, close], []).ofBurst([{ at }], links, LATE_WRITE_MS);

test("a late write that points at a row of two recent steps is uncertain", () => {
  expect(causeOf(2_200, [open, close])).toEqual({ step: close, certain: false });
});

test("it is certain when only the latest step wrote that row, or the other is too long ago", () => {
  expect(causeOf(2_200, [close])).toEqual({ step: close, certain: true });
  expect(causeOf(3_300, [open, close])).toEqual({ step: close, certain: true });
});

test("it is certain when it follows the latest request at once", () => {
  expect(causeOf(1_570, [open, close])).toEqual({ step: close, certain: true });
});
