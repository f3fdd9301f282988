import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { factsOf, loadSqlParser, mayWrite, tablesWrittenBy } from "../../harness/record/sql/statement-facts.ts";

beforeAll(loadSqlParser);

test.each([
  [`select * from public."Order" o join shop.lines l on true`, { reads: ["Order", "shop.lines"], writes: [] }],
  ["select from a x, b for update of x", { reads: ["a", "b"], locks: ["a"] }],
  ["lock table a in share mode", { locks: ["a"] }],
  [
    "update a x set n = x.n + $1, m = b.m, k = 2 from b",
    { reads: ["a", "b"], writes: [{ table: "a", verb: "update", columns: ["n", "m", "k"], relative: ["n"] }] },
  ],
  [
    "insert into a (k, n, m) values (1, 2, 3) on conflict (k) do update set n = a.n + 1, m = excluded.m",
    { reads: [], writes: [{ verb: "insert", columns: ["k", "n", "m"], relative: ["n"] }] },
  ],
  [
    "with gone as (delete from jobs returning *) select * from gone",
    { verb: "select", reads: ["jobs"], writes: [{ table: "jobs", verb: "delete" }] },
  ],
  [
    "select from a, b where a.id = $2::int and 0 = b.n and k in ('x')",
    {
      filters: [
        { table: "a", column: "id", value: { param: 2 } },
        { table: "b", column: "n", value: { literal: "0" } },
        { table: undefined, column: "k", value: { literal: "x" } },
      ],
    },
  ],
  ["END", { control: "commit" }],
  ["start transaction isolation level serializable", { control: "begin" }],
  ["rollback to s", { control: "savepoint" }],
  [`INSERT INTO public."Big" (a) values ('cut sho…`, { parsed: false, writes: [{ table: "Big", verb: "insert" }] }],
  ["select from a where for update nowait", { parsed: false, reads: ["a"], writes: [] }],
])("%s", (text, facts) => expect(factsOf(text)).toMatchObject(facts));

test("a word in a string, a comment or a locking clause is no write, and a bare call may be one", () => {
  const reads = ["select 'delete from a' -- update b", "select from a for update", "select now()", "copy a to stdout"];
  const writes = ["select pay(1)", "select * from pay(1)", "call pay()", "truncate a", "copy a from stdin"];
  expect([...reads, ...writes].filter(mayWrite)).toEqual(writes);
  expect(tablesWrittenBy("update A set n = 1; delete from only b")).toEqual(["a", "b"]);
});

test("any text has facts", () => {
  const word = fc.constantFrom(..."select update insert into from set a . \" ' ( ) $1 $$ = ; /* \0 é".split(" "));
  const texts = fc.array(word, { maxLength: 12 }).map((words) => words.join(" "));
  fc.assert(
    fc.property(texts, (text) => Array.isArray(factsOf(text).writes)),
    { seed: 1, numRuns: 300 },
  );
});
