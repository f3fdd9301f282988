/** Races two requests: from the state as it is, and then with room for only one of the two. */
import { jobsAreDone } from "../../record/attribution/jobs.ts";
import type { Exchange, RawRequest } from "../../record/http/exchange.ts";
import { fieldsOf } from "../../record/requests/fields.ts";
import { forceOverlap, type Overlap } from "../../stores/postgres/faults/overlap.ts";
import { interleave } from "../effects/interleave.ts";
import { ordersOf, type RaceCase } from "../judges/race.ts";
import { tightLimitsOf } from "../limits.ts";
import type { Replayer } from "../replayer.ts";
import type { CaseRunner } from "../trial.ts";

/** A race is run once for each table that the request writes, since the gap may lie before any of them. */
const MAX_LOCKED_TABLES = 5;
const MIN_PATIENCE_MS = 300;

export interface Pair {
  what: string;
  replayer: Replayer;
  requests: readonly [RawRequest, RawRequest];
  /** The tables whose limits are lowered. Default: all that both requests reach. */
  mayRunOut?(table: string): boolean;
}

export async function racePair(run: CaseRunner<RaceCase>, pair: Pair): Promise<void> {
  if (await raceAtEachTable(run, pair)) return;
  for (const { name, prepare } of await tightLimitsOf(pair.replayer, pair.requests, pair.mayRunOut)) {
    const tight = {
      ...pair,
      what: `${pair.what}, for the last of ${name}`,
      replayer: pair.replayer.variant({ prepare }),
    };
    if (await raceAtEachTable(run, tight, name)) return;
  }
}

/** Gives whether something was found. */
async function raceAtEachTable(run: CaseRunner<RaceCase>, pair: Pair, lastOf?: string): Promise<boolean> {
  const { replayer, requests } = pair;
  const { request, rig, options } = replayer;
  const shapes = rig.shapes();
  const names = request.promptTables.length > 0 ? request.promptTables : request.tables;
  const orders = ordersOf(...requests);
  const signsIn = fieldsOf(requests[0]).some(({ value }) => value === options.walk.actor.password);
  let isFound = false;
  for (const table of names.flatMap((name) => shapes.get(name) ?? []).slice(0, MAX_LOCKED_TABLES)) {
    const overlaps = new Map<Exchange[], Overlap<Exchange>>();
    const { verdict } = await run({
      what: `${pair.what}, held at the write to ${table.name}`,
      replayer,
      orders,
      signsIn,
      recipe: { lastOf },
      async play(player) {
        const ready = [await player.ready(requests[0]), await player.ready(requests[1])];
        const patienceMs = Math.max(MIN_PATIENCE_MS, (request.exchange.event.durationMs + player.pace.tailMs) * 3);
        const sends = ready.map((one) => () => player.send(one));
        const overlap = await forceOverlap(sends, { pool: rig.sandbox.pool, table, patienceMs, signal: rig.signal });
        overlaps.set(overlap.answers, overlap);
        await awaitJobsOfBoth(player, orders);
        return overlap.answers;
      },
      overlapped: ({ answers }) => Boolean(overlaps.get(answers)?.waiters),
      details({ answers, events }) {
        const [overlap, second] = [overlaps.get(answers), answers[1]?.event];
        return overlap && second ? { interleaving: interleave(events, second, overlap.releasedAt) } : {};
      },
    });
    isFound ||= verdict === "broken";
    if (isFound && replayer.hasJobs) break;
  }
  return isFound;
}

/** A queue may fold the two requests' jobs into one, and then fewer come than are due. */
function awaitJobsOfBoth(player: Replayer, orders: RawRequest[][]): Promise<void> {
  return player.awaitJobs(async () => {
    const { effect, commits } = await player.look();
    if (jobsAreDone(player.pace.workload, commits)) return false;
    for (const order of orders.filter(({ length }) => length > 1))
      if (player.comparer.areAlike((await player.serial(order)).effect, effect)) return true;
    return false;
  });
}
