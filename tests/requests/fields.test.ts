import fc from "fast-check";
import { expect, test } from "vitest";
import { carriedBy } from "../../harness/record/requests/carried.ts";
import { classify } from "../../harness/record/requests/classify.ts";
import { fieldsOf, whyUneditable, withFields } from "../../harness/record/requests/fields.ts";
import { form, get, json, multipart, raw, trafficTo } from "./support.ts";

const valuesOf = (request) => Object.fromEntries(fieldsOf(request).map(({ id, value }) => [id, value]));
const action = { "next-action": "7f00" };

test.each([
  [
    json("/", '{ "id":9007199254740993, "a":[{"n": 1.50}] }'),
    { "body.a.0.n": -1 },
    '{ "id":9007199254740993, "a":[{"n": -1}] }',
  ],
  [json("/", '{"id":9007199254740993}'), { "body.id": 9007199254740995n }, '{"id":9007199254740995}'],
  [
    json("/", '{"a":"1","b":1,"c":true}'),
    { "body.a": 2, "body.b": "x", "body.c": false },
    '{"a":"2","b":"x","c":false}',
  ],
  [form("/", "a=%7e+b&tag=1&flag&tag=2"), { "body.tag#2": "é&" }, "a=%7e+b&tag=1&flag&tag=%C3%A9%26"],
  [form("/", "data=%7B%22n%22%3A1%7D"), { "body.data.n": 2 }, "data=%7B%22n%22%3A2%7D"],
  [
    json("/", { query: "mutation($v: ID) { add(v: $v, in: {n: 1, size: S}) }", variables: { v: "7" } }),
    { "body.query.add.in.n": -1, "body.query.add.in.size": "XL", "body.variables.v": 8 },
    '{"query":"mutation($v: ID) { add(v: $v, in: {n: -1, size: XL}) }","variables":{"v":"8"}}',
  ],
  [json("/trpc/a?batch=1", { 0: { json: { n: 1 } } }), { "body.0.json.n": 0 }, '{"0":{"json":{"n":0}}}'],
  [raw("POST", "/", '["a","$n5","$K1"]', action), { "body.0": "$5", "body.1": 6 }, '["$$5","$n6","$K1"]'],
])("edit %#", (request, edits, body) => {
  expect(withFields(request, edits).body.toString()).toBe(body);
});

test("an edit reaches the path and the query, and leaves the recorded request alone", () => {
  const request = Object.freeze(form("/orders/7/pay?x=%7e&n=1", "a=1", { "content-length": "3" }));
  const edited = withFields(request, { "path.2": "a/b", "query.n": 2, "body.a": 100 });
  expect([edited.url, edited.headers["content-length"]]).toEqual(["http://app.test/orders/a%2Fb/pay?x=%7e&n=2", "5"]);
  expect([request.body.toString(), request.headers["content-length"]]).toEqual(["a=1", "3"]);
  expect(() => withFields(request, { "body.b": 1 })).toThrow("body.b");
});

test("an edit of a multipart form keeps its file", () => {
  const file = Buffer.from([0xff, 0, 13, 10, 45, 45, 0xc3]);
  const edited = withFields(multipart("/", { file, "1_title": "é" }, action), { "body.1_title": "😀" });
  expect(edited.body).toEqual(multipart("/", { file, "1_title": "😀" }).body);
  expect(fieldsOf(edited).map(({ name }) => name)).toEqual(["title"]);
});

test("a signed request is not edited, and a signature in words is no signature", () => {
  const signed = [json("/", { a: 1 }, { "stripe-signature": "t=1,v1=ab" }), form("/", `a=1&hmac=${"ab12".repeat(8)}`)];
  expect(signed.map(whyUneditable)).toEqual([
    { reason: "signed", by: "stripe-signature" },
    { reason: "signed", by: "body.hmac" },
  ]);
  expect(() => withFields(signed[0], { "body.a": 2 })).toThrow("signed");
  expect(whyUneditable(form("/", "signature=Kind+regards"))).toBeUndefined();
});

