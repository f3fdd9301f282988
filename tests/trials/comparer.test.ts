import fc from "fast-check";
import { expect, test } from "vitest";
import { isCostlier } from "../../harness/findings/harm.ts";
import { NameHints } from "../../harness/model/name-hints.ts";
import { EffectComparer } from "../../harness/trials/effects/comparer.ts";
import { providerActs } from "../../harness/trials/effects/effect.ts";
import { keepTypedTimesInView } from "../../harness/trials/effects/typed-times.ts";
import { json } from "../requests/support.ts";

const column = (name: string, type: string, serial = false) => ({ name, type, serial, references: null });
const columns = [
  column("id", "integer", true),
  column("token", "text"),
  column("amount", "integer"),
  column("at", "timestamp with time zone"),
];
const comparer = () => new EffectComparer(new Map([["t", { name: "t", sqlName: "t", key: ["id"], columns }]]), ["t"]);
const inserts = (rows) => [
  { table: "t", inserted: rows.length, updated: 0, deleted: 0, rows: rows.map((after) => ({ before: null, after })) },
];
const run = (amounts: number[], salt: string) =>
  inserts(
    amounts.map((amount, index) => ({
      id: `${salt.length + index}`,
      token: salt + index,
      amount: String(amount),
      at: salt,
    })),
  );

test("ids, times, learned tokens and row order are looked past, and an amount or a row more never is", () => {
  const amounts = fc.array(fc.integer({ min: -999, max: 999 }), { minLength: 1, maxLength: 6 });
  fc.assert(
    fc.property(amounts, (values) => {
      const seeing = comparer();
      seeing.learn(run(values, "a"), run(values, "bb"));
      const differs = (other: number[]) => seeing.differences(run(values, "a"), run(other, "ccc"));
      expect(differs(values.toReversed())).toEqual([]);
      expect(differs(values.with(0, values[0] + 1))).toEqual(["t"]);
      expect(differs([...values, values[0]])).toEqual(["t"]);
    }),
    { seed: 1 },
  );
});

test("a time that was set differs from one that was not", () => {
  const row = { id: "1", token: "a", amount: "1" };
  expect(comparer().differences(inserts([{ ...row, at: null }]), inserts([{ ...row, at: "2027-01-01" }]))).toEqual([
    "t",
  ]);
});

test("a table whose row count varies by itself is dropped from view", () => {
  const seeing = comparer();
  seeing.learn(run([1], "a"), run([1, 1], "a"));
  expect(seeing.tables).toEqual([]);
});

test("a provider's acts are counted once for each idempotency key, and questions not at all", () => {
  const call = (path: string, key?: string, status = 200) => ({
    provider: "pay",
    method: "POST",
    path,
    status,
    body: "",
    response: JSON.stringify({ id: `${path}-id` }),
    headers: key ? { "idempotency-key": key } : {},
  });
  const calls = [
    call("/charges", "k"),
    call("/charges", "k"),
    call("/charges"),
    call("/charges", "z", 402),
    call("/tax-quote"),
  ];
  expect(providerActs(calls, [], new NameHints())).toMatchObject([{ table: "provider pay", inserted: 2 }]);
  const stored = inserts([{ token: "/abbuchung-id" }]);
  expect(providerActs([call("/abbuchung")], [], new NameHints())).toEqual([]);
  expect(providerActs([call("/abbuchung")], stored, new NameHints())).toMatchObject([{ inserted: 1 }]);
  expect(providerActs([call("/v1/debits")], [], new NameHints())).toMatchObject([{ inserted: 1 }]);
});

test("digits in a text column are no amount, so a row with an amount is the costlier", () => {
  const extra = (row) => comparer().samples([], inserts([{ id: "1", ...row }]));
  const [address, order] = [extra({ token: "73301" }), extra({ token: "73301", amount: "60" })];
  expect(address).toMatchObject([{ problem: "extra", texts: ["token"] }]);
  expect([isCostlier(order, address), isCostlier(address, order)]).toEqual([true, false]);
});

test.each([
  ["typed, and far from today", "2090-05-06T10:00", ["t"]],
  ["near enough to be the clock's", new Date().toISOString().slice(0, 16), []],
  ["not the one that was sent", "2090-05-06T10:00", [], "2091-01-01 00:00:00+00"],
])("a time is compared only if the user entered it: %s", (_, sent, differences, stored = sent.replace("T", " ")) => {
  const seeing = comparer();
  keepTypedTimesInView(seeing, { exchange: { request: json("/book", { at: sent }) }, prompt: run([1], stored) });
  const at = (time) => inserts([{ id: "1", token: "a", amount: "1", at: time }]);
  expect(seeing.differences(at(stored), at("2095-01-01 00:00:00+00"))).toEqual(differences);
});
