import { decodeHTML } from "entities";
import fc from "fast-check";
import { expect, test } from "vitest";
import { NameHints } from "../../harness/model/name-hints.ts";
import { shownBy } from "../../harness/record/requests/shown.ts";
import { judgeDay } from "../../harness/trials/judges/day.ts";
import { judgeStale } from "../../harness/trials/judges/stale.ts";
import { fatesOf, judgeText, ODD_CHARACTERS, textToResend } from "../../harness/trials/judges/text.ts";
import { judgeValue } from "../../harness/trials/judges/value.ts";
import { versionAmong } from "../../harness/trials/kinds/stale-form.ts";
import { wrongNumbers } from "../../harness/trials/kinds/wrong-values.ts";
import { valueSmells } from "../../harness/trials/value-smells.ts";
import { attempt, evidence, insert, summary, update } from "../trials/evidence.ts";

const line = (n) => [insert("a", { n, m: 650 }), update("b", { n: 100 }, { n: 100 + n * 650 })];
const withdrawal = (n) => [update("a", { n: 50 }, { n: 50 - n })];
const adjustment = (n) => [update("a", { n: 50 }, { n: 50 + n }), insert("b", { n })];
const totalled = (n) => [insert("a", { n, m: n * 650 })];
const COPIED = { type: "price", source: "c.n", isCopy: true };
const plain = (n) => [insert("a", { n })];
const inState =
  (status, price = 0) =>
  (n) => [insert("a", { n, m: n * price, status })];

/** `app` gives the rows for a value. The journey sent 2. */
function sent(value, app, field = {}, more = {}) {
  const wrong = { type: "number", field: { name: "x", number: 2, ...field }, value, ...more };
  return summary(judgeValue(evidence(attempt(app(value)), [attempt(app(2))]), { wrong }));
}

test.each([
  ["below its min", sent(0, plain, { min: 1 }), "broken outside-limits"],
  ["below its min in a draft", sent(0, inState("draft"), { min: 1 }), "broken outside-limits?"],
  ["below its min once published", sent(0, inState("published"), { min: 1 }), "broken outside-limits"],
  ["below its min in a draft's total", sent(-1, inState("draft", 650), { min: 1 }), "broken outside-limits"],
  ["above its max, in cents", sent(6, (n) => plain(n * 100), { max: 5 }), "broken outside-limits"],
  ["past its options", sent(6, plain, { control: { options: ["1", "2", "5"] } }), "broken outside-limits?"],
  ["clamped to its min", sent(-1, (n) => plain(Math.max(n, 1)), { min: 1 }), "held value-harmless"],
  ["ignored", sent(-1, () => plain(2), { min: 1 }), "held value-harmless"],
  ["times a price", sent(-1, line), "broken charge-became-credit"],
  ["taken from a balance", sent(-1, withdrawal), "broken charge-became-credit"],
  ["taken from a balance by an adjustment", sent(-1, withdrawal, { name: "adjustBy" }), "broken charge-became-credit?"],
  ["an adjustment", sent(-1, adjustment), "held value-harmless"],
  ["allowed by its min", sent(-1, withdrawal, { min: -9 }), "held value-harmless"],
  ["negative in old rows too", sent(-1, line, {}, { isSigned: true }), "held value-harmless"],
  ["only named like a quantity", sent(-1, plain, { name: "qty" }), "broken stored-negative?"],
  ["converted to another unit", sent(-1, (n) => [insert("a", { n, m: n * 3.28 })]), "held value-harmless"],
  [
    "paid for as a fraction",
    sent(1.5, (n) => [insert("a", { n: Math.round(n), m: n * 650 })], { name: "n" }),
    "broken rounded-one-way?",
  ],
  ["a weight", sent(1.5, line), "held value-harmless"],
  ["times a price in another row", sent(-1, totalled, {}, { rates: [7, 650] }), "broken charge-became-credit"],
  ["a price of the app's own", sent(1, line, {}, COPIED), "broken price-taken"],
  ["a copy that nothing is worked out from", sent(1, plain, { name: "price" }, COPIED), "broken price-taken?"],
  ["a hidden number of unknown origin", sent(1, line, { name: "price" }, { type: "price" }), "broken price-taken?"],
  [
    "a price that is looked up again",
    sent(1, () => plain(2), {}, { type: "price", source: "c.n" }),
    "held value-harmless",
  ],
])("a wrong number that is %s", (_, verdict, expected) => expect(verdict).toBe(expected));

