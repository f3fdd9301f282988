import { describe, expect, test } from "vitest";
import { NameHints } from "../../harness/model/name-hints.ts";
import { movesIn } from "../../harness/trials/effects/amounts.ts";
import { harmOfRepeat, judgeLate } from "../../harness/trials/judges/late.ts";
import { judgeRepeat } from "../../harness/trials/judges/repeat.ts";
import { judgeShortfall } from "../../harness/trials/judges/shortfall.ts";
import { judgeTypo } from "../../harness/trials/judges/typo.ts";
import { undoesClosing } from "../../harness/trials/judges/undoes-closing.ts";
import { symptomOfUnpaid } from "../../harness/trials/judges/unpaid.ts";
import { attempt, evidence, insert, SHAPES, summary, update } from "./evidence.ts";

const call = (body, { status = 200, path = "/abbuchung", provider = "bank" } = {}) => {
  const response = '{"id":"r-1001"}';
  return { kind: "outbound", provider, method: "POST", path, status, body: JSON.stringify(body), response };
};
const classOf = (symptom) => (symptom ? (symptom.question ? "question" : "sure") : "nothing");

describe("a provider that is down", () => {
  const paid = (receipt, status = "paid") => [
    update("a", { s: "open" }, { s: status }),
    insert("b", { n: 1250, s: receipt }),
  ];
  const down = call({ x: 1250 }, { status: null });

  test.each([
    ["is paid with a made-up receipt", paid("unknown"), {}, "sure"],
    ["is paid, having been sent a decimal", paid("unknown"), { sent: { x: "12.50" } }, "sure"],
    ["is paid with no receipt", paid(null), {}, "question"],
    ["is left as due", paid(null, "due"), {}, "nothing"],
    ["is queued for later", [...paid("pending"), insert("c")], {}, "nothing"],
    ["is said to have failed", paid("unknown"), { tone: "failure" }, "nothing"],
    ["is paid elsewhere", paid("other"), { events: [down, call({ x: 1250 }, { provider: "spare" })] }, "nothing"],
    ["was only to be sent a message", paid("unknown"), { sent: { x: "Thanks for 1250" } }, "nothing"],
    ["was sent the app's own id", paid("r-1002"), { sent: { x: 1250, id: "r-1001" } }, "nothing"],
  ])("and the order %s", (_, writes, { sent = { x: 1250 }, tone = "success", events = [down] }, expected) => {
    const clean = attempt(paid("r-1001"), { events: [call(sent)] });
    expect(classOf(symptomOfUnpaid(evidence(attempt(writes, { tone, events }), [clean])))).toBe(expected);
  });
});

test.each([
  ["an amount that the rows hold", call({ x: 1250 }), true],
  ["only a word in its path", call({}, { path: "/charges" }), false],
])("a repeated call is surely a payment, with %s", (_, made, isSure) => {
  const played = attempt([update("a", { n: 1250 }, { s: "r-1001" }), insert("provider bank")], { events: [made] });
  const { comparer } = evidence(played, []);
  comparer.include(["provider bank"]);
  const harm = harmOfRepeat({ attempt: played, usual: [], base: [], comparer }, { isCertain: true, typed: [] });
  expect(harm.isSure).toBe(isSure);
});

describe("a save that comes twice", () => {
  const retired = update("a", { latest: true, s: "Old" }, { latest: false });
  const row = (id, latest) => insert("a", { id, latest, s: "Hello" });
  const part = (id, up) => insert("b", { id, up, s: "Hello", m: 900 });
  const saved = [retired, row(2, true), part(2, 2)];
  const revised = [retired, row(2, false), part(2, 2), row(3, true), part(3, 3)];

  test.each([
    ["adds a revision with its parts", saved, revised, [], undefined],
    ["leaves two current rows", saved, [...saved, row(3, true), part(3, 3)], [], true],
    ["adds a revision whose amounts are summed", saved, revised, ["b"], true],
    ["adds a row under the retired one", [retired, row(2, true), part(2, 1)], revised, [], false],
  ])("and %s", (_, once, twice, summed, isSure) => {
    const [{ effect }, played] = [attempt(once), attempt(twice)];
    const repeat = { attempt: played, usual: effect, base: effect, comparer: evidence(played, []).comparer };
    expect(harmOfRepeat(repeat, { isCertain: true, namesRow: true, typed: ["Hello"], summed })?.isSure).toBe(isSure);
  });

  test.each([
    ["adds a revision", saved, "unverified second-effect"],
    ["leaves none current", [retired], "broken taken-too-late?"],
  ])("and, after a later step, %s", (_, writes, expected) => {
    const late = { usual: attempt(saved).effect, unmarked: { typed: [] }, onClosedRows: (effect) => effect };
    expect(summary(judgeLate(evidence(attempt(writes), []), late))).toBe(expected);
  });
});

