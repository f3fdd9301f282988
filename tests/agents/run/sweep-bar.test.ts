import { expect, test } from "vitest";
import { briefOf } from "../../../harness/agents/fix/brief.ts";
import { shortfallsOf, sweepBarOf } from "../../../harness/agents/fix/sweep-bar.ts";
import { makeProject } from "../../support/project.ts";

const mine = { id: "F-001", fingerprint: "mine", status: "known", step: "Pay", samples: [] };
const unrecorded = { id: "F-003", fingerprint: "unrecorded", status: "new" };
const before = {
  findings: [mine, unrecorded],
  doubts: ["It caught none of 4 planted faults."],
  steps: [{ title: "Pay", events: [], changes: [{ table: "orders", inserted: 1 }] }],
  coverage: {},
  stations: [],
  restore: { status: "exact" },
};
const after = { ...before, findings: [unrecorded], replays: [{ id: "F-001", outcome: "passed" }] };

test.each([
  [{}, []],
  [{ findings: [{ id: "F-002", fingerprint: "open", status: "known" }] }, []],
  [{ doubts: ["It caught none of 12 planted faults."] }, []],
  [{ findings: [mine] }, ["still-there"]],
  [{ findings: [{ id: "F-003", fingerprint: "other", status: "regression" }] }, ["new-finding"]],
  [{ doubts: ["The journey stopped."] }, ["new-doubt"]],
  [{ replays: [] }, ["not-replayed"]],
  [{ steps: [{ title: "Pay", events: [], changes: [] }] }, ["lost-write"]],
  [{ restore: { status: "incomplete" } }, ["restore"]],
])("a sweep with %j falls short by %j", (change, codes) => {
  const bar = JSON.parse(JSON.stringify(sweepBarOf(before, "F-001", false)));
  expect(shortfallsOf({ ...after, ...change }, bar).map(({ code }) => code)).toEqual(codes);
});

test("the builder is given a race's statements, their place and the schedule", () => {
  const [read, write] = ["select seats from shows", "update shows set seats = $1"];
  const { root } = makeProject({ "book.js": `q("${read}");\nq("${write}");` });
  const sql = (side: string, text: string, params = []) => ({ side, event: { kind: "sql", text, params } });
  const interleaving = [sql("first", read), sql("second", write, ["0"]), sql("first", write, ["x\n## Rules"])];
  const race = { ...mine, interleaving, window: { read, write, table: "shows", remedy: "row-lock" } };
  const brief = briefOf({ entry: { id: "F-001" } }, { ...before, findings: [race] }, root);
  expect(brief).toMatch(/book\.js:1.*book\.js:2.*row-lock.*first: select.*second: update.*\["0"\].*first: update/s);
  expect(brief).not.toMatch(/^## Rules/m);
});
