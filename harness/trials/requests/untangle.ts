/** Where timing cannot say whose write is whose, an experiment does: empty the queue, and send the request alone. */

import { promptOf, workOf } from "../../record/attribution/work.ts";
import { wasRefused } from "../../record/http/exchange.ts";
import { inTurn, Replayer, type ReplayerOptions } from "../replayer.ts";
import { soundsLike } from "../told.ts";
import { quietMsAfter } from "./pace.ts";
import { ROWS_PER_TRIAL, tablesOfOwnJobs, type WriteRequest } from "./write-request.ts";

export interface Untangled {
  /** With no job waiting before it, and only its own writes. Absent when the app takes it and writes nothing. */
  request?: WriteRequest;
  /** Tables that were written late in its step, and that neither it nor a waiting job wrote now. */
  missing: string[];
}

/** A request that the app refuses is left as it is, for the control to tell of. */
export async function untangle(options: ReplayerOptions): Promise<Untangled> {
  const asItIs = { request: options.request, missing: [] };
  const { journeyRun, request } = options;
  if (!request.isEntangled) return asItIs;
  const { rig } = journeyRun;
  await journeyRun.resumeAt(request.step);
  // Most of the experiment is waiting, so a request that is turned away is not waited for.
  const glance = await new Replayer(options).attempt(async (player) => [await player.send(await player.ready())]);
  const wroteItsOwn = glance.commits.some((tables) => tables.some((table) => request.tables.includes(table)));
  if (!wroteItsOwn && !glance.answers.every((answer) => soundsLike(request.exchange, answer))) return asItIs;
  if (request.tailMs > 0) await rig.quiet.settle(quietMsAfter([request]));

  await rig.state.rewind(request.before);
  const from = await rig.sandbox.journal.position();
  await rig.quiet.drain();
  const ofWaitingJobs = (await rig.sandbox.journal.commits(from)).flatMap(({ tables }) => tables);
  const before = await rig.state.save();

  const replayer = new Replayer({ ...options, from: before, isPatient: true });
  const { answers, events } = await replayer.attempt(inTurn(request.exchange.request));
  const [answer] = answers;
  if (!answer || wasRefused(answer)) return asItIs;
  const commits = (await replayer.transactions()).filter(
    ({ tables }) => !tables.every((table) => rig.scratch.isNoisy(table)),
  );
  const prompt = promptOf(answer.event, commits, events);
  const work = workOf(answer.event, commits, events, rig.scratch);
  if (work.tables.length === 0) return hasCompany(request) ? { missing: [] } : asItIs;
  // It may need the job that was waiting.
  const didItsPart = request.promptTables.every((table) => prompt.some(({ tables }) => tables.includes(table)));
  if (!didItsPart && !hasCompany(request)) return asItIs;

  const transactions = prompt.map(({ transaction }) => transaction);
  const explained = [...work.workload.late.flat(), ...ofWaitingJobs];
  const alone = {
    ...request,
    ...work,
    before,
    prompt: await rig.state.changes({ from: before.checkpoint.journal, transactions, rowLimit: ROWS_PER_TRIAL }),
    stations: rig.registry.touchedBy(work.tables, [answer.event]),
    isEntangled: false,
  };
  const missing = tablesOfOwnJobs(request).filter((table) => !explained.includes(table) && !rig.scratch.isNoisy(table));
  return { request: alone, missing };
}

/** Its step sent another request that may have written. */
function hasCompany({ step, exchange }: WriteRequest): boolean {
  return step.sends.some((send) => send.exchange !== exchange && send.before !== undefined);
}
