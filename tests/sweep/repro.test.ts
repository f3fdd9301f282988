import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { draftFinding } from "../../harness/findings/finding.ts";
import { readRepro, writeRepro } from "../../harness/findings/repro/repro-file.ts";
import { UsageError } from "../../harness/support/errors.ts";
import { shrinkMoves } from "../../harness/trials/crowd/shrink.ts";
import { scratchFolder } from "../support/project.ts";

const finding = { ...draftFinding(["x"], { kind: "invariant", claim: "a: b # c", reality: "- no" }), id: "F-001" };
const write = (root: string, input: unknown) =>
  writeRepro(
    root,
    { journey: "j", target: "t" },
    { finding, seed: 1, recipe: { how: "crowd", station: "s", moves: [{ actor: 1, action: "a", input }] } },
  );

test("any input comes back from its repro as it was", async () => {
  const root = scratchFolder();
  const input = fc.anything({
    withBigInt: true,
    withDate: true,
    withMap: true,
    withSet: true,
    key: fc.constantFrom("a", "$type", "1", "no"),
  });
  await fc.assert(
    fc.asyncProperty(input, async (value) => {
      await write(root, value);
      expect(readRepro(root, "F-001").recipe.moves[0].input).toEqual(value);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test("a damaged or newer repro is refused with a message, and one with CRLF and a BOM is read", async () => {
  const root = scratchFolder();
  const path = join(root, await write(root, 5));
  const text = readFileSync(path, "utf8");
  const readAs = (changed: string) => {
    writeFileSync(path, changed);
    return readRepro(root, "f-001");
  };
  expect(readAs(`\ufeff${text.replaceAll("\n", "\r\n")}`)).toEqual(readAs(text));
  expect(() => readAs(text.replace(/format: \d+/, "format: 99"))).toThrow(/Upgrade/);
  fc.assert(
    fc.property(fc.nat(text.length), fc.nat(20), fc.string(), (at, cut, junk) => {
      try {
        expect(readAs(text.slice(0, at) + junk + text.slice(at + cut)).recipe.how).toBe("crowd");
      } catch (error) {
        expect(error).toBeInstanceOf(UsageError);
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("500 moves shrink to the two that fail together, with their simplest inputs", async () => {
  const deep = { actions: { put: { input: fc.nat(99) }, take: { input: fc.nat(99) } } };
  const moves = Array.from({ length: 500 }, (_, index) => ({
    actor: 1,
    action: index === 400 ? "take" : "put",
    input: index === 37 ? 90 : 3,
  }));
  const fails = async (some) =>
    some.some(({ input }, index) => input >= 50 && some.slice(index).some(({ action }) => action === "take"));
  expect(await shrinkMoves(moves, deep, fails)).toMatchObject([
    { action: "put", input: 50 },
    { action: "take", input: 0 },
  ]);
});
