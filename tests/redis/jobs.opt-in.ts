import { expect, test } from "vitest";
import { pointsProject, trialsIn } from "./points.ts";

test("jobs that guard themselves in a row, or in the job, give no finding", async () => {
  const result = await pointsProject(["careful", "stepwise"]).sweep();
  expect(result).toMatchObject({ findings: [], doubts: [] });
  expect(trialsIn(result)).toEqual(
    expect.arrayContaining(["careful job-twice held added-nothing", "stepwise job-twice held added-nothing"]),
  );
});

test("a killed worker's job goes to the next worker, which pays again", async () => {
  const result = await pointsProject(["halting"]).sweep();
  expect(trialsIn(result)).toEqual(
    expect.arrayContaining(["halting job-twice held added-nothing", "halting killed-worker broken half-done"]),
  );
});
