import { expect, test } from "vitest";
import { fieldsOf } from "../../harness/record/requests/fields.ts";
import { hasControlFor, showsId } from "../../harness/record/requests/offers.ts";
import { form, get, json, raw } from "./support.ts";

const page = (answer, path = "/list", status = 200) => ({
  request: get(path),
  event: { status, route: `GET ${path}` },
  answer,
});
const post = (action, inside = "") => `<form method="post" action="${action}">${inside}<button>Go</button></form>`;
const hidden = (name, value) => `<input type="hidden" name="${name}" value="${value}">`;

test.each([
  [post("/tickets/5/close"), form("/tickets/5/close", ""), true],
  [post("/tickets/6/close"), form("/tickets/5/close", ""), false],
  [post(""), form("/list", "note=hello"), true],
  [post("/close", hidden("id", 5)), form("/close", "id=5"), true],
  [post("/close", hidden("id", 6)) + post("/other", hidden("id", 5)), form("/close", "id=5"), false],
  [post("/close", '<select name="id"><option value="4"><option value="5"></select>'), form("/close", "id=5"), true],
  [post("/t/5", hidden("to", "open")), form("/t/5", "to=closed"), false],
  [post("/t/5", hidden("csrf", "a1b2c3d4e5") + hidden("version", 2)), form("/t/5", "csrf=f6g7h8i9j0&version=1"), true],
  [post("/t/5", '<button formaction="/t/5/archive">Archive</button>'), form("/t/5/archive", ""), true],
  ['<a href="/t/5">Show</a>', raw("DELETE", "/t/5"), false],
  ['<a href="/t/5" data-turbo-method="delete">Delete</a>', raw("DELETE", "/t/5"), true],
  ['<button hx-delete="/t/5">Delete</button>', raw("DELETE", "/t/5"), true],
  ['<form action="http://[">', form("/t/5", ""), false],
])("a control in %s", (html, request, expected) => {
  const ids = fieldsOf(request).filter(({ name }) => name === "id");
  expect(hasControlFor(page(html), request, ids)).toBe(expected);
});

test("a short id is shown only where it is that kind of thing's", () => {
  const inPath = { ...fieldsOf(get("/api/tickets/5"))[2], table: "tickets" };
  const inBody = { ...fieldsOf(json("/close", { id: 5 }))[1], table: "tickets" };
  for (const id of [inPath, inBody]) {
    expect(showsId(page('{"data":{"tickets":[{"id":4},{"id":5}]}}'), id)).toBe(true);
    expect(showsId(page('[{"id":5}]', "/api/tickets"), id)).toBe(true);
    const streamed = (data) => page(`1:I[5,[],""]\n2a:["$","$L1",null,{"children":{"data":${data}}}]\n`, "/tickets");
    expect(showsId(streamed('{"docs":[{"id":5}]}'), id)).toBe(true);
    expect(showsId(streamed('{"user":{"id":5},"docs":[{"id":6}]}'), inPath)).toBe(false);
    expect(showsId(page('{"user":{"id":5},"tickets":[{"id":6,"replies":5}]}'), id)).toBe(false);
    expect(showsId(page('{"tickets":[{"id":5}]}', "/list", 403), id)).toBe(false);
  }
});
