import { describe, expect, test } from "vitest";
import { areAlike } from "../../harness/trials/defects.ts";
import { judgeWithCommon } from "../../harness/trials/judges/common.ts";
import { judgeFault } from "../../harness/trials/judges/fault.ts";
import { judgeRace } from "../../harness/trials/judges/race.ts";
import { judgeRepeat } from "../../harness/trials/judges/repeat.ts";
import { attempt, evidence, insert, summary, update } from "./evidence.ts";

const moved = (table, by, id = 1) => update(table, { n: 1000 }, { n: 1000 + by }, id);
const both = { statuses: [200, 200] };

describe("a repeat", () => {
  const order = [insert("a", { n: 50 }), insert("c", { s: "x" })];
  const refused = { statuses: [200, 409] };
  test.each([
    ["adds nothing", attempt(order, both), true, "held added-nothing"],
    ["adds a row", attempt([...order, order[0]], both), true, "broken second-effect"],
    ["adds a row where that is allowed", attempt([...order, order[0]], both), false, "unverified second-effect"],
    ["is refused, and noted", attempt([...order, order[1]], refused), true, "held repeat-refused"],
    ["is refused, and leaves a parent row", attempt([...order, order[0]], refused), true, "broken second-effect"],
    ["writes nothing at all", attempt([], both), true, "unverified wrote-nothing"],
  ])("%s", (_, played, once, expected) => {
    expect(summary(judgeRepeat(evidence(played, [attempt(order)], { once }), {}))).toBe(expected);
  });
});

describe("a repeat that the page still offers", () => {
  const become = (s, id = 1) => update("a", { s: "new" }, { s }, id);
  const CANCEL = become("canceled");
  const revised = (n) => update("a", { s: "new", n: 1 }, { s: "canceled", n });
  test.each([
    ["gives stock back again", [CANCEL, moved("c", 3)], [CANCEL, moved("c", 6)], "", "broken second-effect?"],
    ["gives one back again", [CANCEL, moved("c", 1)], [CANCEL, moved("c", 2)], "", "broken second-effect?"],
    ["is only noted", [CANCEL, moved("c", 3)], [CANCEL, moved("c", 3), insert("b")], "", "unverified second-effect"],
    ["raises a version", [revised(2)], [revised(3)], "", "unverified second-effect"],
    ["names its amount", [CANCEL, moved("c", 300)], [CANCEL, moved("c", 600)], "?x=3", "unverified second-effect"],
    [
      "cancels the next row",
      [CANCEL, moved("c", 3)],
      [CANCEL, become("canceled", 2), moved("c", 6)],
      "",
      "unverified second-effect",
    ],
    [
      "undoes nothing",
      [become("open"), moved("c", 3)],
      [become("open"), moved("c", 6)],
      "",
      "unverified second-effect",
    ],
  ])("%s", (_, once, twice, query, expected) => {
    const seen = evidence(attempt(twice, both), [attempt(once)]);
    const exchange = { request: { method: "POST", url: `http://app/x/3${query}`, headers: {}, body: Buffer.alloc(0) } };
    expect(summary(judgeRepeat({ ...seen, request: { ...seen.request, exchange } }, {}))).toBe(expected);
  });
});

describe("a race", () => {
  const judge = (played, once, twice, options = {}) => {
    const serials = [attempt(once), attempt(twice, { ...both, commits: [["a"], ["a"]] })];
    const raced = attempt(played, { ...both, commits: [["a"], ["a"]] });
    return summary(judgeRace(evidence(raced, serials), { overlapped: () => true, ...options }));
  };
  const edit = (n) => update("a", { n: 1, s: "old" }, { n, s: "new" });

  test("is serial, or is not", () => {
    expect(judge([moved("a", -10)], [moved("a", -5)], [moved("a", -10)])).toBe("held serial-outcome");
    expect(judge([moved("a", -10)], [moved("a", -5)], [moved("a", -5)])).toBe("broken not-serial");
  });
  test("may skip a number that it draws from a counter, and may not give one out twice", () => {
    const receipt = (number) => insert("b", { s: `R-${number}` });
    const [once, refused] = [
      [moved("a", 1), receipt(1001)],
      [moved("a", 2), receipt(1001)],
    ];
    expect(judge([moved("a", 2), receipt(1002)], once, refused)).toBe("held serial-outcome");
    expect(judge([...refused, receipt(1001)], once, [...refused, receipt(1002)])).toBe("broken not-serial");
  });
  test("that loses an addition is told what both come to", () => {
    const alone = (by) => attempt([moved("a", by)]);
    const together = (by) => attempt([moved("a", by)], { ...both, commits: [["a"], ["a"]] });
    const serials = [alone(30), alone(25), together(55), together(55)];
    const { symptom } = judgeRace(evidence(together(30), serials), { overlapped: () => true });
    expect(symptom.samples).toMatchObject([{ expected: { n: String(moved("a", 55).after.n) } }]);
  });
  test("says nothing without an overlap", () => {
    const never = { overlapped: () => false };
    expect(judge([moved("a", -10)], [moved("a", -5)], [moved("a", -10)], never)).toBe("unverified no-overlap");
  });
  test("loses a count, unless that is a version or counts sign-ins", () => {
    expect(judge([moved("a", 1)], [moved("a", 1)], [moved("a", 2)])).toBe("broken lost-update");
    expect(judge([moved("a", 1)], [moved("a", 1)], [moved("a", 2)], { signsIn: true })).toBe("held serial-outcome");
    expect(judge([edit(2)], [edit(2)], [edit(3)])).toBe("held serial-outcome");
  });
});

