/**
 * Two different actors go for one thing. From the moment before the actor's tap, a rival plays the same journey up to
 * the same request, and the two requests are raced.
 */

import type { Moment } from "../journey/rig/rig.ts";
import { revisit } from "../journey/take-walk.ts";
import { Walk, type WalkedStep } from "../journey/walk.ts";
import { isOnRoute } from "../model/route.ts";
import type { RawRequest } from "../record/http/exchange.ts";
import type { Bench } from "./bench.ts";
import type { Controlled } from "./control.ts";
import { race } from "./race.ts";
import type { Report } from "./report.ts";
import { scarcitiesOf } from "./scarcity.ts";
import { type Pair, playSerials } from "./serials.ts";
import type { Tap } from "./tap.ts";

/** The rival's steps have all worked once, so one that does not is soon given up. */
const MIN_RIVAL_TIMEOUT_MS = 5_000;
const MAX_RIVAL_FAILURES = 1;

type Send = WalkedStep["sends"][number];

export interface Rival {
  request: RawRequest;
  /** Both actors are about to send. */
  before: Moment;
}

export async function raceRivals(controlled: Controlled): Promise<Report[]> {
  const what = `Two actors sent ${controlled.bench.tap.route} at once`;
  const rival = await bringRival(controlled.bench);
  if (!rival)
    return [
      { kind: "rivals", what, verdict: "unverified", outcome: "A second actor could not get as far as this request." },
    ];
  return raceRival(controlled, rival, what);
}

export async function raceRival({ bench: alone }: Controlled, rival: Rival, what: string): Promise<Report[]> {
  const bench = alone.variant({ from: rival.before });
  const requests: Pair = [bench.tap.exchange.request, rival.request];
  await bench.walk.resumeAt(bench.tap.step);
  const serials = await playSerials(bench, requests);
  const [both] = serials.inTurn;
  await bench.learnFrom(both.order, both.attempt);
  if (bench.lens.areAlike([], serials.alone[1].attempt.effect)) {
    return [{ kind: "rivals", what, verdict: "unverified", outcome: "The second actor's request wrote nothing." }];
  }
  return race({ bench, kind: "rivals", what, requests, serials }, () => scarcitiesOf(bench, serials));
}

async function bringRival({ rig, walk, tap, restarts }: Bench): Promise<Rival | undefined> {
  await rig.rewind(tap.before, { restart: restarts });
  const timeoutMs = Math.max(MIN_RIVAL_TIMEOUT_MS, ...walk.steps.map((step) => 3 * (step.endedAt - step.startedAt)));
  const rivalWalk = await Walk.begin(rig, { ...walk.casting, troupe: "rival" }, tap.before, timeoutMs);
  const mayHaveQueued = walk.steps.some(({ lateWrites }) => lateWrites.length > 0);
  return revisit(
    rivalWalk,
    { until: tap.step.title, skipsGlobal: true, bearsFailures: MAX_RIVAL_FAILURES },
    async ({ steps }) => {
      const send = counterpartOf(tap, steps.at(-1)?.sends ?? []);
      if (tap.tailMs > 0) await rig.drain();
      if (!send?.before) return undefined;
      const before = mayHaveQueued ? await rig.afterJobs(send.before) : send.before;
      return { request: send.exchange.request, before };
    },
  );
}

/** The rival's request in the same place among those on the tap's route. */
function counterpartOf({ step, exchange, route }: Tap, sends: Send[]): Send | undefined {
  const onRoute = (some: Send[]): Send[] => some.filter((send) => isOnRoute(route, send.exchange.event.route));
  const theirs = onRoute(sends);
  return theirs[onRoute(step.sends).findIndex((send) => send.exchange === exchange)] ?? theirs[0];
}
