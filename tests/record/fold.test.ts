import { expect, test } from "vitest";
import { foldEvents } from "../../harness/record/attribution/fold.ts";
import { sql } from "../report/sample-result.ts";

const BASE = { process: "app", connection: 1, transaction: 1 };

test.each([
  ["commit", "COMMIT", { connection: 2, transaction: 2 }, 2],
  ["update t set n = 1", "UPDATE", { transaction: 2 }, 2],
  ["update t set n = 1", "UPDATE", { process: "worker" }, 2],
  ["update t set n = 1", "UPDATE", {}, 1],
  ["select n from t", "SELECT", { connection: 2, transaction: 2 }, 2],
  ["select n from t", "SELECT", { transaction: 2 }, 1],
])("%s (%s), and again with %j, is %i events", (text, command, changes, amount) => {
  const events = [sql(0, text, { ...BASE, command }), sql(1, text, { ...BASE, command, ...changes })];
  expect(foldEvents(events).events).toHaveLength(amount);
});

test("a poll folds into one event, and takes none of the actor's statements with it", () => {
  const poll = (at: number) => sql(at, "select 1", { ...BASE, command: "SELECT", transaction: at, background: true });
  const { events } = foldEvents([poll(1), { ...poll(2), background: false }, poll(3)]);
  expect(events.map(({ background, repeats }) => [background, repeats])).toEqual([
    [true, 2],
    [false, undefined],
  ]);
});
