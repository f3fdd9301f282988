import { expect, test } from "vitest";
import { NameHints } from "../../harness/model/name-hints.ts";
import { ScratchTables } from "../../harness/record/attribution/scratch.ts";
import { attempt, insert, SHAPES, update } from "./evidence.ts";

const TOKEN = "9f2c4e6a8b0d1f3a5c7e9b2d";

/** Each step sends one request, which makes these writes. */
function scratchAfter(steps, configured = []) {
  const played = steps.map(({ writes, method = "POST", route = "/x", body = "", headers = {} }, index) => {
    const event = { at: index * 100, durationMs: 10, method, route: `${method} ${route}` };
    const request = {
      method,
      url: `http://app${route}`,
      headers: { "content-type": "application/x-www-form-urlencoded", ...headers },
      body: Buffer.from(body),
    };
    const { effect, commits } = attempt(writes);
    const sends = [{ exchange: { event, request } }];
    return { changes: effect, commits: commits.map((tables) => ({ at: event.at + 5, tables })), sends };
  });
  const scratch = new ScratchTables(configured);
  scratch.learn(played, SHAPES, () => false);
  return scratch;
}

test("a table that stands alone is scratch, unless it holds a typed value or an amount", () => {
  const withRow = (row) => scratchAfter([{ body: "title=Hello", writes: [insert("a"), insert("c", row)] }]).all;
  expect(withRow({ s: "key:7" })).toEqual(["c"]);
  expect(withRow({ s: "Hello" })).toEqual([]);
  expect(withRow({ n: 250 })).toEqual([]);
});

test("a row that belongs to another is scratch when it holds the session's token", () => {
  const signIn = { writes: [insert("b", { up: 1, s: TOKEN })] };
  expect(scratchAfter([signIn]).all).toEqual([]);
  expect(scratchAfter([signIn, { writes: [], headers: { cookie: `sid=${TOKEN}` } }]).all).toEqual(["b"]);
});

test("a count is scratch only when requests of every sort raise it", () => {
  const counting = (route) => ({ route, writes: [update("c", { n: 4 }, { n: 5 })] });
  expect(scratchAfter([counting("/x")]).all).toEqual([]);
  expect(scratchAfter(["/x", "/y", "/z"].map(counting)).all).toEqual(["c"]);
});

test("a request that writes nothing else is still tried, unless reads write that table too or the config lists it", () => {
  const writing = (method) => ({ method, writes: [insert("c", { s: "key" })] });
  expect(scratchAfter([writing("POST")]).without(["c"])).toEqual(["c"]);
  expect(scratchAfter([writing("GET"), writing("GET")]).without(["c"])).toEqual([]);
  expect(scratchAfter([], ["a"]).without(["a"])).toEqual([]);
});

test("a hint matches whole words, can be replaced, and is listed once it is used", () => {
  const hints = new NameHints({ money: ["Rechnung"] });
  expect(["maxGuests", "seats", "climax", "escape"].filter((name) => hints.suggests("limit", name))).toEqual([
    "maxGuests",
    "seats",
  ]);
  expect(["orders", "shop.rechnung"].filter((name) => hints.suggests("money", name))).toEqual(["shop.rechnung"]);
  expect(hints.used.map(({ name }) => name)).toEqual(["maxGuests", "seats", "shop.rechnung"]);
});
