/**
 * Two attempts may differ only in how far the queue had got, with the request's own jobs or with those that were waiting
 * at the start. Ruling that out takes a full wait for late writes after every request, so it is done only where a job
 * could have made the difference.
 */
import type { JourneyRun } from "../journey/journey-run.ts";
import { lateCommitsOf, wasInFlight } from "../record/attribution/causes.ts";
import { tablesWrittenBy } from "../record/sql/statement-facts.ts";
import type { Attempt, Replayer } from "./replayer.ts";

/** The tables that anything but a request wrote in the journey, or in the attempt that the rig still stands in. */
export async function tablesOfJobs(replayer: Replayer, { answers, events }: Attempt): Promise<string[]> {
  const { pace, options } = replayer;
  const afterAnswers = (await replayer.transactions()).filter(
    ({ at }) => !answers.some(({ event }) => wasInFlight(event, at)),
  );
  return [
    ...[...options.journeyRun.steps.flatMap(lateCommitsOf), ...afterAnswers].flatMap(({ tables }) => tables),
    ...events.flatMap((event) =>
      event.kind === "sql" && event.process !== "app" && event.rows ? tablesWrittenBy(event.text) : [],
    ),
    ...pace.workload.late.flat(),
    ...pace.strays,
  ];
}

/**
 * A replayer that starts once the waiting jobs are done, and drains the queue after every request. There is none when
 * a table that no job writes came out wrong, unless a job was waiting, which a request may read the work of.
 */
export async function patientVariant(
  replayer: Replayer,
  tables: { wrong: string[]; ofJobs: string[] },
): Promise<Replayer | undefined> {
  const { rig, options, pace } = replayer;
  const areAllOfJobs = tables.ofJobs.length > 0 && tables.wrong.every((table) => tables.ofJobs.includes(table));
  if (!areAllOfJobs && pace.strays.length === 0 && !leavesJobsWaiting(options.journeyRun)) return undefined;
  await replayer.rewind();
  await rig.quiet.drain();
  return replayer.variant({ from: await rig.state.save(), prepare: undefined, isPatient: true });
}

/** Some job of the journey ran only after a later step had begun. */
function leavesJobsWaiting({ steps }: JourneyRun): boolean {
  return steps.some(({ commits }, index) => commits.some(({ at }) => at > (steps[index + 1]?.startedAt ?? Infinity)));
}