test("a refusal holds, a lost session proves nothing, and server errors that store nothing are one smell", () => {
  const wrong = { type: "text", value: "long" };
  const answered = (status, rows = []) =>
    summary(judgeValue(evidence(attempt(rows, { statuses: [status] }), []), { wrong }));
  expect([answered(422), answered(401), answered(500), answered(500, plain(1))]).toEqual([
    "held value-refused",
    "unverified value-not-read",
    "held value-gave-error",
    "unverified half-done",
  ]);
  expect(answered(200, [insert("a", { s: "long" })])).toBe("held value-unchecked");
  const reports = ["value-gave-error", "value-refused", "value-gave-error"].map((reason) => ({ reason, what: "x" }));
  expect(valueSmells(reports).map(({ kind }) => kind)).toEqual(["server-error"]);
});

test("the wrong numbers are few, begin with the simplest, and pass each limit", () => {
  const limits = fc.tuple(fc.integer({ min: -500, max: 500 }), fc.nat(500));
  const property = fc.property(limits, ([min, range]) => {
    const values = wrongNumbers({ number: min, min, max: min + range });
    expect(values).toEqual(expect.arrayContaining([min - 1, min + range + 1]));
    expect(values).not.toContain(min);
    expect(values.length).toBeLessThanOrEqual(6);
    expect(Math.abs(values[0])).toBeLessThanOrEqual(1);
  });
  fc.assert(property, { seed: 1 });
});

