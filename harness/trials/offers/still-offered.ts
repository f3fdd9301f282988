/**
 * Whether the actor is still offered a request in some later state. It is gone only if the same look, taken just before
 * the request, finds it. So a control that a fresh load never shows, such as a wizard's, is never said to have left.
 */

import { exchangesOf } from "../../journey/journey-run.ts";
import { isServerError } from "../../model/route.ts";
import type { Exchange } from "../../record/http/exchange.ts";
import { withHeaders } from "../../record/requests/headers.ts";
import { hasControlFor, showsId } from "../../record/requests/offers.ts";
import type { Replayer } from "../replayer.ts";
import { fieldsIn } from "./own-rows.ts";
import { pageSends, pressesBefore, readsAmong } from "./pages.ts";

export type Offer = "offered" | "gone" | "unknown";

/** No answer, a session that has ended and a rate limit do not show what the page offers. */
const SAYS_NOTHING = [null, 401, 429];

/** Sets up a state, and says whether it finds the request there. Nothing when that cannot be told. */
type Look = (reset: () => Promise<void>) => Promise<boolean | undefined>;

/** `later` puts the rig in the later state, and may be called several times. */
export async function stillOffered(replayer: Replayer, later: () => Promise<void>): Promise<Offer> {
  const { forControl, forRows } = looksFor(replayer);
  const before = (): Promise<void> => replayer.rewind();
  const hasControl = await forControl(later);
  if (hasControl) return "offered";
  if (hasControl === false && (await forControl(before))) return "gone";
  // An answer that still holds the rows does not say which buttons are drawn for them.
  return (await forRows(later)) === false && (await forRows(before)) ? "gone" : "unknown";
}

/** Whether some page of the journey has a form or a link for the request, so that no browser is needed to look. */
export function isInHtml(replayer: Replayer): boolean {
  const { journeyRun, request } = replayer.options;
  const ids = fieldsIn(journeyRun, request).filter(({ kind }) => kind === "id");
  return exchangesOf(journeyRun).some((page) => hasControlFor(page, request.exchange.request, ids));
}

/** The control is looked for in the page's HTML or else in a browser, and its rows in any answer that once held them. */
function looksFor(replayer: Replayer): { forControl: Look; forRows: Look } {
  const { journeyRun, request } = replayer.options;
  const { exchange, step, route } = request;
  const ids = fieldsIn(journeyRun, request).filter(({ kind }) => kind === "id");
  const { cookie, authorization } = exchange.request.headers;

  const inAnswers = (offers: (page: Exchange) => boolean): Look => {
    const reads = readsAmong(exchangesOf(journeyRun, exchange).filter(offers), exchange.event.at);
    return async (reset) => {
      if (reads.length === 0) return undefined;
      await reset();
      for (const read of reads) {
        const page = await replayer.send(withHeaders(read.request, { cookie, authorization }));
        if (SAYS_NOTHING.includes(page.event.status) || isServerError(page.event)) return undefined;
        if (offers(page)) return true;
      }
      return false;
    };
  };
  const inBrowser: Look = (reset) =>
    pageSends(
      journeyRun.rig,
      journeyRun.browserSession,
      { filled: exchange.controls ?? [], route, ids, presses: pressesBefore(step, exchange) },
      async () => {
        await reset();
        await journeyRun.resumeAt(step);
      },
    );
  return {
    forControl: isInHtml(replayer) ? inAnswers((page) => hasControlFor(page, exchange.request, ids)) : inBrowser,
    forRows: inAnswers((page) => ids.length > 0 && ids.every((id) => showsId(page, id))),
  };
}
