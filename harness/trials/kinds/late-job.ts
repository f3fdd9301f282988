/** The request's job is held half-way, while the journey's next request on the same tables passes. */
import type { StatementSchedule } from "../../model/schedule.ts";
import { isControl, pointBefore } from "../../record/sql/hold-point.ts";
import { RACE } from "../defects.ts";
import { judgeRace, ordersOf, type RaceCase } from "../judges/race.ts";
import type { WriteRequest } from "../requests/write-request.ts";
import { schedulerOf } from "../schedule/choose-scheduler.ts";
import { requestDuringJob } from "../schedule/job-schedules.ts";
import { mostTelling, type Plan, runSchedules } from "../schedule/run-schedules.ts";
import { jobSolo, requestSolo } from "../schedule/solo.ts";
import type { Subject, Trial } from "../trial.ts";

const MAX_SCHEDULES = 3;

export const lateJob: Trial<RaceCase> = {
  kind: "late-job",
  name: "late job",
  round: "pairs",
  defect: {
    ...RACE,
    claim: "A request that comes while a job runs leaves what it would before the job, or after it.",
    control: "The same request, sent before the job began and after it had ended, never gave this.",
  },
  trigger: "person",
  property: "a job and a request give a serial outcome",

  applies: (subject) => subject.replayer.rig.observers.sql !== undefined && nextOnItsTables(subject) !== undefined,

  async play(subject, run) {
    const { request, once } = subject;
    const next = nextOnItsTables(subject) as WriteRequest;
    const replayer = subject.replayer.variant({ beside: next });
    const [first, second] = [request.exchange.request, next.exchange.request];
    const job = jobSolo(once, subject.replayer);
    const passing = requestSolo(await replayer.serial([first, second]), replayer, 1);
    const schedules = mostTelling(requestDuringJob(job, passing), MAX_SCHEDULES) as StatementSchedule[];
    const opening = job.statements.find((statement) => !isControl(statement));
    if (!schedules[0] || !opening) return;

    const planOf = (schedule: StatementSchedule): Plan => ({
      schedule,
      held: "the job",
      async play(player) {
        const ready = [await player.ready(first), await player.ready(second)] as const;
        const overlap = await schedulerOf(player.rig).run(
          schedule,
          () => player.send(ready[0]),
          () => player.send(ready[1]),
        );
        return { overlap, answers: overlap.answers };
      },
    });
    // A job that starts only after the second request is in order too.
    const atItsStart = planOf({ ...schedules[0], hold: pointBefore(opening, job.statements) });
    const jobLast = await replayer.attempt(async (player) => (await atItsStart.play(player)).answers);
    const what = `Sent "${next.step.title}" while the job of "${request.step.title}" ran`;
    const basis = {
      what,
      replayer,
      orders: ordersOf(first, second),
      alsoRight: [jobLast],
      withStep: next.step.title,
      recipe: { with: next.route },
    };
    await runSchedules(run, basis, schedules.map(planOf));
  },

  judge: judgeRace,
};

function nextOnItsTables({ request, replayer, journey }: Subject): WriteRequest | undefined {
  const ofJob = replayer.pace.workload.late.flat();
  return journey.find(
    ({ exchange, promptTables, step }) =>
      exchange.event.at > request.exchange.event.at &&
      step.options.by !== "world" &&
      step.options.trials !== false &&
      promptTables.some((table) => ofJob.includes(table) && !request.promptTables.includes(table)),
  );
}