describe("a typo", () => {
  const THROWN = "TypeError: Cannot read properties of undefined";
  test.each([
    ["is refused", 422, 422, "", "held value-refused"],
    ["throws", 500, 422, THROWN, "broken typo-gave-error"],
    ["meets an app that refuses everything with a 500", 500, 500, THROWN, "held value-gave-error"],
    ["gets a 500 that says what is wrong", 500, 422, "Error: No such code", "held value-gave-error"],
    ["gets a 500 with nothing logged", 500, 422, "POST /x 500", "held value-gave-error"],
  ])("%s", (_, status, ifEmpty, text, expected) => {
    const played = attempt([], { statuses: [status], events: [{ kind: "log", process: "app", text }] });
    played.answers[0].answer = '{"error":"No such code"}';
    expect(summary(judgeTypo(evidence(played, [attempt([], { statuses: [ifEmpty] })])))).toBe(expected);
  });
});

describe("a shortfall", () => {
  const from = (before, after) => update("a", { n: before }, { n: after });
  const moves = movesIn(attempt([from(50, 42)]).effect, evidence().comparer);
  const judged = (played, shortfall) => summary(judgeShortfall(evidence(played, []), { shortfall }));

  test.each([
    ["is refused", [], undefined, "held not-overdrawn"],
    ["stops at zero", [from(7, 0)], undefined, "held not-overdrawn"],
    ["of one is taken, and of two is not", [from(7, -1)], 6, "broken overdrawn"],
    ["is taken from whoever has anything left", [from(7, -1)], 0, "broken overdrawn?"],
    ["of any size is a debt", [from(7, -1)], undefined, "unverified no-floor"],
  ])("%s", (_, writes, refusedAt, expected) => {
    expect(judged(attempt(writes), { type: "too-little", move: moves[0], left: 7, refusedAt })).toBe(expected);
  });

  test.each([
    ["is refused", [], undefined, "held not-overdrawn"],
    ["is taken by one, and not by two", [from(93, 101)], 6, "broken overdrawn"],
    ["is always taken", [from(93, 101)], undefined, "broken overdrawn?"],
  ])("under a limit %s", (_, writes, refusedAt, expected) => {
    const supply = { move: moves[0], limit: 100, seemsBounded: true };
    expect(judged(attempt(writes), { ...supply, type: "too-little", left: 7, refusedAt })).toBe(expected);
  });

  test.each([
    ["is cut down to the total", [from(50, 0)], [], "held not-overdrawn"],
    ["is stored as a negative payment", [from(50, -60), insert("b", { n: -60 })], [], "broken overdrawn"],
    ["is sent to a provider", [from(50, -60)], [call({ x: -60 })], "broken overdrawn"],
    ["is charged as nothing", [from(50, -60), insert("b", { n: 0 })], [], "broken overdrawn?"],
  ])("from a voucher %s", (_, writes, events, expected) => {
    const played = attempt(writes, { statuses: [200, 200], events });
    expect(judged(played, { type: "large-deduction", moves, source: "c.n" })).toBe(expected);
  });
});

describe("a request that is still offered after its subject was closed", () => {
  const cancelled = [update("a", { s: "open" }, { s: "cancelled" }), update("c", { n: 10 }, { n: 13 })];
  const merged = [update("a", { s: "open" }, { s: "merged" }), update("b", { up: 1 }, { up: 2 })];
  const takesMore = [update("b", { up: 1, n: 3 }, { n: 5 }), update("c", { n: 13 }, { n: 11 })];

  test.each([
    ["moves what a cancellation gave back", cancelled, takesMore, true],
    ["reopens its row as it does so", cancelled, [...takesMore, update("a", { s: "cancelled" }, { s: "open" })], false],
    ["takes it for another row", cancelled, [insert("b", { up: 2 }), takesMore[1]], false],
    ["adds a row where a merge left none", merged, [insert("b", { up: 1 })], true],
    ["adds it where the others went", merged, [insert("b", { up: 2 })], false],
    ["adds a note under a cancelled row", cancelled, [insert("b", { up: 1 })], false],
  ])("and %s", (_, closing, writes, isAskedAbout) => {
    const said = undoesClosing(evidence(attempt(writes), []), { closing: attempt(closing).effect, shapes: SHAPES });
    expect(said !== undefined).toBe(isAskedAbout);
  });
});

test.each([
  ["records an amount twice, with no key where other forms have one", ["n"], [], true, "broken second-effect?"],
  ["does so in an app that has no keys", ["n"], [], false, "unverified second-effect"],
  ["adds a second line with a quantity", ["n"], ["m"], true, "unverified second-effect"],
  ["adds a second row with no amount", [], [], true, "unverified second-effect"],
])("a double click %s", (_, price, runningAmount, lacksKey, expected) => {
  const row = (id) => insert("a", { id, n: 1000 });
  const seen = evidence(attempt([row(1), row(2)]), [attempt([row(1)])]);
  expect(summary(judgeRepeat({ ...seen, hints: new NameHints({ price, runningAmount }) }, { lacksKey }))).toBe(
    expected,
  );
});
