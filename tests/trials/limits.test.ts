import fc from "fast-check";
import { expect, test } from "vitest";
import { NameHints } from "../../harness/model/name-hints.ts";
import { movedTwice } from "../../harness/trials/effects/receipts.ts";
import { findLastPlace, possibleLimits } from "../../harness/trials/limits.ts";

test("the last place is found in few tries, whatever is taken and however much a request takes", async () => {
  const cases = fc.tuple(fc.nat(100_000), fc.integer({ min: 1, max: 9 }), fc.nat(2 ** 30));
  await fc.assert(
    fc.asyncProperty(cases, async ([taken, portion, spare]) => {
      let tries = 0;
      const fits = (requests: number) => async (limit: number) => {
        tries++;
        return taken + requests * portion <= limit;
      };
      const found = await findLastPlace(taken + 2 * portion + spare, { fitsOne: fits(1), fitsBoth: fits(2) });
      expect(found).toBe(taken + 2 * portion - 1);
      expect(tries).toBeLessThan(41);
    }),
    { seed: 1 },
  );
});

test("a number that limits nothing, or that every request depends on, has no last place", async () => {
  const always = async () => true;
  const onlyAsItIs = async (limit: number) => limit === 50;
  expect(await findLastPlace(50, { fitsOne: always, fitsBoth: always })).toBeUndefined();
  expect(await findLastPlace(50, { fitsOne: onlyAsItIs, fitsBoth: onlyAsItIs })).toBeUndefined();
});

test("any whole number with room may be a limit, whatever its name, and no key or link is", () => {
  const row = { id: "9", max_id: "9", coffee_limit: "9", kapazitaet: "9", capacity: "1", balance: "9.50" };
  const columns = Object.keys(row).map((name) => ({
    name,
    type: name === "balance" ? "numeric" : "integer",
    serial: false,
    references: name === "max_id" ? "people" : null,
  }));
  const table = { name: "t", sqlName: "t", key: ["id"], columns };
  expect(possibleLimits(table, row, new Map())).toEqual(["coffee_limit", "kapazitaet"]);
});

const call = (path: string, response: object, status = 200) => ({
  kind: "outbound",
  provider: "bank",
  method: "POST",
  path,
  status,
  response: JSON.stringify(response),
});
const first = call("/charges", { id: "a" });

test.each([
  ["a new receipt", [first, call("/charges?try=2", { id: "b" })], true],
  ["the same receipt", [first, call("/charges", { request_id: "z", id: "a" })], false],
  ["a refused call", [first, call("/charges", { id: "b" }, 409)], false],
  ["no receipt", [first, call("/charges", { ok: true })], false],
  ["a new receipt, and a refund", [first, call("/charges", { id: "b" }), call("/refunds", { id: "r" })], false],
])("whether money moved twice, after a second call with %s", (_, calls, expected) => {
  expect(movedTwice([first], calls, new NameHints()) !== undefined).toBe(expected);
});

test.each(["/messages", "/payment_intents"])("a second call to %s moves no money", (path) => {
  const [one, two] = [call(path, { id: "a" }), call(path, { id: "b" })];
  expect(movedTwice([one], [one, two], new NameHints())).toBeUndefined();
});
