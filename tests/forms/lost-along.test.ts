import { expect, test } from "vitest";
import { brokenPromises } from "../../harness/findings/told/broken-promises.ts";
import { json } from "../requests/support.ts";

const column = (name, references = null) => ({ name, type: "text", serial: name === "id", references });
const shapes = [
  { name: "firms", sqlName: "firms", key: ["id"], columns: [column("id")] },
  {
    name: "contacts",
    sqlName: "contacts",
    key: ["id"],
    columns: [column("id"), column("firm_id", "firms"), column("name"), column("role"), column("note")],
  },
];

const wrote = (table, before, after) => ({ table, inserted: 0, updated: 1, deleted: 0, rows: [{ before, after }] });
const step = (path, data, ...changes) => {
  const request = json(path, data);
  const event = { method: "POST", url: request.url, route: `POST ${path}`, status: 200 };
  const sends = [{ exchange: { request, answer: "{}", event } }];
  return { title: path, options: {}, seen: { text: "", messages: [] }, sends, changes, events: [] };
};
const asked = (...steps) =>
  brokenPromises({ steps, shapes, isScratch: () => false }).map(({ control }) => control.question ?? control);

const TYPED = { name: "Grace Hopper", role: "Head of buying" };
const GRACE = { id: "7", firm_id: "1", ...TYPED, note: null };
const LOOSE = { ...GRACE, firm_id: null };
const added = (row) => step("/contacts", TYPED, wrote("contacts", null, row));
const merged = (change) => step("/merge", { into: 2 }, wrote("contacts", GRACE, { ...GRACE, firm_id: "2", ...change }));
const copied = (change) => step("/copy", { id: 7 }, wrote("contacts", null, { ...GRACE, id: "8", ...change }));
const joined = step("/join", { id: 7 }, wrote("contacts", LOOSE, GRACE));
const closed = step("/close", { id: 1 }, wrote("contacts", GRACE, null), wrote("firms", { id: "1" }, null));

test.each([
  ["a move clears it", [added(GRACE), merged({ role: null })], /contacts.role meant to be cleared/],
  ["a copy lacks it", [added(GRACE), copied({ role: null })], /contacts.role meant to be left out/],
  ["its row goes with one that it joined later", [added(LOOSE), joined, closed], /meant to go with their row of firms/],
])("typed text is asked about when %s", (_, steps, question) => {
  expect(JSON.stringify(asked(...steps))).toMatch(question);
});

test.each([
  ["a move keeps it", [added(GRACE), merged({})]],
  ["a move puts it into another column", [added(GRACE), merged({ role: null, note: "Was Head of buying" })]],
  ["the user never typed it", [merged({ role: null })]],
  ["a copy has all of it", [added(GRACE), copied({ name: "Copy of Grace Hopper" })]],
  ["the new row is no copy", [added(GRACE), copied({ name: "Nobody yet", role: null })]],
  ["its row always belonged to the deleted one", [added(GRACE), closed]],
])("nothing is asked when %s", (_, steps) => expect(asked(...steps)).toEqual([]));
