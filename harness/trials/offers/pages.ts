/** Asks the app's pages what they offer: by reading the journey's pages again, or by pressing their buttons in a browser. */

import type { BrowserSession } from "../../journey/browser/browser-session.ts";
import { findPressable, type Press, press } from "../../journey/browser/presses.ts";
import type { RecordedStep } from "../../journey/journey-run.ts";
import type { Rig } from "../../journey/rig/rig.ts";
import { now } from "../../model/clock.ts";
import { isOnRoute, isWriteRequest } from "../../model/route.ts";
import type { Exchange, FormControl, RawRequest } from "../../record/http/exchange.ts";
import { type Field, fieldsOf } from "../../record/requests/fields.ts";
import { unconditional } from "../../record/requests/headers.ts";
import { uniqueBy } from "../../support/group.ts";
import { poll } from "../../support/process/poll.ts";
import type { Replayer } from "../replayer.ts";
import { ownRowsAt, pointersIn } from "./own-rows.ts";

const MAX_READS = 20;
const MAX_PRESSES = 3;
const MAX_ALIKE_CONTROLS = 8;
const MIN_PATIENCE_MS = 1_000;
const QUIET_MS = 50;
/** A page may wait this long after a click before it sends anything. */
const SEND_MS = 300;
const NOT_MODIFIED = 304;

/** The distinct reads that worked, those nearest to `at` first. One that redirects may be a sign-out. */
export function readsAmong(exchanges: readonly Exchange[], at: number): Exchange[] {
  const reads = exchanges
    .filter(({ event }) => !isWriteRequest(event) && event.status !== null && !event.error)
    .filter(({ event: { status } }) => (status as number) < 300 || status === NOT_MODIFIED)
    .toSorted((left, right) => Math.abs(left.event.at - at) - Math.abs(right.event.at - at))
    .map((read) => ({ ...read, request: unconditional(read.request) }));
  return uniqueBy(reads, ({ request }) => `${request.url} ${request.body}`).slice(0, MAX_READS);
}

/** The way to one request through a page. */
export interface Way {
  /** Those that were touched are filled in. */
  filled: readonly FormControl[];
  route: string;
  /** The fields that tell this request from the same one for another row. */
  ids: readonly Field[];
  presses: Press[];
}

/** The presses on one page that led to the exchange. None when no button sent it. */
export function pressesBefore({ presses = [], sends }: RecordedStep, { event }: Exchange): Press[] {
  const earlier = presses.filter(({ at }) => at <= event.at);
  const last = earlier.at(-1);
  const spentAt = sends.findLast(
    (send) => isWriteRequest(send.exchange.event) && send.exchange.event.at < (last?.at ?? 0),
  );
  return earlier
    .filter(({ url, at }) => url === last?.url && at > (spentAt?.exchange.event.at ?? 0))
    .slice(-MAX_PRESSES);
}

export function actorsWay({ options: { journeyRun, request } }: Replayer): Way {
  const { exchange, route, step } = request;
  return {
    filled: exchange.controls ?? [],
    route,
    ids: pointersIn(journeyRun, request, ownRowsAt(journeyRun, request)),
    presses: pressesBefore(step, exchange),
  };
}

/** What came of one go through a page. */
export interface Passage {
  /** The way's request, if the page sent it. */
  sent?: Exchange;
  /** All that the page asked for. */
  exchanges: Exchange[];
  /** How many controls have the first label. */
  alike: number;
}

/** Whether a fresh load of the page sends the request when the same labels are pressed. Nothing when that cannot be told. */
export async function pageSends(
  rig: Rig,
  browserSession: BrowserSession,
  way: Way,
  reset: () => Promise<void>,
): Promise<boolean | undefined> {
  const found = await findWay(rig, browserSession, way, reset);
  return found && true;
}

/**
 * A list has the first label on each row, so each is tried, from the state that `reset` gives. False when none sends the
 * request, and nothing when there are too many to try.
 */
export async function findWay(
  rig: Rig,
  browserSession: BrowserSession,
  way: Way,
  reset: () => Promise<void>,
): Promise<{ place: number; sent: Exchange } | false | undefined> {
  for (let place = 0; way.presses.length > 0 && place < MAX_ALIKE_CONTROLS; place++) {
    await reset();
    const passage = await goThrough(rig, browserSession, way, place);
    if (!passage) return undefined;
    if (passage.sent) return { place, sent: passage.sent };
    if (place + 1 >= passage.alike) return false;
  }
  return undefined;
}

/** Loads the page, fills its form and presses the labels. Nothing when it did not load, which says nothing of what it offers. */
export async function goThrough(
  rig: Rig,
  { page, proxy }: BrowserSession,
  { filled, route, ids, presses: [first, ...rest] }: Way,
  place: number,
): Promise<Passage | undefined> {
  if (!first) return undefined;
  const exchanges: Exchange[] = [];
  const hooks = proxy.hooks;
  proxy.hooks = { beforeRequest: (sent) => void exchanges.push(sent) };
  try {
    await page.goto("about:blank");
    const startedAt = now();
    await page.goto(first.url);
    await rig.quiet.settle(QUIET_MS);
    const patienceMs = Math.max(MIN_PATIENCE_MS, 3 * (now() - startedAt));
    // The newest row is at one end of its list.
    const alike = await findPressable(page, first.label, patienceMs);
    let control = place < alike.length ? alike.at(place % 2 === 0 ? -1 - place / 2 : (place - 1) / 2) : undefined;
    const loads = exchanges.length;
    for (const next of [...rest, undefined]) {
      if (control) await press(control, filled, patienceMs);
      // A dialog is drawn after the rest of its page.
      control = control && next && (await findPressable(page, next.label, patienceMs)).at(-1);
    }
    const onRoute = (): Exchange[] => exchanges.slice(loads).filter(({ event }) => isOnRoute(route, event.route));
    if (alike.length > 0)
      await poll(() => onRoute().length > 0, { timeoutMs: SEND_MS, everyMs: 5, signal: rig.signal });
    await rig.quiet.settle(QUIET_MS);
    return { sent: onRoute().find(({ request }) => carriesAll(request, ids)), exchanges, alike: alike.length };
  } catch {
    rig.signal.throwIfAborted();
    return undefined;
  } finally {
    await page.goto("about:blank").catch(() => null);
    proxy.hooks = hooks;
  }
}

function carriesAll(request: RawRequest, ids: readonly Field[]): boolean {
  const fields = fieldsOf(request);
  return ids.every(({ id, value }) => fields.some((field) => field.id === id && field.value === value));
}