describe("a fault", () => {
  const [debit, credit] = [moved("a", -25), moved("a", 25, 2)];
  const post = [insert("a", { s: "Hello" }), insert("c", { s: "feed" })];
  const judge = (played, clean, { strike = "request", twice = undefined, kept = [] } = {}) => {
    const serials = [clean, ...(twice ? [twice] : [])].map((writes) => attempt(writes));
    return summary(judgeFault(evidence(played, serials), { strike: () => strike, isRetried: !!twice, kept }));
  };
  const success = { tone: "success" };
  const failure = { statuses: [500], tone: "failure" };
  const retried = { statuses: [500, 200], tone: "failure" };

  test("leaves nothing, or all", () => {
    expect(judge(attempt([], failure), [debit, credit])).toBe("held nothing-left");
    expect(judge(attempt([debit, credit], success), [debit, credit])).toBe("held made-up-for");
    expect(judge(attempt([debit, credit]), [debit, credit], { strike: null })).toBe("unverified fault-never-fired");
  });
  test("loses half of a transfer, or what was typed, behind a success", () => {
    expect(judge(attempt([debit], success), [debit, credit])).toBe("broken half-done");
    expect(judge(attempt([], success), post, { kept: ["Hello"] })).toBe("broken half-done");
  });
  test("may lose a feed entry, a search term or a count, and asks about a bonus", () => {
    expect(judge(attempt([post[0]], success), post, { kept: ["Hello"] })).toBe("unverified half-done");
    expect(judge(attempt([], success), [post[0]])).toBe("held nothing-left");
    expect(judge(attempt([post[0]], success), [post[0], moved("b", 1)])).toBe("unverified half-done");
    expect(judge(attempt([post[0]], success), [post[0], moved("b", 10)])).toBe("broken half-done?");
  });
  test("moves an amount twice through the user's retry, and a second comment is none", () => {
    const twice = [moved("a", -50), moved("a", 50, 2)];
    expect(judge(attempt([twice[0], credit], retried), [debit, credit], { twice })).toBe("broken half-done");
    const counted = (times) => [...Array(times).fill(post[0]), moved("b", times)];
    expect(judge(attempt([...counted(2), post[1]], retried), [...counted(1), post[1]], { twice: counted(2) })).toBe(
      "unverified half-done",
    );
  });
  test("has a job grant twice, but may leave it waiting or with a note of its tries", () => {
    const job = { strike: "job" };
    const queued = (tries, error = null) => insert("c", { n: tries, s: error });
    const grant = insert("b", { n: 50 });
    expect(judge(attempt([queued(2), moved("a", 50)], success), [queued(1), credit].with(1, moved("a", 25)), job)).toBe(
      "broken half-done",
    );
    expect(judge(attempt([queued(2), grant, grant], success), [queued(1), grant], job)).toBe("broken half-done");
    expect(judge(attempt([queued(2, "boom"), grant], success), [queued(1), grant], job)).toBe("held made-up-for");
    expect(judge(attempt([queued(1), debit], success), [queued(1), debit, credit], job)).toBe("unverified half-done");
  });
});

describe("whatever the trial", () => {
  const held = { verdict: "held", reason: "serial-outcome" };
  const judge = (played, { outcomes = new Map(), ...options } = {}) =>
    summary(
      judgeWithCommon({ attempt: played, once: attempt([]), request: { tables: ["a"] }, outcomes }, options, held),
    );
  const exit = { kind: "exit", process: "worker", status: "1", logTail: "" };
  const failed = (code) => ({ kind: "sql", process: "app", text: "x", params: [], error: { code, message: "no" } });

  test("an exit is a crash, unless the trial asked for it", () => {
    expect(judge(attempt([], { events: [exit] }))).toBe("broken crashed");
    expect(judge(attempt([], { events: [exit] }), { injectsFault: true })).toBe("broken crashed");
    expect(judge(attempt([], { events: [exit] }), { endsProcess: "worker" })).toBe("held serial-outcome");
  });
  test("a statement that cannot work is an error, and a conflict is none", () => {
    expect(judge(attempt([], { events: [failed("42703")] }))).toBe("broken hidden-error");
    expect(judge(attempt([], { events: [failed("23505")] }))).toBe("held serial-outcome");
  });
  test("a 429 has tested nothing", () => {
    expect(judge(attempt([], { statuses: [200, 429] }))).toBe("unverified rate-limited");
  });
  test("a broken check outranks the rows", () => {
    const check = { check: { name: "rule" }, station: { tables: ["a"] } };
    const outcomes = new Map([[check, { verdict: "broken", summary: "", samples: [] }]]);
    expect(judge(attempt([]), { outcomes })).toBe("broken check-broke");
  });
  test("symptoms are one only where they share a table", () => {
    expect(areAlike({ tables: ["a", "b"] }, { tables: ["b"] })).toBe(true);
    expect(areAlike({ tables: ["a"] }, { tables: ["b"] })).toBe(false);
  });
});
