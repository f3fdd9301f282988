import { expect, test } from "vitest";
import { pointsProject, trialsIn } from "./points.ts";

test("a BullMQ job that is applied twice is confirmed, and its keys show without the session", async () => {
  const result = await pointsProject(["careless"]).sweep();
  expect(result.findings).toMatchObject([{ class: "confirmed", kind: "duplicate", trial: { kind: "job-twice" } }]);
  // The job's id is rewound, so it runs in every trial, and its retry is not a minute away.
  expect(trialsIn(result)).toEqual(
    expect.arrayContaining(["careless retry held added-nothing", "careless broken-handoff held made-up-for"]),
  );
  expect(result).toMatchObject({ doubts: [], restore: { status: "exact" } });

  const [join, careless] = result.steps;
  expect(careless.changes.map(({ table }) => table)).toEqual(["claims", "members"]);
  expect(join.keys[0].rows).toMatchObject([{ after: { name: "sess:[redacted]", content: "[redacted]" } }]);
  for (const file of ["user.md", "report.html"]) expect(result.report(file)).toContain("bull:points:careless-1");
  for (const file of ["result.json", "report.html"]) expect(result.report(file)).not.toContain("kept-in-the-session");
});
