/**
 * The journey is played up to a step in which a day is typed, in a browser far to the west and in one far to the east.
 * Only a script can move a day, so pages that run none are passed over.
 */

import { JourneyRun, type RecordedStep } from "../../journey/journey-run.ts";
import { revisit } from "../../journey/play-run.ts";
import { isOnRoute } from "../../model/route.ts";
import { isNavigation } from "../../record/http/exchange.ts";
import { DAY, type DayCase, judgeDay, timesShown } from "../judges/day.ts";
import { formOf } from "../requests/form.ts";
import type { Subject, Trial } from "../trial.ts";

/** Midnight in UTC is the day before in the west, and midnight in the east is the day before in UTC. */
const [WEST, EAST] = ["America/Los_Angeles", "Pacific/Auckland"];
/** A step may wait for a day that never shows there. */
const MIN_TIMEOUT_MS = 3_000;

export const timeZone: Trial<DayCase> = {
  kind: "time-zone",
  name: "time zone",
  round: "browser",
  trigger: "person",
  defect: {
    kind: "shifted-day",
    claim: "A day that the user types is the same day in every time zone.",
    control: "The same journey was played with the same day, and only the browser's time zone differed.",
  },

  applies(subject) {
    const { exchange, step } = subject.request;
    const pages = [...formOf(subject).reads.before.slice(-1), ...step.calls];
    const runsScript = !isNavigation(exchange.request) || pages.some(({ answer }) => /<script\b/i.test(answer));
    return dayTyped(subject) !== undefined && (runsScript || subject.recipe !== undefined);
  },

  async play(subject, run) {
    const day = dayTyped(subject) as string;
    const isPlain =
      formOf(subject).fields.some(({ value }) => value === day) && timesShown(day, subject.request.step.seen.text) > 0;
    for (const zone of isPlain && !subject.isThorough ? [WEST] : [WEST, EAST]) {
      if ((await run(caseOf(subject, day, zone))).verdict === "broken") return;
    }
  },

  judge: judgeDay,
};

/** A control that was touched stays listed after its own form has gone, so it has to be near the click or in the request. */
function dayTyped(subject: Subject): string | undefined {
  const { fields } = formOf(subject);
  return subject.request.exchange.controls?.find(
    (control) =>
      control.touched &&
      DAY.test(control.value) &&
      !Number.isNaN(Date.parse(control.value)) &&
      (control.near || fields.some(({ value }) => value.startsWith(control.value.slice(0, 7)))),
  )?.value;
}

function caseOf({ request, replayer: usual }: Subject, day: string, zone: string): DayCase {
  const { journeyRun } = usual.options;
  const replayer = usual.variant({ from: journeyRun.start });
  // This walk signs in for itself, and has been checked as the journey already.
  replayer.checks = [];
  const timeoutMs = Math.max(MIN_TIMEOUT_MS, ...journeyRun.steps.map((step) => 3 * (step.endedAt - step.startedAt)));
  let reached: RecordedStep | undefined;
  return {
    what: `Played "${request.step.title}" with the browser in ${zone}`,
    replayer,
    orders: [],
    zone,
    day,
    usualText: request.step.seen.text,
    seen: () => reached && { changes: reached.changes, text: reached.seen.text },
    async play({ rig }) {
      const there = await JourneyRun.begin(
        rig,
        { ...journeyRun.runOptions, timezoneId: zone },
        await rig.state.save(),
        timeoutMs,
      );
      reached = await revisit(there, { until: request.step.title }, async ({ steps }) => steps.at(-1));
      const sent = reached?.sends.map(({ exchange }) => exchange) ?? [];
      return sent.filter(({ event }) => isOnRoute(request.route, event.route)).slice(0, 1);
    },
  };
}
