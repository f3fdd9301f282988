import { expect, test } from "vitest";
import { brokenPromises } from "../../harness/findings/told/broken-promises.ts";
import { NameHints } from "../../harness/model/name-hints.ts";
import { form, get, json } from "../requests/support.ts";

const COLUMNS = ["id", "name", "bio", "pending", "secret", "size", "alerts", "code", "prefs", "quantity"];
const columns = COLUMNS.map((name) => ({ name, type: "text", serial: false, references: null }));
const shapes = [{ name: "people", sqlName: "people", key: ["id"], columns }];
const NAVIGATION = { "sec-fetch-dest": "document" };

const exchange = (request, answer = "", more = {}) => {
  const { method, url } = request;
  return { request, answer, event: { method, url, route: `${method} ${new URL(url).pathname}`, status: 200 }, ...more };
};
const page = (values) =>
  exchange(
    get("/me"),
    `<form>${Object.entries(values).map(([name, value]) => `<input name="${name}" value="${value}">`)}`,
  );
/** Each value is what the form was loaded with, and then what the user made of it. */
const post = (values, answer = "") => {
  const controls = Object.entries(values).map(([name, [loaded, value = loaded, type = "text"]]) => {
    return { name, label: name, type, loaded, value, touched: value !== loaded, near: true };
  });
  const sent = controls.filter(({ type, value }) => type !== "checkbox" || value);
  const body = new URLSearchParams(sent.map(({ name, value }) => [name, value])).toString();
  return exchange(form("/me", body, NAVIGATION), answer, { controls });
};
const call = (method, data) => exchange({ ...json("/me", data), method }, "{}");
const wrote = (before, after) => {
  const rows = [{ before: before && { id: "1", ...before }, after: { id: "1", ...before, ...after } }];
  return [{ table: "people", inserted: Number(!before), updated: Number(!!before), deleted: 0, rows }];
};
const step = (sends, message = "", changes = [], events = []) => ({
  title: `step ${Math.random()}`,
  options: {},
  seen: { text: message, messages: message ? [message] : [] },
  sends: sends.map((one) => ({ exchange: one })),
  changes,
  events,
});
const judged = (...steps) =>
  brokenPromises({ steps, shapes, hints: new NameHints(), isScratch: () => false })
    .map(({ finding, control }) => finding.kind + (control.verdict === "cleared" ? "" : "?"))
    .join();

const OLD = { name: "Old name" };
const RENAME = { name: ["Old name", "Grace Hopper"] };
const renamed = (message, changes = [], events = [], after = OLD) =>
  step([page(OLD), post(RENAME), page(after)], message, changes, events);
const select = (value) => ({ kind: "sql", command: "SELECT", text: "select", params: [`%${value}%`], rows: 0 });
const BOTH = { name: ["", "Grace Hopper"], bio: ["", "Wrote compilers"] };
const tookName = wrote({ name: "", bio: "" }, { name: "Grace Hopper" });

test.each([
  ["the reopened form shows the old text", "unsaved", [renamed("Saved")]],
  ["the message is in another language", "unsaved", [renamed("Änderungen gespeichert")]],
  ["nothing says saved, and nothing says failed", "unsaved?", [renamed("")]],
  ["the form is never reopened", "unsaved?", [step([page(OLD), post(RENAME)], "Saved")]],
  [
    "one of two fields is dropped",
    "unsaved",
    [step([post(BOTH), page({ name: "Grace Hopper", bio: "" })], "", tookName)],
  ],
  ["one of two is dropped, and nobody looks", "unsaved?", [step([post(BOTH)], "", tookName)]],
  [
    "a number stays as it was",
    "unsaved",
    [
      step([], "", wrote(null, { size: "12" })),
      step([page({ size: 12 }), post({ size: ["12", "30"] }), page({ size: 12 })], "Saved"),
    ],
  ],
  [
    "an unticked box is ticked again",
    "unsaved?",
    [
      step(
        [page({ alerts: "on" }), post({ name: ["Al"], alerts: ["on", "", "checkbox"] }), page({ alerts: "on" })],
        "Saved",
      ),
    ],
  ],
  [
    "an API takes a PATCH and gives the old value",
    "unsaved",
    [step([call("PATCH", { bio: "Wrote compilers" }), exchange(get("/me"), '{"bio":"Nothing yet"}')])],
  ],
])("a lost value is found when %s", (_, expected, steps) => expect(judged(...steps)).toBe(expected));

