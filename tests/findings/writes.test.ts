import fc from "fast-check";
import { expect, test } from "vitest";
import { lostWrite, writesOf } from "../../harness/findings/repro/writes.ts";
import { Actors, strangerGroups } from "../../harness/journey/actors.ts";

/** Steps by title. A title's first word is its request, so "Pay again" repeats "Pay". */
function journey(steps: Record<string, string[]>) {
  return Object.entries(steps).map(([title, writes]) => ({
    title,
    events: [{ kind: "request", method: "POST", url: `http://app.test/${title.split(" ")[0]}` }],
    changes: writes.map((write) => {
      const [verb, table] = write.split(" ");
      return {
        table,
        inserted: +(verb === "insert"),
        updated: +(verb === "update"),
        deleted: +(verb === "delete"),
        rows: [],
      };
    }),
  }));
}

const BEFORE = {
  Add: ["insert carts", "update stock"],
  Pay: ["insert orders", "update stock", "delete carts"],
  "Pay again": ["insert orders"],
  Cancel: ["update orders"],
  Ship: ["update orders"],
};
const lostAfter = (change: object, matters?: (table: string) => boolean) =>
  lostWrite(writesOf(journey(BEFORE)), journey({ ...BEFORE, ...change }), matters);

test.each([
  ["changes nothing", {}],
  ["writes more", { Add: [...BEFORE.Add, "insert holds"] }],
  ["drops one of two decrements", { Add: ["insert carts"] }],
  ["ignores a repeated request", { "Pay again": [] }],
  ["marks a row in place of deleting it", { Pay: ["insert orders", "update stock", "update carts"] }],
])("a fix that %s loses no write", (_, change) => {
  expect(lostAfter(change)).toBeUndefined();
});

test.each([
  [{ Pay: ["update stock", "delete carts"], "Pay again": [] }, "Pay", "insert orders"],
  [{ Add: ["insert carts"], Pay: ["insert orders", "delete carts"] }, "Add", "update stock"],
  [{ Cancel: ["insert log"] }, "Cancel", "update orders"],
])("%j loses a write", (change, step, write) => {
  expect(lostAfter(change)).toEqual({ step, write });
  expect(lostAfter(change, (table) => !write.endsWith(table))).toBeUndefined();
});

test("scratch tables are recorded only where a write request wrote nothing else", () => {
  const [look, ...rest] = journey({ Look: ["insert log"], Note: ["insert log"], Pay: ["insert log", "insert orders"] });
  expect(writesOf([{ ...look, events: [] }, ...rest], ["log"])).toEqual({
    Note: ["insert log"],
    Pay: ["insert orders"],
  });
});

test("the usual actors are those of 0.1.0, and strangers are new each time, unlike them, and unreachable", () => {
  expect(new Actors().get(1, "journey", 0).email).toBe("jessie.marks.be529f1b@example.com");
  const property = fc.property(fc.nat(), (seed) => {
    const actors = new Actors();
    const strangers = [...strangerGroups(), ...strangerGroups()].map((actorGroup) =>
      actors.get(seed, `${actorGroup}, crowd`, 1),
    );
    expect(new Set(strangers.map(({ email }) => email)).size).toBe(strangers.length);
    expect(strangers[0].email).not.toContain("example");
    for (const { email, username, password } of strangers) {
      expect(email).toMatch(/^[a-z]+@([a-z]+\.test|example\.(org|com))$/);
      expect(username).toMatch(/^[a-z]{8,16}$/);
      expect(password).toMatch(/^(?=.*[a-z])(?=.*[A-Z])(?=.*\d)(?=.*!).{16,21}$/);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});
