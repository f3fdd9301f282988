import { expect, test } from "vitest";
import { draftFinding } from "../../harness/findings/finding.ts";
import { foldIntoCauses } from "../../harness/findings/one-cause.ts";

function broken(check: string, id: string, station = "orders") {
  return draftFinding([check], {
    kind: "mismatch",
    class: "confirmed",
    station,
    step: "Pay",
    check,
    claim: "It holds.",
    reality: "1 row is wrong.",
    samples: [{ problem: "differs", key: { id }, expected: null, actual: null }],
  });
}

test("two checks of a station that break together on one row are one finding, which names both", () => {
  expect(foldIntoCauses([broken("totals", "1"), broken("tax", "1")])).toMatchObject([
    { check: "totals", blast: expect.stringContaining('"tax" at orders broke with it') },
  ]);
});

test("checks that break on other rows, at other steps or at other stations stay apart", () => {
  const findings = [
    broken("totals", "1"),
    broken("tax", "2"),
    { ...broken("shipping", "1"), step: "Return" },
    broken("units", "1", "stock"),
  ];
  expect(foldIntoCauses(findings)).toEqual(findings);
});

test("a check that is not confirmed never hides one that is", () => {
  const findings = [{ ...broken("totals", "1"), class: "unconfirmed" as const }, broken("tax", "1")];
  expect(foldIntoCauses(findings)).toMatchObject([{ check: "tax", class: "confirmed" }]);
});
