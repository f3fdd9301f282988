import fc from "fast-check";
import { expect, test } from "vitest";
import { appErrorsIn } from "../../harness/findings/app-errors.ts";
import {
  isOnRoute,
  isWriteRequest,
  matchesRoute,
  routeOf,
  withoutOperation,
  withoutOwnNames,
} from "../../harness/model/route.ts";
import { wasRefused } from "../../harness/record/http/exchange.ts";
import { routeCoverage } from "../../harness/sweep/coverage.ts";
import { form, get, json, multipart, raw, serve, trafficTo } from "./support.ts";

const eventOf = (request) => trafficTo().begin(request).event;
const pay = json("/api", { query: "mutation Pay { paid: addPayment(amount: 1) { id } }" });
const batch = json("/api/trpc/cart.add,cart.pay?batch=1", {});
const rpc = json("/rpc", { jsonrpc: "2.0", method: "cart.add", id: 1 });

test.each([
  ["POST /api addPayment", true, pay],
  [
    "POST /api me,cart",
    false,
    json("/api", { query: "{ me { id } __typename ...F } fragment F on Query { cart ...F }" }),
  ],
  ["POST /api b", true, json("/api", { query: "query A { a } mutation B { b }", operationName: "B" })],
  ["POST /api a,b", true, json("/api", [{ query: "{ a }" }, { query: "mutation { b }" }])],
  ["POST /api Pay", true, json("/api", { operationName: "Pay", extensions: { persistedQuery: {} } })],
  ["POST /api a", false, raw("POST", "/api", "{ a }", { "content-type": "application/graphql" })],
  ["POST /api upload", true, multipart("/api", { operations: '{"query":"mutation { upload }"}', 0: Buffer.from("x") })],
  ["GET /api a", false, get("/api?query={a}")],
  ["POST /api/trpc cart.add,cart.pay", true, batch],
  ["POST /trpc order.addPaymentToOrder", true, json("/trpc/order.addPaymentToOrder", {})],
  ["POST /cart action-7f00aa11bb", true, raw("POST", "/cart", "[]", { "next-action": "7f00aa11bb22cc" })],
  ["POST /cart action-7f00aa11bb", true, multipart("/cart", { $ACTION_ID_7f00aa11bb22cc: "" })],
  ["POST /cart action-7f", true, multipart("/cart", { $ACTION_REF_1: "", "$ACTION_1:0": '{"id":"7f"}' })],
  ["POST /rpc cart.add", true, rpc],
  ["POST /index.php submit", true, form("/index.php?title=Home&action=submit", "text=hi")],
  ["POST /ajax.php add_to_cart", true, form("/ajax.php", "action=add_to_cart")],
  ["POST /todos create", true, form("/todos?/create", "text=hi")],
  ["POST /posts/:id publish", true, multipart("/posts/7", { intent: "publish" })],
  ["POST /posts/:id DELETE", true, form("/posts/7", "_method=delete")],
  ["POST /search", true, json("/search", { query: "red {shoes" })],
  ["POST /saved", true, json("/saved", { title: "Mine", query: "{ a }" })],
  ["POST /todos", true, form("/todos", "action=Call+the+bank&task=Milk")],
  ["POST /pay", true, form("/pay", "intent=pi_3Nk29d8")],
  ["POST /log", true, form("/log", "action=ada")],
])("%s", (route, writes, request) => {
  const event = eventOf(request);
  expect([event.route, isWriteRequest(event)]).toEqual([route, writes]);
  expect(withoutOperation(route)).toBe(routeOf(request.method, request.url, () => false));
  expect(matchesRoute(route, event) && matchesRoute(withoutOperation(route), event)).toBe(true);
});

test.each([
  ["/api addPayment", pay, true],
  ["POST /api addItem", pay, false],
  ["POST /* addPayment", pay, true],
  ["POST /api/trpc", batch, true],
  ["POST /api/trpc cart.pay", batch, true],
  ["POST /api/trpc/cart.pay", batch, true],
  ["POST /api/trpc/cart.empty", batch, false],
  ["DELETE /posts/:id", form("/posts/7", "_method=delete"), true],
  ["DELETE /posts/:id", form("/posts/7", "_method=patch"), false],
])("the pattern %s", (pattern, request, matches) => {
  expect(matchesRoute(pattern, eventOf(request))).toBe(matches);
});

