import { expect, test } from "vitest";
import { brokenPromises } from "../../harness/findings/told/broken-promises.ts";
import { NameHints } from "../../harness/model/name-hints.ts";
import { json } from "../requests/support.ts";

const column = (name, references = null) => ({ name, type: "text", serial: name === "id", references });
const shapes = [
  { name: "firms", sqlName: "firms", key: ["id"], columns: [column("id"), column("name"), column("is_listed")] },
  { name: "cards", sqlName: "cards", key: ["id"], columns: [column("id"), column("firm_id", "firms")] },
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
  brokenPromises({ steps, shapes, hints: new NameHints(), isScratch: () => false }).map(
    ({ control }) => control.question ?? control,
  );

const TYPED = { name: "Grace Hopper", role: "Head of buying" };
const GRACE = { id: "7", firm_id: "1", ...TYPED, note: null };
const LOOSE = { ...GRACE, firm_id: null };
const added = (row) => step("/contacts", TYPED, wrote("contacts", null, row));
const merged = (change) => step("/merge", { into: 2 }, wrote("contacts", GRACE, { ...GRACE, firm_id: "2", ...change }));
const copied = (change) => step("/copy", { id: 7 }, wrote("contacts", null, { ...GRACE, id: "8", ...change }));
const joined = step("/join", { id: 7 }, wrote("contacts", LOOSE, GRACE));
const closed = step("/close", { id: 1 }, wrote("contacts", GRACE, null), wrote("firms", { id: "1" }, null));
const FIRM = { id: "1", name: "Harbour Works", is_listed: "t" };
const founded = (...more) => step("/firms", { name: FIRM.name }, wrote("firms", null, FIRM), ...more);
const both = step("/firms", { ...TYPED, firm: FIRM.name }, wrote("firms", null, FIRM), wrote("contacts", null, GRACE));
const bothGone = (data) => step("/remove", data, wrote("contacts", GRACE, null), wrote("firms", FIRM, null));
const unlisted = (data) =>
  step("/unlist", data, wrote("firms", FIRM, { ...FIRM, is_listed: "f" }), wrote("contacts", GRACE, null));
const card = (id) => wrote("cards", null, { id, firm_id: "1" });
const renamed = (data) =>
  step("/edit", { ...data, name: "Dock Works" }, wrote("firms", FIRM, { ...FIRM, name: "Dock Works" }));
const cardCopied = (data) => [founded(card("4")), step("/cards", data, card("5"))];

test.each([
  ["a child's removal takes it", [founded(), added(GRACE), bothGone({ contact_id: 7 })], /when one of its contacts/],
  ["a flag of its parent takes it", [founded(), added(GRACE), unlisted({ id: 1 })], /meant to delete rows of contacts/],
  ["an edit of a copy replaces it", [...cardCopied({ id: 4 }), renamed({ id: 5 })], /meant to share its row/],
  ["a move clears it", [added(GRACE), merged({ role: null })], /contacts.role meant to be cleared/],
  ["a copy lacks it", [added(GRACE), copied({ role: null })], /contacts.role meant to be left out/],
  ["its row goes with one that it joined later", [added(LOOSE), joined, closed], /meant to go with their row of firms/],
])("typed text is asked about when %s", (_, steps, question) => {
  expect(JSON.stringify(asked(...steps))).toMatch(question);
});

test.each([
  ["the parent is what was deleted", [founded(), added(GRACE), bothGone({ firm_id: 1 })]],
  ["parent and child were made together", [both, bothGone({ contact_id: 7 })]],
  ["the change names the row that goes", [founded(), added(GRACE), unlisted({ contact_id: 7 })]],
  ["the shared row is edited by its own id", [...cardCopied({ id: 4 }), renamed({ id: 1 })]],
  ["the second row that points at it is no copy", [...cardCopied({ firm_id: 1 }), renamed({ id: 5 })]],
  ["a move keeps it", [added(GRACE), merged({})]],
  ["a move puts it into another column", [added(GRACE), merged({ role: null, note: "Was Head of buying" })]],
  ["the user never typed it", [merged({ role: null })]],
  ["a copy has all of it", [added(GRACE), copied({ name: "Copy of Grace Hopper" })]],
  [
    "a copy lacks an address",
    [
      step(
        "/contacts",
        { ...TYPED, note: "grace@navy.test" },
        wrote("contacts", null, { ...GRACE, note: "grace@navy.test" }),
      ),
      copied({}),
    ],
  ],
  ["the new row is no copy", [added(GRACE), copied({ name: "Nobody yet", role: null })]],
  ["its row always belonged to the deleted one", [added(GRACE), closed]],
])("nothing is asked when %s", (_, steps) => expect(asked(...steps)).toEqual([]));
