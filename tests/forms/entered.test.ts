import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { namedRowsIn } from "../../harness/record/attribution/row-links.ts";
import { cellsOf } from "../../harness/record/requests/cells.ts";
import { judgeEntered } from "../../harness/trials/judges/entered.ts";
import { judgeNeighbour } from "../../harness/trials/judges/neighbour.ts";
import { fraction } from "../../harness/trials/requests/allowed-values.ts";
import { attempt, evidence, insert, SHAPES, summary, update } from "../trials/evidence.ts";

describe("a value that its form allows", () => {
  const saved = update("a", { s: "Old words", n: 40, m: 1 }, { m: 2 });
  const added = insert("a", { s: "Old words", n: 40 });
  const edit = (after) => update("a", { s: "Old words", n: 40, m: 1 }, { m: 2, ...after });
  const text = (value, more) => ({ column: "s", sort: "text", was: "Old words", value, ...more });
  const number = (value, more) => ({ column: "n", sort: "number", was: "40", value, ...more });

  test.each([
    ["is stored", saved, text("New words"), [edit({ s: "New words" })], "held values-stored"],
    ["is ignored", saved, text("New words"), [edit({})], "broken value-ignored"],
    [
      "waits in another row",
      saved,
      text("New words"),
      [edit({}), insert("b", { s: "New words" })],
      "held values-stored",
    ],
    ["is turned away with the usual status", saved, text("New words"), [], "unverified values-unclear"],
    ["is cleaned", saved, text("New words"), [edit({ s: "new-words" })], "unverified values-unclear"],
    ["cannot be emptied", saved, text("", { isUsual: true }), [edit({})], "broken value-ignored"],
    ["is emptied to a null", saved, text("", { isUsual: true }), [edit({ s: null })], "held values-stored"],
    ["is worked out when emptied", saved, text(""), [edit({ s: "Untitled" })], "unverified values-unclear"],
    ["is cut short", saved, text("Old words and more"), [edit({ s: "Old words and" })], "broken value-altered?"],
    [
      "cannot be a zero that other rows have",
      saved,
      number("0", { isUsual: true }),
      [edit({})],
      "broken value-ignored",
    ],
    ["cannot be a zero that no row has", saved, number("0"), [edit({})], "broken value-ignored?"],
    ["is raised from zero in a new row", added, number("0"), [insert("a", { n: 1 })], "held value-harmless"],
    [
      "gets a default for a usual zero",
      added,
      number("0", { isUsual: true }),
      [insert("a", { n: 19 })],
      "broken value-ignored?",
    ],
    ["has a comma, and is read whole", added, number("1,234.50"), [insert("a", { n: 123450 })], "held values-stored"],
    ["is cut at its comma", added, number("1,234.50"), [insert("a", { n: 100 })], "broken value-altered"],
    ["has its comma read as a point", added, number("1,234"), [insert("a", { n: 123 })], "unverified values-unclear"],
    ["loses a cent", added, number("19.99"), [insert("a", { n: 1998 })], "broken value-altered"],
    ["is rounded to five cents", added, number("19.96"), [insert("a", { n: 1995 })], "broken value-altered?"],
    ["is rounded to a whole", added, number("19.99"), [insert("a", { n: 20 })], "broken value-altered?"],
  ])("%s", (_, usual, { column, was, ...entered }, writes, expected) => {
    const cell = cellsOf(attempt([usual]).effect).find((one) => one.column === column);
    const one = { ...entered, cell, control: { name: "x", label: "", value: was } };
    expect(summary(judgeEntered(evidence(attempt(writes), []), { entered: [one] }))).toBe(expected);
  });

  test("with a fraction stays within its control's limits and step", () => {
    const step = fc.constantFrom("0.01", "0.05", "0.25", "0.5", "any");
    fc.assert(
      fc.property(fc.integer({ min: 2, max: 99_999 }), step, (value, step) => {
        const made = Number(fraction({ value: String(value), step, min: "1", max: String(value) }));
        expect(made).toBeGreaterThan(1);
        expect(made).toBeLessThan(value);
        expect(Number.isInteger(made)).toBe(false);
        expect(Math.round(made * 100) % (Math.round(Number(step) * 100) || 1)).toBe(0);
      }),
      { seed: 1, numRuns: 50 },
    );
    expect(fraction({ value: "3" })).toBeUndefined();
  });
});

describe("a neighbour's own request", () => {
  const row = (id, up, after) => update("b", { up, s: "Urgent", n: 10 }, after, id);
  const rows = (...writes) => namedRowsIn(attempt(writes).effect, SHAPES);
  const renamed = { s: "Pressing" };

  test.each([
    ["changes only their row", renamed, [row(2, 8, renamed)], 8, "held neighbour-untouched"],
    ["changes the actor's too", renamed, [row(2, 8, renamed), row(1, 7, renamed)], 8, "broken neighbour-changed"],
    ["does so in their common team", renamed, [row(2, 7, renamed), row(1, 7, renamed)], 7, "broken neighbour-changed?"],
    ["takes the actor's stock", { n: 7 }, [row(1, 7, { n: 7 })], 8, "broken neighbour-changed"],
    ["trades with the actor", { n: 7 }, [row(2, 8, { n: 7 }), row(1, 7, { n: 13 })], 8, "held neighbour-untouched"],
    ["moves the actor down a list", { n: 11 }, [row(1, 7, { n: 11 })], 8, "held neighbour-untouched"],
    ["changes a row that both share", renamed, [row(1, 7, renamed)], undefined, "held neighbour-untouched"],
  ])("%s", (_, change, writes, theirParent, expected) => {
    const own = row(1, 7, change);
    const theirs = theirParent ? rows(insert("b", { id: 2, up: theirParent, s: "Urgent" })) : [];
    const played = { shapes: SHAPES, actors: rows(own), theirs, usual: attempt([own]).effect, sent: [] };
    expect(summary(judgeNeighbour(evidence(attempt(writes), []), played))).toBe(expected);
  });
});
