/** Asks the app's pages what they offer: by reading the journey's pages again, or by pressing their buttons in a browser. */

import type { BrowserSession } from "../../journey/browser/browser-session.ts";
import { findPressable, type Press, press } from "../../journey/browser/presses.ts";
import type { RecordedStep } from "../../journey/journey-run.ts";
import type { Rig } from "../../journey/rig/rig.ts";
import { now } from "../../model/clock.ts";
import { isOnRoute, isWriteRequest } from "../../model/route.ts";
import type { Exchange, RawRequest } from "../../record/http/exchange.ts";
import { type Field, fieldsOf } from "../../record/requests/fields.ts";
import { unconditional } from "../../record/requests/headers.ts";
import { uniqueBy } from "../../support/group.ts";
import { poll } from "../../support/process/poll.ts";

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
  exchange: Exchange;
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

/**
 * Whether a fresh load of the page sends the request when the same labels are pressed. A list has the label on each row,
 * so each is tried, from the state that `reset` gives. Nothing comes back when there are too many to try.
 */
export async function pageSends(
  rig: Rig,
  browserSession: BrowserSession,
  { exchange, route, ids, presses }: Way,
  reset: () => Promise<void>,
): Promise<boolean | undefined> {
  const [first, ...rest] = presses;
  if (!first) return undefined;
  const { page, proxy } = browserSession;
  const seen: Exchange[] = [];
  const hooks = proxy.hooks;
  proxy.hooks = { beforeRequest: (sent) => void (isOnRoute(route, sent.event.route) && seen.push(sent)) };
  try {
    for (let place = 0; place < MAX_ALIKE_CONTROLS; place++) {
      await page.goto("about:blank");
      await reset();
      const startedAt = now();
      await page.goto(first.url);
      await rig.quiet.settle(QUIET_MS);
      const patienceMs = Math.max(MIN_PATIENCE_MS, 3 * (now() - startedAt));
      // The newest row is at one end of its list.
      const alike = await findPressable(page, first.label, patienceMs);
      let control = place < alike.length ? alike.at(place % 2 === 0 ? -1 - place / 2 : (place - 1) / 2) : undefined;
      seen.length = 0;
      for (const next of [...rest, undefined]) {
        if (control) await press(control, exchange.controls ?? [], patienceMs);
        // A dialog is drawn after the rest of its page.
        control = control && next && (await findPressable(page, next.label, patienceMs)).at(-1);
      }
      if (alike.length > 0) await poll(() => seen.length > 0, { timeoutMs: SEND_MS, everyMs: 5, signal: rig.signal });
      await rig.quiet.settle(QUIET_MS);
      if (seen.some(({ request }) => carriesAll(request, ids))) return true;
      if (place + 1 >= alike.length) return false;
    }
    return undefined;
  } catch {
    rig.signal.throwIfAborted();
    // The page did not load, which says nothing of what it offers.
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
