import { expect, test } from "vitest";
import { targetOf } from "../../harness/model/references.ts";
import { anotherId, newKeysIn, olderValuesIn } from "../../harness/trials/requests/replay-journey.ts";
import { attempt, insert, SHAPES, update } from "./evidence.ts";

test("an id that the page made up is not older than the journey, although a later step changes its row", () => {
  const rows = [
    { before: null, after: { id: "new" } },
    { before: { id: "new" }, after: null },
    { before: { id: "old" }, after: { id: "old" } },
  ];
  expect([...olderValuesIn([{ table: "notes", inserted: 1, updated: 1, deleted: 1, rows }])]).toEqual(["old"]);
});

test("a made-up id is the key of a new row, and the second actor's has the same form", () => {
  const id = "6b39464760254a4b354c1d1c";
  const { effect } = attempt([insert("a", { id, s: "text" }), update("a", { s: "x" }, { s: "y" }, "old")]);
  expect([...newKeysIn(effect, SHAPES)]).toEqual([id]);
  expect(anotherId(id)).toMatch(/^[\da-f]{24}$/);
  expect(anotherId(id)).not.toBe(id);
});

test("a uuid that is named after a table points at it, and a number does not", () => {
  const table = (name, types = {}) => ({
    name,
    columns: Object.entries(types).map(([name, type]) => ({ name, type })),
  });
  const tasks = table("tasks", { id: "uuid", project: "uuid", rating: "integer" });
  const tables = new Map([tasks, table("projects"), table("ratings")].map((one) => [one.name, one]));
  expect(tasks.columns.map(({ name }) => targetOf(tasks, name, tables))).toEqual([undefined, "projects", undefined]);
});
