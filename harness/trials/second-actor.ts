/** From the state before the actor's request, a second actor plays the same journey up to the same request. */
import type { Moment } from "../journey/rig/rig.ts";
import { revisit } from "../journey/take-walk.ts";
import { Walk, type WalkedStep } from "../journey/walk.ts";
import { isOnRoute } from "../model/route.ts";
import type { RawRequest } from "../record/http/exchange.ts";
import type { Replayer } from "./replayer.ts";
import type { WriteRequest } from "./requests/write-request.ts";

/** Their steps have all worked once, so one that does not is soon given up. */
const MIN_TIMEOUT_MS = 5_000;
/** They may well be refused what the first actor took the last of. */
const MAX_FAILURES = 1;

type Send = WalkedStep["sends"][number];

export interface SecondActor {
  request: RawRequest;
  /** Both actors are about to send. */
  before: Moment;
}

/** Gives the reason instead when they could not get there. */
export async function bringSecondActor({ rig, request, options, hasJobs }: Replayer): Promise<SecondActor | string> {
  const { walk, restarts } = options;
  await rig.rewind(request.before, { restart: restarts });
  const timeoutMs = Math.max(MIN_TIMEOUT_MS, ...walk.steps.map((step) => 3 * (step.endedAt - step.startedAt)));
  const theirs = await Walk.begin(
    rig,
    { ...walk.casting, troupe: `${walk.casting.troupe}, rival` },
    request.before,
    timeoutMs,
  );
  const mayHaveQueued = walk.steps.some(({ lateWrites }) => lateWrites.length > 0);
  const playing = { until: request.step.title, skipsGlobal: true, bearsFailures: MAX_FAILURES };
  const arrived = await revisit(theirs, playing, async ({ steps }) => {
    const send = counterpartOf(request, steps.at(-1)?.sends ?? []);
    if (hasJobs) await rig.drain();
    if (!send?.before) return undefined;
    return { request: send.exchange.request, before: mayHaveQueued ? await rig.afterJobs(send.before) : send.before };
  });
  const failed = theirs.steps.find(({ failure }) => failure);
  const why = failed ? `They failed at "${failed.title}": ${failed.failure?.message}` : "Their step did not send it.";
  return arrived ?? why;
}

/** Their request in the same place among those on its route. */
function counterpartOf({ step, exchange, route }: WriteRequest, sends: Send[]): Send | undefined {
  const onRoute = (some: Send[]): Send[] => some.filter((send) => isOnRoute(route, send.exchange.event.route));
  const theirs = onRoute(sends);
  return theirs[onRoute(step.sends).findIndex((send) => send.exchange === exchange)] ?? theirs[0];
}
