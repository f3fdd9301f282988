import { expect, test } from "vitest";
import { pointsProject, trialsIn } from "./points.ts";

test("jobs that guard themselves in a row, or in the job, give no finding", async () => {
  const result = await pointsProject(["careful", "stepwise"]).sweep();
  expect(result).toMatchObject({ findings: [], doubts: [] });
  expect(trialsIn(result)).toEqual(
    expect.arrayContaining(["careful job-twice held added-nothing", "stepwise job-twice held added-nothing"]),
  );
});

test("the finding of a job that pays twice replays, and a worker's heartbeat is no step's key", async () => {
  const project = pointsProject(["careless"]);
  const result = await project.sweep();
  expect(result.report("result.json")).not.toContain("worker:seen");
  expect((await project.gauntlet(["replay", "F-001"])).exitCode).toBe(1);
  project.write(
    "server.mjs",
    project.read("server.mjs").replace("+ 70 where", "+ 70, welcomed = true where not welcomed and"),
  );
  expect((await project.gauntlet(["replay", "F-001"])).exitCode).toBe(0);
});

test("a killed worker's job goes to the next worker, which pays again", async () => {
  const result = await pointsProject(["halting"]).sweep();
  expect(trialsIn(result)).toEqual(
    expect.arrayContaining(["halting job-twice held added-nothing", "halting killed-worker broken half-done"]),
  );
});
