import fc from "fast-check";
import { expect, test } from "vitest";
import { asSeen, jobsAreDone } from "../../harness/record/attribution/jobs.ts";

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
