import { expect, test } from "vitest";
import { appErrorsIn } from "../../harness/findings/app-errors.ts";
import { loggedErrors } from "../../harness/findings/logged-errors.ts";

const sql = (code?: string, at = 1) => ({
  kind: "sql",
  at,
  process: "app",
  text: "insert into t",
  params: [],
  error: code && { code, message: `error ${code}` },
});
const call = (status: number) => ({ answer: "", event: { route: "POST /t", status, asset: false } });

test.each([
  ["a missing column behind a success", [sql("42703")], [200], "Saved", "hidden-error"],
  ["a missing column behind a 500", [sql("42703")], [500], "", "crash"],
  ["a handled unique violation", [sql("23505")], [200], "Saved", undefined],
  ["a deadlock", [sql("40P01")], [200], "", undefined],
  ["a statement that was retried", [sql("42P01"), sql(undefined, 2)], [200], "", undefined],
  ["a check constraint behind a rejection that came as 200", [sql("23514")], [200], "Sorry, sold out", undefined],
  ["a check constraint behind a success", [sql("23514")], [200], "Saved", "hidden-error"],
  ["an overflow that nobody mentions", [sql("22003")], [200], "Your basket", "hidden-error"],
  ["bad input that was refused", [sql("22P02")], [400], "", undefined],
  ["a 400 alone", [], [400], "", undefined],
  ["a 503 that was retried", [], [503, 200], "", undefined],
  ["a 500 alone", [], [500], "", "crash"],
])("%s", (_, events, statuses, told, kind) => {
  expect(appErrorsIn({ events, calls: statuses.map(call), told }).map((finding) => finding.kind)).toEqual(
    kind ? [kind] : [],
  );
});

test("a logged error is the run's only when it follows one of its requests", () => {
  const logged = (at: number, message: string) => ({
    kind: "log",
    at,
    process: "postgres",
    error: { code: "42703", message },
  });
  const calls = [{ event: { method: "POST", at: 1000, durationMs: 20 } }];
  const events = [logged(1030, "ours"), logged(1100, "both"), logged(3000, "both"), logged(500, "theirs")];
  const { withRequests, alone } = loggedErrors([{ calls, events }]);
  expect([withRequests.size, alone.size, [...alone].filter((one) => withRequests.has(one)).length]).toEqual([2, 2, 1]);
});