test("an edit changes its own field and no other, in every format", () => {
  const text = fc.string({ unit: "grapheme" }).map((one) => `x${one}`);
  const formats = [
    (a, b) => json("/", { a, deep: [{ b }] }),
    (a, b) => form("/", String(new URLSearchParams({ a, b }))),
    (a, b) => multipart("/", { a, b }),
    (a, b) => get(`/${encodeURIComponent(a)}?input=${encodeURIComponent(JSON.stringify({ b }))}`),
    (a, b) => json("/", { query: `mutation { f(a: ${JSON.stringify(a)}) }`, variables: { b } }),
  ];
  fc.assert(
    fc.property(fc.constantFrom(...formats), text, text, text, fc.nat(1), (format, a, b, next, which) => {
      const request = format(a, b);
      expect(Object.values(valuesOf(request))).toEqual([a, b]);
      const { id } = fieldsOf(request)[which];
      expect(valuesOf(withFields(request, { [id]: next }))).toEqual({ ...valuesOf(request), [id]: next });
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("damaged bodies and answers are read without an error, and come back byte for byte", () => {
  const whole = [
    json("/", { query: "{ a(b: [1]) }", "c#2": 1, c: [null] }),
    form("/", "a=%E9&a=[1]"),
    multipart("/", { a: "1", b: "{}" }),
    json("/", '<form action="//["><input name=a value=1><script>a="b"'),
  ];
  fc.assert(
    fc.property(
      fc.constantFrom(...whole),
      fc.nat(90),
      fc.nat(5),
      fc.uint8Array({ maxLength: 4 }),
      (sound, at, cut, bytes) => {
        const body = Buffer.concat([sound.body.subarray(0, at), bytes, sound.body.subarray(at + cut)]);
        const request = { ...sound, body };
        expect(Object.keys(valuesOf(request))).toHaveLength(fieldsOf(request).length);
        expect(withFields(request, valuesOf(request))).toEqual(request);
        expect(carriedBy({ request, answer: body.toString() }).every(({ value }) => value !== "")).toBe(true);
      },
    ),
    { seed: 1, numRuns: 500 },
  );
  expect(fieldsOf(json("/", `${"[".repeat(50_000)}1${"]".repeat(50_000)}`))).toEqual([]);
});

const control = (name: string, value: string, more = {}) => ({
  name,
  label: "",
  type: "text",
  value,
  touched: true,
  hidden: false,
  near: true,
  ...more,
});
const hidden = (name: string, value: string) => control(name, value, { type: "hidden", hidden: true, touched: false });
const evidence = (answer: string) => ({
  earlier: [{ ...trafficTo().begin(get("/")), answer }],
  changes: [
    { table: "zeilen", rows: [{ before: null, after: { nr: "5", ware: "2", menge: "2", preis: "5.00", korb: "7" } }] },
  ],
  shapes: [
    {
      name: "zeilen",
      key: ["nr"],
      columns: [
        { name: "nr", serial: true },
        { name: "ware", references: "waren" },
        { name: "korb", references: "koerbe" },
      ],
    },
  ],
});
const kindsOf = (request, controls, answer = "") =>
  classify({ ...trafficTo().begin(request), controls }, evidence(answer)).map(({ kind, table }) =>
    table ? `${kind} ${table}` : kind,
  );

test("a form's fields are told apart by evidence, under names in any language", () => {
  const request = form("/korb/7", "ware=2&menge=2&preis=5&marke=k3J9x0Qm2Lp8&wort=geheim&action=add");
  const controls = [
    hidden("ware", "2"),
    control("menge", "2"),
    hidden("preis", "5"),
    hidden("marke", "k3J9x0Qm2Lp8"),
    control("wort", "geheim", { type: "password" }),
  ];
  expect(kindsOf(request, controls, '<input type=hidden name=marke value="k3J9x0Qm2Lp8">')).toEqual([
    ...["route", "id koerbe", "id waren", "input", "hidden", "token", "credential", "route"],
  ]);
});

test("with no form, the typed value and the id are told apart although they are equal", () => {
  const request = json("/", { operationName: "A", query: "mutation A { a }", variables: { wareId: 2, menge: 2 } });
  expect(kindsOf(request, [control("", "2")])).toEqual(["route", "id waren", "input"]);
  expect(kindsOf(request, undefined)).toEqual(["route", "id waren", "input"]);
});
