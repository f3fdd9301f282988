/** The request's COMMIT is held, so that a job which was handed over before it runs first. */
import { RACE } from "../defects.ts";
import { judgeRace, type RaceCase } from "../judges/race.ts";
import { schedulerOf } from "../schedule/choose-scheduler.ts";
import { jobBeforeCommit, untilJobIsQuiet } from "../schedule/job-schedules.ts";
import { type Plan, runSchedules } from "../schedule/run-schedules.ts";
import { jobSolo, requestSolo } from "../schedule/solo.ts";
import type { Trial } from "../trial.ts";

const MAX_COMMITS = 3;

export const earlyJob: Trial<RaceCase> = {
  kind: "early-job",
  name: "early job",
  round: "pairs",
  defect: {
    ...RACE,
    claim: "A job sees what the request that set it off has written.",
    control: "The job did its work whenever the request committed first.",
  },
  property: "a job waits for its request's commit",

  applies: ({ replayer }) => replayer.pace.workload.late.length > 0 && replayer.rig.observers.sql !== undefined,

  async play({ request, replayer, once }, run) {
    const { rig } = replayer;
    const { sql } = rig.observers;
    const raw = request.exchange.request;
    const schedules = jobBeforeCommit(requestSolo(once, replayer), jobSolo(once, replayer)).slice(-MAX_COMMITS);
    const plans = schedules.map(
      (schedule): Plan => ({
        schedule,
        held: "the request",
        async play(player) {
          const ready = await player.ready(raw);
          const job = sql ? untilJobIsQuiet(sql, schedule, rig.signal) : async (): Promise<void> => {};
          const overlap = await schedulerOf(rig).run(schedule, () => player.send(ready), job);
          await player.awaitJobs();
          return { overlap, answers: [overlap.answers[0]] };
        },
      }),
    );
    await runSchedules(run, { what: `Let the job of ${request.route} go first`, replayer, orders: [[raw]] }, plans);
  },

  judge(evidence, played) {
    const judgement = judgeRace(evidence, played);
    // A job that does not start while the commit is held has been handed over in the right place.
    return judgement.reason === "no-overlap" ? { verdict: "held", reason: "job-waited" } : judgement;
  },
};
