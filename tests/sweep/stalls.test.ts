import { afterEach, expect, test, vi } from "vitest";
import { startWait } from "../../harness/journey/bounded-wait.ts";
import { diagnose } from "../../harness/setup/doctor/doctor.ts";
import { JOIN, journeyOf, library, SURFACE } from "../support/library.ts";

afterEach(() => vi.useRealTimers());

const configOf = (app: object, settle: object, rest = {}) =>
  `export default ${JSON.stringify({ targets: { local: { app: { command: "node server.mjs", ...app }, database: {}, settle } }, ...rest })};`;

test.each([
  [undefined, true],
  [Number.POSITIVE_INFINITY, false],
])("a wait of %s ms names what it waits for, and gives up: %s", (limitMs, givesUp) => {
  vi.useFakeTimers();
  const [say, giveUp] = [vi.fn(), vi.fn()];
  startWait({ what: "Pay", limitMs, unanswered: () => ["POST /pay"], say, giveUp });
  vi.advanceTimersByTime(3_600_000);
  expect(giveUp).toHaveBeenCalledTimes(Number(givesUp));
  expect(say.mock.calls.some(([line]) => /Pay.*POST \/pay/.test(line))).toBe(givesUp);
  expect(vi.getTimerCount()).toBe(0);
});

test.each([
  ["in a step", 'await step("Wait", () => new Promise(() => {}));'],
  ["after a step", 'await step("Wait", () => {}); await new Promise(() => {});'],
])("code that never ends %s fails that step, and everything is put back", async (_, body) => {
  const config = configOf({}, { lateWriteMs: 50, stepTimeoutMs: 300 });
  const result = await library({ "gauntlet.config.ts": config, "journeys/visit.ts": journeyOf(body) }).sweep(SURFACE);
  expect(result).toMatchObject({ status: 2, findings: [{ class: "rig", step: "Wait" }], restore: { status: "exact" } });
  expect(result.findings[0].reality).toContain("stepTimeoutMs");
});

test("a worker that dies at boot is named by a sweep and by doctor, and no step is blamed", async () => {
  const app = { workers: { mailer: "echo no such queue; exit 3" } };
  const project = library({
    "gauntlet.config.ts": configOf(app, { lateWriteMs: 300 }),
    "journeys/visit.ts": journeyOf(JOIN),
  });
  const result = await project.sweep(SURFACE);
  expect(result).toMatchObject({ status: 2, findings: [], steps: [] });
  expect(result.doubts[0]).toMatch(/mailer.*exit code 3.*no such queue/s);

  project.write("doctor.config.ts", configOf(app, {}, { browser: { executablePath: "/no/such/browser" } }));
  const diagnoses = await diagnose({ config: `${project.root}/doctor.config.ts` });
  expect(diagnoses).toContainEqual(
    expect.objectContaining({ part: "App", status: "wrong", seen: expect.stringContaining("mailer") }),
  );
});
