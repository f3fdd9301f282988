import { describe, expect, test } from "vitest";
import { changesIn } from "../../harness/trials/effects/changes.ts";
import { isStage, judgeDisorder } from "../../harness/trials/judges/disorder.ts";
import { judgeLate } from "../../harness/trials/judges/late.ts";
import { judgeRepeat } from "../../harness/trials/judges/repeat.ts";
import { judgeStranger, trespassOn } from "../../harness/trials/judges/stranger.ts";
import { attempt, evidence, insert, SHAPES, summary, update } from "./evidence.ts";

describe("a stranger's request", () => {
  const edit = [update("a", { s: "open" }, { s: "closed" })];
  const like = [update("a", { n: 3 }, { n: 4 }), insert("b", { up: 1 })];
  const spend = [update("a", { n: 90 }, { n: 40 }), insert("b", { up: 1 })];
  const theirOwn = [update("a", { s: "open" }, { s: "closed" }, 2), insert("b", { up: 2 })];

  function judged(writes, sight, { form = "counted", isSignedIn = true } = {}) {
    const given = evidence(attempt(writes), []);
    const trespassIn = (effect) => trespassOn(new Set(["a 1"]), effect, given.comparer, SHAPES);
    return judgeStranger(given, { sight, form, isSignedIn, trespassIn });
  }

  test.each([
    ["is refused", [], "unknown", {}, "held rows-untouched"],
    ["changes only their own rows", theirOwn, "nothing", {}, "held rows-untouched"],
    ["edits a row that they are not shown", edit, "nothing", {}, "broken not-offered"],
    ["edits one by its random key", edit, "nothing", { form: "key" }, "broken not-offered"],
    ["spends from it", spend, "nothing", {}, "broken not-offered"],
    ["adds to a thing whose page they are refused", like, "refused", {}, "broken not-offered"],
    ["adds to a thing that may have a page elsewhere", like, "nothing", {}, "broken not-offered?"],
    ["edits what opens at a guessable address", edit, "address", {}, "broken not-offered?"],
    ["edits what no page shows to anybody", edit, "unknown", {}, "broken not-offered?"],
    ["comes signed in with a secret that opens no page", edit, "nothing", { form: "secret" }, "broken not-offered?"],
    ["edits a wiki", edit, "control", {}, "held offered-to-them"],
    ["likes a post", like, "row", {}, "held offered-to-them"],
    ["edits a row whose buttons are not known", edit, "row", {}, "unverified offer-unknown"],
    ["uses a share link", edit, "address", { form: "secret" }, "held shared-link"],
    ["uses a mailed token", edit, "nothing", { form: "secret", isSignedIn: false }, "held shared-link"],
    ["uses a guest cart's id", edit, "address", { form: "key", isSignedIn: false }, "held shared-link"],
  ])("%s", (_, writes, sight, options, expected) => {
    expect(summary(judged(writes, sight, options))).toBe(expected);
  });

  test("names the values that changed, and only the actor's table", () => {
    const { symptom } = judged([...edit, insert("c")], "nothing");
    expect(symptom.reality).toMatch(/a\.s .*"open".*"closed"/);
    expect(symptom.tables).toEqual(["a"]);
  });
});

describe("a repeat that nobody marked", () => {
  const left = { because: "control-left", isCertain: true, namesRow: true, typed: ["Friday"] };
  const webhook = { because: "webhook", isCertain: true, typed: ["paid"] };
  const moved = (to, more = {}) => [update("a", { n: 100, s: "x" }, { n: to, ...more })];
  const noted = (times) => [
    update("a", { s: "new" }, { s: "paid" }),
    ...Array(times).fill(insert("c", { s: "paid", m: 3 })),
  ];
  const entered = (times) => Array(times).fill(insert("c", { n: 500 }));
  const made = (times, row) => Array(times).fill(insert("a", row));

  test.each([
    ["moves an amount again", left, moved(70), moved(40), "broken second-effect"],
    [
      "makes a second thing for one row",
      left,
      made(1, { s: "Friday" }),
      made(2, { s: "Friday" }),
      "broken second-effect",
    ],
    [
      "comes from a form for any number of things",
      { ...left, namesRow: false },
      made(1, { s: "Friday" }),
      made(2, { s: "Friday" }),
      "broken second-effect?",
    ],
    ["counts again", left, moved(101), moved(102), "broken second-effect?"],
    ["raises a version", left, moved(101, { s: "y" }), moved(102, { s: "y" }), "held no-harm"],
    ["changes nothing", left, moved(70), moved(70), "held added-nothing"],
    ["is a webhook that pays again", webhook, moved(150), moved(200), "broken second-effect"],
    [
      "only looks like such a webhook",
      { ...webhook, isCertain: false },
      moved(150),
      moved(200),
      "broken second-effect?",
    ],
    ["adds to rows that the app sums", { ...webhook, summed: ["c"] }, entered(1), entered(2), "broken second-effect"],
    ["adds an amount to rows that it never sums", webhook, entered(1), entered(2), "broken second-effect?"],
    ["is a webhook that is only logged again", webhook, noted(1), noted(2), "held no-harm"],
    ["is still offered", undefined, moved(70), moved(40), "unverified second-effect"],
  ])("%s", (_, unmarked, once, twice, expected) => {
    const given = evidence(attempt(twice), [attempt(once)]);
    expect(summary(judgeRepeat({ ...given, request: { ...given.request, unmarked } }, {}))).toBe(expected);
  });

  test.each([
    ["changes nothing", [], "held added-nothing"],
    ["moves its amount", moved(70), "broken taken-too-late"],
    ["edits the closed row", [update("a", { s: "x" }, { s: "y" })], "broken taken-too-late?"],
    ["leaves a note", [insert("c", { s: "tried" })], "unverified second-effect"],
  ])("after a later step, %s", (_, writes, expected) => {
    const played = {
      usual: attempt(moved(70)).effect,
      unmarked: left,
      closedBy: "Cancel",
      onClosedRows: (effect) => effect,
    };
    expect(summary(judgeLate(evidence(attempt(writes), []), played))).toBe(expected);
  });
});

describe("an older delivery that comes last", () => {
  const to = (s) => [update("a", { s: "queued" }, { s })];

  test.each([
    ["is passed over", to("delivered"), {}, "held newest-kept"],
    ["moves a status back", to("sent"), {}, "broken moved-back"],
    ["overwrites some other value", to("sent"), { isStatus: false }, "broken moved-back?"],
    ["follows a newer one that was dropped", to("sent"), { wasApplied: false }, "broken moved-back?"],
  ])("%s", (_, writes, { isStatus = true, wasApplied = true }, expected) => {
    const given = evidence(attempt(writes), [attempt(to("delivered"))]);
    const advances = changesIn(attempt([update("a", { s: "sent" }, { s: "delivered" })]).effect, given.comparer);
    const stages = isStatus ? advances.map(({ place }) => place) : [];
    const played = { advances, stages, isCertain: true, wasApplied: () => wasApplied };
    expect(summary(judgeDisorder(given, played))).toBe(expected);
  });

  test.each([
    ["a word in any language", ["wartend", "gesendet", "zugestellt"], ["zugestellt"], true],
    ["a code that the app chose", ["0", "1", "2"], ["delivered"], true],
    ["a reading that was sent", ["0", "1", "2"], ["2"], false],
    ["the latest event", [null, "opened", "clicked"], ["clicked"], false],
    ["a description", ["Not sent yet", "At the depot", "In the van"], [], false],
  ])("whether %s is a stage", (_, [first, from, to], delivered, expected) => {
    expect(isStage({ from, to }, first, delivered)).toBe(expected);
  });
});