const escaped = (text) =>
  text.replace(/[&<"']/g, (character) => (character === "&" ? "&amp;" : `&#${character.charCodeAt(0)};`));
const VIEWS = {
  form: ["control", (text) => `<input name="s" value="${escaped(text)}">`],
  rawForm: ["control", (text) => `<input name="s" value="${text}">`],
  json: ["json", (s) => JSON.stringify({ s })],
  text: ["text", (text) => `<p>${escaped(text)}</p>`],
  rawText: ["text", (text) => `<p>${text}</p>`],
};

/** Plays the trial against an app that stores `store(text)` and shows it in one of the views. */
function typed(store, viewName, isEdit = true, inBrowser = undefined) {
  const [where, draw] = VIEWS[viewName];
  const view = { where, name: where === "text" ? "" : "s" };
  const probes = [{ mark: "q1", text: `Tea q1 ${ODD_CHARACTERS} end`, homes: ["a.s"], isEdit, view }];
  const save = (text, first) => {
    const [played, views] = [attempt([insert("a", { s: store(text) })]), [{ answer: draw(store(text)) }]];
    const drawn = inBrowser ? [{ where: inBrowser[0], name: "", value: inBrowser[1](store(text)) }] : [];
    const judgement = judgeText(evidence(played, []), { probes, views: () => views, drawn: () => drawn, first });
    return { judgement, fates: fatesOf(probes, played.effect, views, drawn) };
  };
  const { judgement, fates } = save(probes[0].text);
  return summary(judgement.reason === "text-changed" ? save(textToResend(fates[0]), fates).judgement : judgement);
}

test.each([
  ["kept", typed((text) => text, "form"), "held text-kept"],
  ["escaped twice", typed(escaped, "form"), "broken text-unstable"],
  ["escaped twice, and only shown", typed(escaped, "text", false), "broken text-unstable"],
  ["escaped once, on the way in", typed(escaped, "rawForm"), "held text-kept"],
  ["escaped once, and only shown", typed(escaped, "rawText"), "held text-kept"],
  ["cut at a quote by its form", typed((text) => text, "rawForm"), "broken text-unstable"],
  [
    "given slashes",
    typed((text) => text.replace(/['"\\]/g, "\\$&"), "json", true, ["control", String]),
    "broken text-unstable",
  ],
  [
    "escaped by an API, and decoded into its form",
    typed(escaped, "json", true, ["control", decodeHTML]),
    "held text-kept",
  ],
  ["escaped by an API, and decoded for display", typed(escaped, "json", false, ["text", decodeHTML]), "held text-kept"],
  ["escaped by an API, and displayed so", typed(escaped, "json", false, ["text", String]), "broken text-unstable"],
  [
    "decoded for display, with its form not found",
    typed(escaped, "json", true, ["text", decodeHTML]),
    "broken text-unstable?",
  ],
  ["escaped by an API, and seen in no browser", typed(escaped, "json"), "broken text-unstable?"],
  ["escaped by an API that never edits it", typed(escaped, "json", false), "broken text-unstable?"],
  ["read as Latin-1", typed((text) => Buffer.from(text).toString("latin1"), "form"), "broken text-garbled"],
  ["stripped to question marks", typed((text) => text.replace("😀", "??"), "form"), "broken text-garbled?"],
  ["cut at the emoji", typed((text) => text.split("😀")[0], "form"), "broken text-garbled?"],
  ["upper-cased", typed((text) => text.toUpperCase(), "form"), "held text-stable"],
  [
    "sanitised",
    typed((text) => text.replace(/&(?!\w+;)/g, "&amp;").replaceAll("<", "&lt;"), "json"),
    "held text-stable",
  ],
  ["stripped of all but letters", typed((text) => text.replace(/[^\w ]/g, ""), "form"), "held text-stable"],
])("text that is %s", (_, verdict, expected) => expect(verdict).toBe(expected));

test("a form shows any text as it was escaped into it, and no markup makes the reader throw", () => {
  const property = fc.property(fc.string({ unit: "grapheme" }), fc.string(), (text, junk) => {
    const answer = `<input name="a" value="${escaped(text)}"><textarea name="b">\n${escaped(text)}</textarea>`;
    expect(shownBy({ answer }).map(({ value }) => value)).toEqual([text, text]);
    expect(shownBy({ answer: `<${junk}<script>{${junk}` })).toBeInstanceOf(Array);
  });
  fc.assert(property, { seed: 1 });
});

/** The form was loaded at 10, and somebody has made it 9. `follows` is what the column does when the field says 11. */
function saved(now, played, { column = "n", follows = 11 } = {}) {
  const rows = (value) => attempt(value === 9 ? [] : [update("a", { [column]: 9 }, { [column]: value })]);
  const change = { table: "a", column, key: { id: "1" }, loaded: "10", newer: "9" };
  return summary(judgeStale(evidence(rows(now), [attempt([]), rows(follows)]), { change, ...played }));
}
const amount = { field: "x" };

test.each([
  ["undoes an amount that the app moves", saved(10, { amount: { ...amount, movedBy: "Buy" } }), "broken amount-undone"],
  ["undoes a number named like one", saved(10, { amount }, { column: "stock" }), "broken amount-undone?"],
  ["undoes any other number", saved(10, { amount }), "unverified last-write-wins"],
  ["ignores its own version", saved(12, { version: "v" }), "broken version-ignored"],
  ["is refused or merged", saved(9, { amount, version: "v" }), "held newer-kept"],
  [
    "has a total that is worked out",
    saved(10, { amount: { ...amount, movedBy: "Buy" } }, { follows: 10 }),
    "held worked-out-again",
  ],
])("a stale form that %s", (_, verdict, expected) => expect(verdict).toBe(expected));

function elsewhere([storedHere, shownHere], [storedThere, shownThere]) {
  const changes = (s) => attempt([insert("a", { s })]).effect;
  const seen = () => ({ changes: changes(storedThere), text: shownThere });
  const known = { ...evidence(attempt([]), []), request: { step: { changes: changes(storedHere) } } };
  return summary(judgeDay(known, { zone: "Far", day: "2090-05-06", usualText: shownHere, seen }));
}
const RIGHT = ["2090-05-06", "Due May 6"];

test.each([
  ["stays", elsewhere(RIGHT, RIGHT), "held same-day"],
  ["is stored a day early", elsewhere(RIGHT, ["2090-05-05", ""]), "broken day-stored-shifted"],
  [
    "is stored a day early in the journey's own zone",
    elsewhere(["2090-05-05", ""], RIGHT),
    "broken day-stored-shifted",
  ],
  ["is shown a day early", elsewhere(RIGHT, ["2090-05-06", "Due 5/5/2090"]), "broken day-shown-shifted"],
  [
    "is stored as local midnight",
    elsewhere(["2090-05-06 00:00:00+00", "May 6"], ["2090-05-05 12:00:00+00", "May 6"]),
    "held same-day",
  ],
  ["is shown with its time", elsewhere(["x", "May 6, 00:00"], ["x", "May 5, 17:00"]), "held same-day"],
])("a day that %s", (_, verdict, expected) => expect(verdict).toBe(expected));

test.each([
  [["updatedAt"], "updatedAt"],
  [["createdAt", "updatedAt"], undefined],
  [["createdAt"], undefined],
  [["createdAt", "updatedStamp"], "updatedStamp"],
])("a form that hides %j says which version it saw in %s", (names, version) => {
  const [stored, value] = ["2030-05-06 10:00:00+00", "2030-05-06T10:00:00.000Z"];
  const row = update("a", { created_at: stored, updated_at: stored }, { updated_at: "2030-05-06 11:00:00+00" });
  const fields = names.map((name) => ({ name, value, kind: "constant", control: { type: "hidden", name } }));
  expect(versionAmong(fields, [{ column: "updated_at", before: stored }], row, new NameHints())?.name).toBe(version);
});