test("an id before an operation is still an id", () => {
  const route = withoutOwnNames("POST /p/apollo rename", new Set(["apollo", "rename"]));
  expect(route).toBe("POST /p/:id rename");
  expect(["POST /p/x rename", "POST /p/x delete"].map((other) => isOnRoute(route, other))).toEqual([true, false]);
});

test("coverage counts operations", () => {
  const calls = [pay, batch, form("/todos?/create", ""), form("/posts", "intent=save")].map((one) => ({
    event: eventOf(one),
  }));
  const forms = ["/todos?/create", "/todos?/delete", "/posts"].map((path) => `http://app.test${path}`);
  const declared = ["POST /api", "POST /api refund", "POST /api ship"];
  const walkedByCrowds = new Set(["POST /api ship"]);
  const { walked, notWalked } = routeCoverage({
    steps: [{ calls, seen: { forms } }],
    declared,
    walkedByCrowds,
    isIdentity: () => false,
  });
  expect(walked).toHaveLength(6);
  expect(notWalked).toEqual(["POST /api refund", "POST /todos delete"]);
});

test("any body gives a route of at most three words", () => {
  const keys = fc.constantFrom("query", "operationName", "variables", "jsonrpc", "method", "action");
  const calls = fc.dictionary(keys, fc.oneof(fc.jsonValue(), fc.constantFrom("{ a }", "{ ...F }", "a b")));
  const bodies = fc.oneof(
    fc.string(),
    fc.json(),
    fc.oneof(calls, fc.array(calls)).map((one) => JSON.stringify(one)),
  );
  const types = fc.constantFrom("application/json", "application/graphql", "multipart/form-data; boundary=a", ";");
  fc.assert(
    fc.property(bodies, types, (body, type) => {
      expect(eventOf(raw("POST", "/api", body, { "content-type": type })).route).toMatch(/^POST \/api( \S+)?$/);
    }),
    { seed: 1, numRuns: 300 },
  );
});

const internal = { code: "INTERNAL_SERVER_ERROR" };
test.each([
  ["data", pay, { data: { paid: { id: 1, errors: [] } } }, "accepted"],
  ["a refusal", pay, { errors: [{ message: "Forbidden" }] }, "refused"],
  ["a refusal with the default code", pay, { errors: [{ message: "Sold out", extensions: internal }] }, "refused"],
  ["a refusal as data", pay, { data: { paid: { errorCode: "DECLINED" } } }, "refused"],
  ["an exception", pay, { errors: [{ message: "Cannot read properties of null (reading 'id')" }] }, "broke"],
  ["a hidden exception", pay, { errors: [{ message: "Unexpected error." }] }, "broke"],
  ["a tRPC refusal", batch, [{ result: {} }, { error: { json: { message: "No", code: -32003 } } }], "refused"],
  ["tRPC data that holds an error", batch, [{ result: { data: { error: { code: 1 } } } }], "accepted"],
  ["a JSON-RPC exception", rpc, { error: { code: -32603, message: "x" } }, "broke"],
  ["a form's errors", json("/save", {}), { errors: ["TypeError: is no title"] }, "refused"],
  ["a list of errors that was asked for", get("/log"), { errors: ["TypeError: x"] }, "accepted"],
])("a 200 with %s", async (_, request, answer, outcome) => {
  const { send } = await serve((_request, _body, response) =>
    response.setHeader("content-type", "application/json").end(JSON.stringify(answer)),
  );
  const exchange = await send(request);
  expect(exchange.answerHeaders["content-type"]).toBe("application/json");
  expect(wasRefused(exchange)).toBe(outcome !== "accepted");
  const kinds = appErrorsIn({ events: [], calls: [exchange], told: "" }).map(({ kind }) => kind);
  expect(kinds).toEqual(outcome === "broke" ? ["crash"] : []);
});

test("a failed statement is a crash when the answer quotes it, and no fault when the app words a refusal", () => {
  const events = [
    { kind: "sql", at: 1, text: "insert", params: [], error: { code: "22003", message: "integer out of range" } },
  ];
  const kindsWith = (message: string) => {
    const calls = [{ answer: "", event: { ...eventOf(pay), status: 200, error: { message, unexpected: false } } }];
    return appErrorsIn({ events, calls, told: "" }).map(({ kind }) => kind);
  };
  expect([kindsWith("integer out of range"), kindsWith("Pick a smaller amount")]).toEqual([["crash"], []]);
});
