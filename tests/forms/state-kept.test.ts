import { expect, test } from "vitest";
import { statesKeptIn } from "../../harness/findings/told/state-kept.ts";
import { NameHints } from "../../harness/model/name-hints.ts";

const column = (name, type, references = null) => ({ name, type, serial: name === "id", references });
const table = (name, ...more) => {
  const columns = [column("id", "integer"), column("amount", "integer"), column("status", "text"), ...more];
  return [name, { name, sqlName: name, key: ["id"], columns }];
};
const shapes = new Map([table("bills"), table("parts", column("bill_id", "integer", "bills"))]);
const wrote = (name, before, after) => ({ table: name, rows: [{ before, after }] });
const calls = [{ event: { method: "POST", route: "POST /x" } }];
const step = (...changes) => ({ title: "step", changes, calls, queries: [], lateWrites: [] });

const OPEN = { id: "1", amount: "1250", status: "open" };
const PAID = { ...OPEN, status: "paid" };
const PART = { id: "4", amount: "1250", status: "taken", bill_id: "1" };
const paid = step(wrote("bills", OPEN, PAID), wrote("parts", null, PART));
const deleted = wrote("parts", PART, null);
const firstLine = step(wrote("bills", { ...OPEN, amount: "0" }, PAID), wrote("parts", null, PART));

test.each([
  ["is deleted", [paid, step(deleted)], 1],
  ["is voided", [paid, step(wrote("parts", PART, { ...PART, status: "void" }))], 1],
  ["is deleted, and the bill opens again", [paid, step(deleted, wrote("bills", PAID, OPEN))], 0],
  ["is refunded", [paid, step(wrote("parts", PART, { ...PART, status: "refunded" }))], 0],
  ["is replaced by another", [paid, step(deleted, wrote("parts", null, { ...PART, id: "5" }))], 0],
  ["was only the first line of a basket", [firstLine, step(deleted)], 0],
])("a row that settled its parent %s", (_, steps, questions) => {
  expect(statesKeptIn({ steps, shapes, hints: new NameHints(), isScratch: () => false })).toHaveLength(questions);
});
