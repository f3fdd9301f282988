/** What the user was told in a trial, beside what they were told in the journey. */

import { wordsOf } from "../findings/app-errors.ts";
import type { Exchange, RawRequest } from "../record/http/exchange.ts";
import { clip } from "../support/text/words.ts";
import type { Bench } from "./bench.ts";

const MAX_TOLD_CHARS = 200;

export function toldBy({ tap }: Bench, { event, answer, location }: Exchange): string {
  const usual = tap.exchange;
  if (event.status === null) return `No answer (${event.failure}).`;
  const news = newsIn(answer, wordsOf(usual.answer));
  const head = location ? `${event.status}, on to ${location}` : String(event.status);
  if (news) return `${head}: ${news}`;
  return event.status === usual.event.status && location === usual.location
    ? `${head}, just as when it works.`
    : `${head}.`;
}

/** After a redirect, the message is on the next page. Reading it may write, so the effect must be taken first. */
export async function toldAfterRedirect(bench: Bench, exchange: Exchange): Promise<string> {
  const { location, request } = exchange;
  const url = location && URL.canParse(location, request.url) ? new URL(location, request.url).href : undefined;
  if (!url || !bench.rig.traffic.options.origins.isApp(url)) return toldBy(bench, exchange);

  const landing = await bench.send(followUp(exchange, url));
  const { calls } = bench.tap.step;
  const usualLanding = calls.find(
    ({ event }) => event.at > bench.tap.exchange.event.at && event.route === landing.event.route,
  );
  const news = newsIn(landing.answer, wordsOf(usualLanding?.answer ?? ""));
  return `${exchange.event.status}, on to ${location}${news ? `, which says: ${news}` : ", which looks just as when it works."}`;
}

function newsIn(answer: string, usual: string[]): string {
  const known = new Set(usual);
  return clip(
    wordsOf(answer)
      .filter((line) => !known.has(line))
      .join(" "),
    MAX_TOLD_CHARS,
  );
}

function followUp({ request, cookies = [] }: Exchange, url: string): RawRequest {
  const pairs = [...(request.headers.cookie?.split("; ") ?? []), ...cookies.map((cookie) => cookie.replace(/;.*/, ""))];
  const cookie = [...new Map(pairs.map((pair) => [pair.replace(/=.*/, ""), pair])).values()].join("; ");
  const { "content-type": _type, "content-length": _length, ...headers } = request.headers;
  return { method: "GET", url, headers: { ...headers, cookie }, body: Buffer.alloc(0) };
}
