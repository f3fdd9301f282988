/**
 * A journey does not wait for a queue that gives no sign of life, so one step's job may run during the next. Where that
 * may have happened, time cannot say whose job is whose, and an experiment does: empty the queue, send the tap alone.
 */
import type { Walk } from "../journey/walk.ts";
import { isPrompt, workOf } from "../record/attribution/work.ts";
import { Bench } from "./bench.ts";
import type { Tap } from "./tap.ts";

/** Gives the tap a start with no job waiting, and only its own jobs. One that needs the waiting job is left as it is. */
export async function untangle(walk: Walk, tap: Tap): Promise<void> {
  if (!isEntangled(walk, tap)) return;
  const { rig } = walk;
  await walk.resumeAt(tap.step);
  const before = await rig.afterJobs(tap.before);

  const bench = new Bench({ walk, tap, restarts: false, from: before, isPatient: true });
  const { answers, events } = await bench.attempt(bench.inTurn(tap.exchange.request));
  const request = answers[0]?.event;
  const commits = (await bench.transactions()).filter(
    ({ tables }) => !tables.every((table) => rig.noisyTables.has(table)),
  );
  if (!request || commits.length === 0) return;
  const prompt = commits.filter((commit) => isPrompt(commit, request, events));
  const work = workOf(request, commits, prompt, events);
  if (tap.promptTables.every((table) => work.promptTables.includes(table)))
    Object.assign(tap, work, { before, promptTables: tap.promptTables });
}

function isEntangled({ steps }: Walk, { step, exchange, tables }: Tap): boolean {
  const index = steps.indexOf(step);
  const doubtfulTables = (some: typeof steps): string[] =>
    some.flatMap(({ lateWrites }) => lateWrites.flatMap((late) => (late.certain ? [] : late.tables)));
  const startsWithAJob = steps.slice(0, index).some(({ commits }) => commits.some(({ at }) => at > exchange.event.at));
  const mayHaveAnothersJob = doubtfulTables([step]).length > 0;
  const mayLackItsJob = doubtfulTables(steps.slice(index + 1)).some((table) => tables.includes(table));
  return startsWithAJob || mayHaveAnothersJob || mayLackItsJob;
}