test.each([
  ["it is stored", [renamed("Saved", wrote(OLD, { name: "Grace Hopper" }))]],
  ["the user is told that it failed", [renamed("That name could not be saved")]],
  ["it waits for approval", [renamed("Saved", wrote({ pending: null }, { pending: '{"name":"grace hopper"}' }))]],
  ["it is encrypted in its own column", [renamed("Saved", wrote({ name: "x1" }, { name: "x2" }))]],
  ["it is kept outside the database", [renamed("Saved", [], [], { name: "Grace Hopper" })]],
  [
    "it goes out by mail",
    [renamed("Saved", [], [{ kind: "mail", to: [], subject: "", html: "", text: "Hello Grace Hopper" }])],
  ],
  ["a wizard stores it later", [renamed("Saved"), step([], "", wrote(null, { bio: "Grace Hopper" }))]],
  ["it is a search", [renamed("Results updated", [], [select("Grace Hopper")])]],
  ["it is a preview", [step([page(OLD), post(RENAME, "<h1>Grace Hopper</h1>"), page(OLD)], "Preview")]],
  [
    "it is a sign-in",
    [step([post({ name: ["", "grace@navy.test"], secret: ["", "hunter two", "password"] })], "Signed in successfully")],
  ],
  [
    "it is a code that is looked up",
    [step([post({ code: ["", "SPRING"] }), page({ code: "" })], "Coupon added", [], [select("SPRING")])],
  ],
  [
    "it is hashed beside its row",
    [step([post(BOTH)], "Saved", wrote({ bio: "" }, { name: "Grace Hopper", secret: "9f86d081884c7d659a2feaa0c55a" }))],
  ],
  [
    "a cart lives in a cookie",
    [step([page({ quantity: 1 }), post({ quantity: ["1", "3"] }), page({ quantity: 1 })], "Cart saved")],
  ],
  [
    "a number is added to another",
    [
      step(
        [page({ size: 5 }), post({ size: ["5", "30"] }), page({ size: 5 })],
        "Saved",
        wrote({ code: "1" }, { code: "31" }),
      ),
    ],
  ],
])("nothing is lost when %s", (_, steps) => expect(judged(...steps)).toBe(""));

const BIO = "Wrote compilers";
const entered = step([post({ bio: ["", BIO] })], "", wrote({ bio: null }, { bio: BIO }));
const wipe = (more = {}) => wrote({ ...OLD, bio: BIO, pending: null }, { name: "Grace Hopper", bio: null, ...more });

test.each([
  ["the form sent it untouched", "wiped", step([post({ ...RENAME, bio: [BIO] })], "", wipe())],
  ["the form came up without it", "wiped", step([page({ bio: "" }), post({ ...RENAME, bio: [""] })], "", wipe())],
  ["a PATCH left it out", "wiped", step([call("PATCH", { name: "Grace Hopper" })], "", wipe())],
  ["the form has no such field", "wiped?", step([post(RENAME)], "", wipe())],
  ["the user cleared it", "", step([post({ ...RENAME, bio: [BIO, ""] })], "", wipe())],
  ["a button cleared it", "", step([post({})], "", wrote({ bio: BIO }, { bio: null }))],
  ["it moved to another column", "", step([post(RENAME)], "", wipe({ pending: BIO }))],
  ["a PUT left it out", "", step([call("PUT", { name: "Grace Hopper" })], "", wipe())],
])("an earlier value is gone, and %s", (_, expected, save) => expect(judged(entered, save)).toBe(expected));

test("a value inside a JSON column can be wiped too, but not one that the user never entered", () => {
  const prefs = JSON.stringify({ bio: BIO });
  const first = step([post({ bio: ["", BIO] })], "", wrote({ prefs: "{}" }, { prefs }));
  const second = step(
    [call("PATCH", { name: "Grace Hopper" })],
    "",
    wrote({ prefs }, { prefs: '{"name":"Grace Hopper"}' }),
  );
  expect([judged(first, second), judged(second)]).toEqual(["wiped", ""]);
});

const ticked = (message, changes) =>
  step([page({ alerts: "" }), post({ alerts: ["", "on", "checkbox"] }), page({ alerts: "" })], message, changes);
const STAMP = { code: "2030-05-06 10:00:00.123+00" };

test.each([
  ["its row is touched, and the page says saved", "unsaved", ticked("Saved", wrote({ alerts: "f" }, STAMP))],
  ["its row is touched, and the page says nothing", "unsaved?", ticked("", wrote({ alerts: "f" }, STAMP))],
  ["it is stored", "", ticked("", wrote({ alerts: "f" }, { ...STAMP, alerts: "t" }))],
  ["it is only a filter", "", ticked("", wrote({ name: "Al" }, STAMP))],
])("a box is ticked, and %s", (_, expected, save) => expect(judged(save)).toBe(expected));

