/** A job in a Redis queue is done, and then handed out again, as it is when its worker stalls before it can say so. */
import type { QueuedJob } from "../../stores/redis/queues/jobs.ts";
import { type JobCase, judgeJobTwice } from "../judges/job-twice.ts";
import type { Replayer } from "../replayer.ts";
import type { CaseRunner, Subject, Trial } from "../trial.ts";

const MAX_JOBS = 4;

export const jobTwice: Trial<JobCase> = {
  kind: "job-twice",
  name: "repeated job",
  round: "faults",
  defect: {
    kind: "duplicate",
    claim: "A job that is delivered twice does its work once.",
    control: "The rewound step did what it did in the journey, and all was well until its job was delivered again.",
  },

  applies: ({ once }) => once.events.some(({ kind }) => kind === "job"),

  async play(subject, run) {
    const { replayer, request } = subject;
    await replayer.attempt(async (player) => [await player.sendAndWait(await player.ready())]);
    const jobs = await jobsOf(replayer);
    const sorts = [...new Map(jobs.map((job) => [nameOf(job), job])).values()];
    for (const job of sorts.slice(0, MAX_JOBS)) {
      if (job.comesTwice === "yes" || job.comesTwice === "if set") await deliverTwice(job, subject, run);
    }
    if (sorts.length <= MAX_JOBS) return;
    run.gap({ what: `Repeating the other jobs of "${request.step.title}"`, why: `Only ${MAX_JOBS} are repeated.` });
  },

  judge: judgeJobTwice,
};

async function deliverTwice(
  sample: QueuedJob,
  { replayer, request }: Subject,
  run: CaseRunner<JobCase>,
): Promise<void> {
  let wasDelivered = false;
  await run({
    what: `Delivered ${nameOf(sample)} a second time`,
    replayer,
    orders: [[request.exchange.request]],
    // A unique index that stops the second run is a sound way to do the work once.
    injectsFault: true,
    wasDelivered: () => wasDelivered,
    question: sample.comesTwice === "if set" ? `Does ${sample.library} run ${nameOf(sample)} at most once?` : undefined,
    async play(player) {
      const { quiet, sandbox } = player.rig;
      const answer = await player.sendAndWait(await player.ready());
      const untilDone = (): Promise<unknown> => (sample.isWatched ? player.settle() : quiet.drain());
      await untilDone();
      const job = (await jobsOf(player)).find((one) => nameOf(one) === nameOf(sample));
      wasDelivered = (await job?.deliverAgain()) ?? false;
      await untilDone();
      wasDelivered &&= sandbox.redis?.jobs.isWaitingIn(sample.queue) === false;
      return [answer];
    },
  });
}

async function jobsOf({ rig }: Replayer): Promise<QueuedJob[]> {
  return (await rig.sandbox.redis?.jobs.queued()) ?? [];
}

function nameOf({ name, queue }: QueuedJob): string {
  return name === "" ? `a job in the queue ${queue}` : `the job "${name}" in the queue ${queue}`;
}
