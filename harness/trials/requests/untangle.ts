/** Where timing cannot say whose write is whose, an experiment does: empty the queue, and send the request alone. */
import { promptOf, workOf } from "../../record/attribution/work.ts";
import { wasRefused } from "../../record/http/exchange.ts";
import { inTurn, Replayer, type ReplayerOptions } from "../replayer.ts";
import { ROWS_PER_TRIAL, type WriteRequest } from "./write-request.ts";

/**
 * The request with no job waiting before it, and only its own writes. Nothing comes back when the app takes it and
 * writes nothing, since the writes were then another's. One that the app refuses is left as it is, for the control.
 */
export async function untangle(options: ReplayerOptions): Promise<WriteRequest | undefined> {
  const { walk, request } = options;
  if (!request.isEntangled) return request;
  const { rig } = walk;
  await walk.resumeAt(request.step);
  const before = await rig.afterJobs(request.before);

  const replayer = new Replayer({ ...options, from: before, isPatient: true });
  const { answers, events } = await replayer.attempt(inTurn(request.exchange.request));
  const [answer] = answers;
  if (!answer || wasRefused(answer)) return request;
  const commits = (await replayer.transactions()).filter(
    ({ tables }) => !tables.every((table) => rig.noisyTables.has(table)),
  );
  const prompt = promptOf(answer.event, commits, events);
  const work = workOf(answer.event, commits, events, rig.scratch);
  if (work.tables.length === 0) return hasCompany(request) ? undefined : request;
  // It may need the job that was waiting.
  const didItsPart = request.promptTables.every((table) => work.promptTables.includes(table));
  if (!didItsPart && !hasCompany(request)) return request;

  const transactions = prompt.map(({ transaction }) => transaction);
  return {
    ...request,
    ...work,
    before,
    prompt: await rig.changes({ from: before.checkpoint.journal, transactions, rowLimit: ROWS_PER_TRIAL }),
    stations: rig.registry.touchedBy(work.tables, [answer.event]),
    isEntangled: false,
  };
}

/** Its step sent another request that may have written. */
function hasCompany({ step, exchange }: WriteRequest): boolean {
  return step.sends.some((send) => send.exchange !== exchange && send.before !== undefined);
}
