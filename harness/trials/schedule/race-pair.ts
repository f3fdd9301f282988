/** Races two requests: from the state as it is, and then with room for only one of the two. */

import type { TrialRecipe } from "../../findings/repro/recipe.ts";
import type { Schedule } from "../../model/schedule.ts";
import { jobsAreDone } from "../../record/attribution/jobs.ts";
import type { RawRequest } from "../../record/http/exchange.ts";
import { fieldsOf } from "../../record/requests/fields.ts";
import { ordersOf, type RaceCase } from "../judges/race.ts";
import { tightLimitsOf } from "../limits.ts";
import type { Replayer } from "../replayer.ts";
import type { CaseRunner, Subject } from "../trial.ts";
import { schedulerOf } from "./choose-scheduler.ts";
import { lockSchedules } from "./lock-scheduler.ts";
import { mostTelling, type Plan, runSchedules } from "./run-schedules.ts";
import { requestSolo } from "./solo.ts";

/** For each side that is held. */
const SCHEDULES = { usual: 4, thorough: 16 };

export interface Pair {
  what: string;
  replayer: Replayer;
  requests: readonly [RawRequest, RawRequest];
  /** What each side is called, when they run different code. Each is then held in turn. */
  names?: readonly [string, string];
  withStep?: string;
  recipe?: Partial<TrialRecipe>;
  /** The tables whose limits are lowered. Default: all that both requests reach. */
  mayRunOut?(table: string): boolean;
}

export async function racePair(subject: Subject, run: CaseRunner<RaceCase>, pair: Pair): Promise<void> {
  // A repro of a race for the last place goes on to that place, whatever else it meets.
  if ((await raceAtEachHold(subject, run, pair)) && !subject.recipe?.lastOf) return;
  for (const { name, prepare } of await tightLimitsOf(pair.replayer, pair.requests, pair.mayRunOut)) {
    const what = `${pair.what}, for the last of ${name}`;
    const tight = {
      ...pair,
      what,
      replayer: pair.replayer.variant({ prepare }),
      recipe: { ...pair.recipe, lastOf: name },
    };
    if ((await raceAtEachHold(subject, run, tight)) && !subject.recipe) return;
  }
}

async function raceAtEachHold(subject: Subject, run: CaseRunner<RaceCase>, pair: Pair): Promise<boolean> {
  const { what, replayer, requests, names, withStep, recipe } = pair;
  const scheduler = schedulerOf(replayer.rig);
  const orders = ordersOf(...requests);
  const solos = [await replayer.serial([requests[0]]), await replayer.serial([requests[1]])] as const;

  const plansHolding = (side: 0 | 1): Plan[] => {
    const other = side === 0 ? 1 : 0;
    const [held, passing] = [requestSolo(solos[side], replayer), requestSolo(solos[other], replayer)];
    const gaps = scheduler.holdPoints(held, passing);
    // A lone statement may still act on what the app read from its memory, so both are then held at their write.
    const all = gaps.length > 0 || (names && side === 1) ? gaps : lockSchedules(held, passing).slice(0, 1);
    const schedules = mostTelling(all, subject.isThorough ? SCHEDULES.thorough : SCHEDULES.usual);
    return storedFirst(schedules, all, subject.recipe?.schedule).map((schedule) => ({
      schedule,
      held: names?.[side],
      async play(player) {
        const [first, second] = [await player.ready(requests[side]), await player.ready(requests[other])];
        const overlap = await scheduler.run(
          schedule,
          () => player.send(first),
          () => player.send(second),
        );
        await awaitJobsOfBoth(player, orders);
        return { overlap, answers: side === 0 ? overlap.answers : overlap.answers.toReversed() };
      },
    }));
  };
  const signsIn = fieldsOf(requests[0]).some(({ value }) => value === replayer.options.journeyRun.actor.password);
  const basis = { what, replayer, orders, withStep, recipe, signsIn };
  const sides = (names ? ([0, 1] as const) : ([0] as const)).map(plansHolding);
  let isFound = false;
  for (const plans of sides) isFound = (await runSchedules(run, basis, plans)) || isFound;
  return isFound;
}

/** A repro's own schedule comes first, as long as the request still sends the statement that it holds. */
function storedFirst(chosen: Schedule[], all: Schedule[], stored: Schedule | undefined): Schedule[] {
  const placeOf = (schedule: Schedule): string =>
    JSON.stringify(schedule.by === "lock" ? schedule.table : [schedule.hold, schedule.onlyIfQueued]);
  return [...new Set([...all.filter((schedule) => stored && placeOf(schedule) === placeOf(stored)), ...chosen])];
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
