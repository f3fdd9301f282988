import { expect, test } from "vitest";
import { notGivenBackIn } from "../../harness/findings/told/not-given-back.ts";
import { NameHints } from "../../harness/model/name-hints.ts";
import { attempt, insert, update } from "../trials/evidence.ts";

const TABLES = {
  things: { x: null, max: null, total: null, other: null },
  orders: { s: null, cancelled_at: null, voucher: "things" },
  lines: { n: null, total: null, thing: "things", order: "orders" },
  refunds: { thing: "things", order: "orders" },
  reviews: { thing: "things", order: "orders" },
};
const shapes = new Map(
  Object.entries(TABLES).map(([name, targets]) => {
    const columns = Object.entries({ id: null, ...targets }).map(([column, references]) => {
      return { name: column, type: /^(s|cancelled_at)$/.test(column) ? "text" : "integer", references };
    });
    return [name, { name, key: ["id"], columns }];
  }),
);

const LINE = { id: 5, n: 3, thing: 1, order: 7 };
const moved = (from, to, more = {}) => update("things", { x: from, ...more }, { x: to });
const ordering = (...moves) => [insert("orders", { id: 7, s: "new" }), insert("lines", LINE), ...moves];
const BUY = ordering(moved(10, 7));
const become = (after) => update("orders", { s: "new" }, after, 7);
const REMOVE = { ...update("lines", LINE, {}, 5), after: null };
const FOR_LINE = { thing: 1, order: 7 };

function asked(journey, lateWrites = []) {
  const calls = [{ event: { method: "POST" } }];
  const steps = journey.map((writes, place) => {
    return { title: String(place), changes: attempt(writes).effect, calls, queries: [], lateWrites };
  });
  const found = notGivenBackIn({ steps, shapes, hints: new NameHints(), isScratch: () => false });
  return found.map(({ column, by, undoneIn }) => [column, by, undoneIn.title]);
}

test.each([
  ["its line is deleted", [BUY, [REMOVE]], -3],
  ["its order is cancelled", [BUY, [become({ s: "CANCELLED" })]], -3],
  ["its order gets a time of cancelling", [BUY, [become({ cancelled_at: "2030-05-06" })]], -3],
  ["it is refunded", [BUY, [insert("refunds", FOR_LINE)]], -3],
  ["places were counted towards a limit", [ordering(moved(2, 5, { max: 9 })), [REMOVE]], 3],
])("asks about an amount that stays taken when %s", (_, journey, by) => {
  expect(asked(journey)).toEqual([["x", by, "1"]]);
});

test.each([
  ["it is given back", [BUY, [REMOVE, moved(7, 10)]]],
  ["a later step gives it back", [BUY, [become({ s: "cancelled" })], [moved(7, 10)]]],
  ["its order is shipped", [BUY, [become({ s: "shipped" })]]],
  ["it is reviewed", [BUY, [insert("reviews", FOR_LINE)]]],
  ["another thing is refunded", [BUY, [insert("refunds", { thing: 2, order: 7 })]]],
  [
    "one line is refunded of an order that used it",
    [[insert("orders", { id: 7, voucher: 1 }), moved(10, 9)], [insert("refunds", { thing: 2, order: 7 })]],
  ],
  ["its line becomes another", [BUY, [REMOVE, insert("lines", { ...LINE, id: 6 })]]],
  ["the number is a lifetime's total", [ordering(moved(2, 5)), [REMOVE]]],
  ["the number fell by some other amount", [ordering(moved(10, 6)), [REMOVE]]],
  [
    "a total has only gone back to where it was",
    [
      [
        insert("orders", { id: 7 }),
        insert("lines", { ...LINE, total: 180 }),
        update("things", { total: 500 }, { total: 320 }),
      ],
      [update("things", { total: 320 }, { total: 500 }), update("lines", { ...LINE, total: 180 }, { n: 0 }, 5)],
      [become({ s: "cancelled" })],
    ],
  ],
  ["the thing goes too", [BUY, [REMOVE, { ...moved(7, 7), after: null }]]],
])("asks nothing when %s", (_, journey) => expect(asked(journey)).toEqual([]));

test("asks nothing when a job deletes the row that it has worked off", () => {
  expect(asked([BUY, [REMOVE]], [{ tables: ["lines"] }])).toEqual([]);
});

const totalled = (from, to) => update("things", { total: from, other: 0 }, { total: to });
const CANCEL = [become({ s: "cancelled" })];
const copied = (from, to) => [insert("orders", { id: 7 }), insert("lines", { ...LINE, total: to }), totalled(from, to)];
const numbered = [insert("orders", { id: 7 }), insert("lines", { ...LINE, n: 9 }), totalled(8, 9)];

test.each([
  ["a cancelled row", [ordering(totalled(8, 9)), CANCEL], 1],
  ["a deleted amount", [ordering(totalled(8, 11)), [REMOVE]], 1],
  ["a deleted row, as a lifetime's count does", [ordering(totalled(8, 9)), [REMOVE]], 0],
  ["a refunded amount", [ordering(totalled(8, 11)), [insert("refunds", FOR_LINE)]], 0],
  [
    "an amount that is booked beside it",
    [ordering(totalled(8, 11)), [...CANCEL, update("things", { other: 0 }, { other: 3 })]],
    0,
  ],
  ["a row that is a copy of it", [copied(8, 11), CANCEL], 0],
  ["a cancelled row that was its first part", [copied(0, 3), CANCEL], 1],
  ["a row that drew its number from it", [numbered, CANCEL], 0],
])("a number that is named as a total keeps %s", (_, journey, questions) => {
  expect(asked(journey)).toHaveLength(questions);
});