const LINES = { "lines[0][name]": ["", "Bread rolls"], "lines[1][name]": ["", "Ketchup"] };
const lastLine = wrote(null, { name: "Ketchup" });

test.each([
  ["the list shows only that", "unsaved", step([post(LINES), page({ name: "Ketchup" })], "", lastLine)],
  ["nobody looks", "unsaved?", step([post(LINES)], "", lastLine)],
  ["so is the other", "", step([post(LINES)], "", [...wrote(null, { name: "bread rolls" }), ...lastLine])],
  ["the other was there already", "", step([post(LINES)], "", lastLine, [select("Bread rolls")])],
  ["the other is no line", "", step([post({ "a[name]": ["", "Bread"], "b[name]": ["", "Ketchup"] })], "", lastLine)],
])("the last line of a list is stored, and %s", (_, expected, save) => expect(judged(save)).toBe(expected));

const AT = "2030-05-06T18:30";
const moved = (to, shown, more = {}) =>
  step(
    [page({ at: AT }), post({ ...RENAME, at: [AT], ...more }), ...(shown ? [page({ at: shown })] : [])],
    "",
    wrote(
      { ...OLD, at: "2030-05-06 16:30:00+00", size: "1" },
      { name: "Grace Hopper", at: `2030-05-06 ${to}+00`, size: "2" },
    ),
  );

test.each([
  ["the form shows it moved", "shifted-day", moved("18:30:00", "2030-05-06T20:30")],
  ["nobody looks", "shifted-day?", moved("18:30:00")],
  ["the form shows the same clock time", "", moved("18:30:00", AT)],
  ["only its seconds change", "", moved("16:30:21")],
  ["the user moved it", "", moved("18:30:00", "", { at: [AT, "2030-05-06T20:30"] })],
  ["the user changed a length", "", moved("18:30:00", "", { size: ["1", "2"] })],
])("a save moves a time, and %s", (_, expected, save) => expect(judged(save)).toBe(expected));

const PAINT = { id: "7", name: "Wall paint", size: "34" };
const paint = step([], "", wrote(null, PAINT));
const edit = (changes, shown = { name: "Wall paint", other: "Wall paint" }, id = "7") =>
  step(
    [
      page({ name: "Wall paint" }),
      post({ id: [id, id, "hidden"], name: ["Wall paint"], size: ["34", "43"] }),
      page(shown),
    ].map((one) => ({ ...one, controls: one.controls?.filter(({ type }) => type !== "hidden") })),
    "",
    changes,
  );
const added = (more = {}) => wrote(null, { ...PAINT, id: "8", size: "43", ...more });

test.each([
  ["both are shown", "duplicate?", edit(added())],
  ["only the newer is shown", "", edit(added(), { name: "Wall paint" })],
  ["it points at the first", "", edit(added({ pending: "7" }))],
  ["the first is closed", "", edit([...added(), ...wrote(PAINT, { pending: "t" })])],
  ["the form names no row", "", edit(added(), undefined, "3")],
  ["the step asks for a copy", "", { ...edit(added()), title: "Copy the entry" }],
])("an edit adds a row, and %s", (_, expected, save) => expect(judged(paint, save)).toBe(expected));

const bothEntered = step([post(BOTH)], "", wrote(null, { name: "Grace Hopper", bio: "Wrote compilers" }));
const ROW = { name: "Grace Hopper", bio: "Wrote compilers" };
const edited = (values, after) => step([post(values)], "", wrote(ROW, after));

test.each([
  [
    "a field opens empty and is typed over",
    { name: [ROW.name], bio: ["", "An admiral"] },
    { bio: "An admiral" },
    "wiped?",
  ],
  [
    "a field opens empty and a time is moved",
    { name: [ROW.name], bio: [""], at: ["14:00", "15:00"] },
    { bio: null },
    "wiped?",
  ],
  ["every field opens with its text", { name: [ROW.name], bio: [ROW.bio, "An admiral"] }, { bio: "An admiral" }, ""],
  ["the whole form opens empty", { name: [""], bio: ["", "An admiral"] }, { bio: "An admiral" }, ""],
  [
    "a tick clears what depends on it",
    { name: [ROW.name], bio: [""], hide: ["", "on", "checkbox"] },
    { bio: null },
    "",
  ],
])("in an edit form, %s", (_, values, after, expected) => {
  const found = judged(bothEntered, edited(values, after)).split(",");
  expect(found.filter((kind) => kind.startsWith("wiped")).join()).toBe(expected);
});
