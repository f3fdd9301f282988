import fc from "fast-check";
import { expect, test } from "vitest";
import { ACTIVITIES } from "../../harness/model/time-spent.ts";
import { sayTimeSpent } from "../../harness/report/time-spent.ts";
import { Timesheet } from "../../harness/support/timesheet.ts";

test("each moment is counted once, for the first activity that is under way", () => {
  const spans = fc.array(fc.record({ activity: fc.constantFrom(...ACTIVITIES), from: fc.nat(20), length: fc.nat(9) }));
  fc.assert(
    fc.property(spans, (all) => {
      let clock = 0;
      const sheet = new Timesheet(() => clock);
      const expected = Object.fromEntries(ACTIVITIES.map((activity) => [activity, 0]));
      const ends = new Map();
      for (; clock < 30; clock++) {
        for (const span of all.filter(({ from }) => from === clock)) ends.set(span, sheet.begin(span.activity));
        // Ending one twice must do no harm.
        for (const span of all.filter(({ from, length }) => from + length <= clock)) ends.get(span)();
        const open = all.filter(({ from, length }) => from <= clock && clock < from + length);
        expected[ACTIVITIES.find((one) => open.some(({ activity }) => activity === one)) ?? "gauntlet"]++;
      }
      expect(sheet.read()).toEqual(expected);
    }),
    { seed: 1 },
  );
});

test("app.reset is advised only for the restarts that it would spare", () => {
  const whole = { ...new Timesheet(() => 0).read(), restarts: 9_000 };
  const say = (restartsForMemory) => sayTimeSpent({ time: { whole, restarts: 9, restartsForMemory } }).text;
  expect(say(0)).toBe("9.0 s on 9 restarts");
  expect(say(8)).toMatch(/app\.reset.* 8 of the restarts/);
});

test("long waits come with the latest write and the setting that shortens them", () => {
  const whole = { startUp: 0, restarts: 0, rewinds: 0, app: 9_000, browser: 0, gauntlet: 0 };
  const steps = [{ title: "Review", lateWrites: [{ lagMs: 400, certain: true }] }];
  const say = (waits) => sayTimeSpent({ steps, time: { whole: { ...whole, waits }, restartsForMemory: 0 } }).text;
  expect(say(64_000)).toMatch(/400 ms after "Review".*settle\.lateWriteMs/);
  expect(say(12_000)).not.toContain("settle.lateWriteMs");
  steps.push({ title: "Pay", lateWrites: [{ lagMs: 0, certain: false }] });
  expect(say(64_000)).not.toContain("settle.lateWriteMs");
});
