import { beforeAll, expect, test } from "vitest";
import { PollWatch } from "../../harness/record/poll-watch.ts";
import { loadSqlParser } from "../../harness/record/sql/statement-facts.ts";

beforeAll(loadSqlParser);

test.each([
  ["at a steady beat", [0, 200, 400, 600], 0, 700, [["jobs"]]],
  ["by several slots at once", [0, 1, 200, 201, 400, 401], 0, 500, [["jobs"]]],
  ["now and then", [0, 50, 900, 1200], 0, 1250, []],
  ["and finds rows each time", [0, 200, 400, 600], 3, 700, []],
  ["and then no more", [0, 200, 400, 600], 0, 2000, []],
])("a statement that is sent %s", (_, moments, rows, now, polled) => {
  const watch = new PollWatch();
  for (const at of moments) watch.notice({ kind: "sql", text: "select * from jobs", at, rows });
  expect(watch.liveAt(now).map(({ tables }) => tables)).toEqual(polled);
});
