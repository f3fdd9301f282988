import fc from "fast-check";
import { expect, test } from "vitest";
import { BodyReader } from "../../harness/record/sql/messages.ts";
import { Secrets } from "../../harness/secrets/secrets.ts";

const [PEOPLE, PRODUCTS, VIEW, COMPUTED] = [20_001, 20_002, 20_003, 0];
const TABLES = [
  { oid: PEOPLE, name: "people", isPersonal: true, columns: { 1: "last_name", 2: "bio" } },
  { oid: PRODUCTS, name: "products", isPersonal: false, columns: { 2: "title" } },
];
const TEXT = "Lives above the old bakery";

function afterReading(table: number, cell: string, { text = "select", params = [], place = 2 } = {}) {
  const secrets = new Secrets({}, { hidesOtherPeople: true });
  secrets.read.learnRow({ text, params }, [{ name: "t0_r1", table, place, type: 25 }], [Buffer.from(cell)]);
  secrets.read.learnTables(TABLES);
  return secrets;
}

test.each([
  ["a person's row", true, PEOPLE, TEXT, {}],
  ["a view", true, VIEW, TEXT, {}],
  ["a later line", true, PEOPLE, `${"x y ".repeat(200)}\n${TEXT}`, {}],
  ["an array", true, PEOPLE, `{one,"${TEXT}"}`, {}],
  [
    "JSON that a query built",
    true,
    COMPUTED,
    JSON.stringify([{ bio: TEXT }]),
    { text: "select json_agg(p) from people p" },
  ],
  ["a product", false, PRODUCTS, TEXT, {}],
  ["a computed product", false, COMPUTED, TEXT, { text: "select trim(title) from products" }],
  ["what the app has just inserted", false, PEOPLE, TEXT, { params: [TEXT] }],
  ["the same as a literal", false, PEOPLE, TEXT, { text: `insert into people values ('${TEXT}') returning bio` }],
])("text from %s is hidden: %s", (_, isHidden, table, cell, statement) => {
  expect(afterReading(table, cell, statement).redactText(`<p>${TEXT}</p>`)).toBe(
    `<p>${isHidden ? "[private]" : TEXT}</p>`,
  );
});

test("a name is hidden under any alias, however short, and in a learned rule's name", () => {
  expect(afterReading(PEOPLE, "Cho", { place: 1 }).redactText("Cho chose Chocolate")).toBe("[private] chose Chocolate");
  const rule = { check: "the count of tasks where owner is 'Okonkwo' and state is 'open'" };
  expect(afterReading(PEOPLE, "Okonkwo", { place: 1 }).redact(rule).check).toMatch(/'\[private\]'.*'open'/);
});

test("any bytes can be read as a row and its description", () => {
  const { read } = afterReading(PEOPLE, TEXT);
  const body = fc.uint8Array({ maxLength: 80 }).map((bytes) => new BodyReader(Buffer.from([0, 3, ...bytes])));
  const reads = (one, other) => void read.learnRow({ text: "select", params: [] }, one.columns(), other.cells());
  fc.assert(fc.property(body, body, reads), { seed: 18 });
});
