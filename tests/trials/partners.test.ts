import { expect, test } from "vitest";
import { partnersOf } from "../../harness/trials/requests/partners.ts";
import { attempt, SHAPES, update } from "./evidence.ts";

const journeyRun = { rig: { state: { shapes: () => SHAPES } } };

function edit(at, values, { id = 1, route = "PATCH /a/:id", options = {} } = {}) {
  const request = { url: `/a/${id}`, body: Buffer.from(JSON.stringify(values)) };
  const { effect } = attempt([update("a", { n: 1, s: "x" }, values, id)]);
  const tables = ["a"];
  return {
    route,
    step: { options },
    exchange: { event: { at }, request },
    prompt: effect,
    tables,
    promptTables: tables,
  };
}

test.each([
  ["changes another column of the row", edit(2, { s: "y" }), true],
  ["changes the same column", edit(2, { n: 3 }), false],
  ["changes another row", edit(2, { s: "y" }, { id: 2 }), false],
  ["has trials of its own", edit(2, { s: "y" }, { route: "POST /a/:id/rename" }), false],
  ["is left out of trials", edit(2, { s: "y" }, { options: { trials: false } }), false],
])("a later edit that %s", (_, later, isPartner) => {
  const first = edit(1, { n: 2 });
  const partners = partnersOf(first, [first, later], journeyRun);
  expect(partners.map(({ request }) => request)).toEqual(isPartner ? [later] : []);
});
