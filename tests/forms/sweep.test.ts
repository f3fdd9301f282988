import { expect, test } from "vitest";
import { BY_API, club, foundIn, IN_BROWSER } from "./club.ts";

test("an app's forms are held to what they say, and each repro passes once the app is fixed", {
  tags: ["slow"],
}, async () => {
  const project = club(BY_API + IN_BROWSER);
  const result = await project.sweep([], { TZ: "UTC" });
  expect(foundIn(result)).toEqual([
    "book: confirmed shifted-day",
    "book: suspected trusted-price",
    "motto: confirmed unsaved",
    "rename: confirmed stale-form",
    "rename: suspected mangled",
    "take: confirmed bad-value",
    "town: confirmed wiped",
  ]);
  expect(result.coverage.notWalked).toContainEqual(
    expect.objectContaining({ why: expect.stringContaining("x-signature") }),
  );
  const [members] = result.stations.filter(({ name }) => name === "members");
  expect(members.checks[0]).toMatchObject({ name: "no debt", verdict: "unverified", isUntried: true });

  const fixed = await project.sweep(["--depth", "surface"], { FIXED: "1", TZ: "UTC" });
  expect(fixed.replays.map(({ outcome }) => outcome)).toEqual(Array(7).fill("passed"));
  expect(fixed.findings).toEqual([]);
});
