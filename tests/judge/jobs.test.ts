import fc from "fast-check";
import { expect, test } from "vitest";
import { allJobsRan, asSeen, jobsAreDone } from "../../harness/record/attribution/jobs.ts";

const workload = { prompt: [["orders", "outbox"]], late: [["outbox"], ["outbox", "letters"]] };

test("the jobs are done only once each request that went through has had all of its own", () => {
  fc.assert(
    fc.property(fc.nat(3), fc.nat(6), (requests, jobs) => {
      const due = Array(requests).fill(workload.late).flat();
      const seen = [...Array(requests).fill(workload.prompt).flat(), ...due.slice(0, jobs)];
      expect(jobsAreDone(workload, seen)).toBe(jobs >= due.length);
    }),
    { seed: 1 },
  );
});

test("a request that only queues, or writes nothing itself, is waited for too", () => {
  expect(jobsAreDone({ prompt: [["jobs"]], late: [["jobs"]] }, [["jobs"]])).toBe(false);
  expect(jobsAreDone({ prompt: [["jobs"]], late: [["jobs"]] }, [])).toBe(true);
  expect(jobsAreDone({ prompt: [], late: [["letters"]] }, [])).toBe(false);
});

test("late writes that the control did not make are not waited for again", () => {
  const seen = [["orders", "outbox"], ["outbox"]];
  expect(asSeen(workload, seen)).toEqual({ prompt: workload.prompt, late: [["outbox"]] });
  expect(asSeen(workload, [...workload.prompt, ...workload.late])).toEqual(workload);
});

test("two requests' jobs have all run only when the table that they share has had every write of both", () => {
  const other = { prompt: [["letters"]], late: [] };
  const all = [...workload.prompt, ...other.prompt, ...workload.late];
  expect(allJobsRan([workload, other], all)).toBe(true);
  expect(allJobsRan([workload, other], [...all.slice(0, -1), ["outbox"]])).toBe(false);
  expect(allJobsRan([workload, workload], all)).toBe(false);
  expect(allJobsRan([other], [])).toBe(true);
});
