import fc from "fast-check";
import { expect, test } from "vitest";
import { Actors } from "../../harness/journey/actors.ts";
import { isOnRoute, matchesRoute, namesIn, routeOf, withoutOwnNames } from "../../harness/model/route.ts";
import { Intervals } from "../../harness/record/attribution/intervals.ts";

test("a route is the same for every actor and id, and actors never collide", () => {
  const actors = new Actors();
  const cast = Array.from({ length: 3000 }, (_, place) => actors.get(1, "crowd", place));
  for (const field of ["name", "email", "username"])
    expect(new Set(cast.map((actor) => actor[field])).size).toBe(cast.length);
  expect(new Actors().get(1, "crowd", 0)).toEqual(cast[0]);

  fc.assert(
    fc.property(fc.constantFrom(...cast.slice(0, 50)), fc.nat(), fc.uuid(), ({ username, email }, id, uuid) => {
      const url = `http://app/${username}/notes/${id}/${uuid}/${encodeURIComponent(email)}?q=1`;
      expect(routeOf("POST", url, (text) => actors.isIdentity(text))).toBe("POST /:actor/notes/:id/:id/:actor");
    }),
    { seed: 1 },
  );
});

test("a slug that the journey's own rows hold is an id, and matches another run's", () => {
  const names = new Set(namesIn({ slug: "apollo-fcedba", title: "rename" }));
  const route = withoutOwnNames("POST /p/apollo-fcedba/rename", names);
  expect(route).toBe("POST /p/:id/rename");
  const others = ["POST /p/apollo-x/rename", "PUT /p/apollo-x/rename", "POST /p/apollo-x/star", "POST /p/apollo-x"];
  expect(others.filter((other) => isOnRoute(route, other))).toEqual([others[0]]);
});

test("a reference is an id, and a word with a digit in it is not", () => {
  const routeTo = (segment: string) => routeOf("POST", `http://app/${segment}/pay`, () => false);
  for (const id of ["INV-0007", "ORD-2027-0001", "A-7", "ord_12", "inv-0007", "cus_9fK2xQ1a", "K7Q2ZP"])
    expect(routeTo(id)).toBe("POST /:id/pay");
  for (const word of ["v2", "oauth2", "step-2", "2fa", "sign_in", "password_recovery", "REPORTS"])
    expect(routeTo(word)).toBe(`POST /${word}/pay`);
});

test.each([
  ["POST /orders/:id/refund", "POST", "/orders/7/refund?x=1", true],
  ["POST /orders/:id", "POST", "/orders/7/refund", false],
  ["POST /pay", "GET", "/pay", false],
  ["/admin/*", "DELETE", "/admin/a/b", true],
])("%s against %s %s", (pattern, method, path, matches) => {
  expect(
    matchesRoute(pattern, { route: routeOf(method, `http://app${path}`, () => false), url: `http://app${path}` }),
  ).toBe(matches);
});

test("an interval is found whenever one covers the moment", () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(50), fc.nat(20))), fc.nat(70), (spans, moment) => {
      const all = spans.map(([from, length]) => ({ from, to: from + length, value: [from, from + length] }));
      const covers = ([from, to]: number[]) => from <= moment && moment <= to;
      const found = new Intervals(all).at(moment);
      expect(found ? covers(found) : !all.some(({ value }) => covers(value))).toBe(true);
    }),
    { seed: 1 },
  );
});
