/** What the user was told in a trial, beside what they were told in the journey. */
import { wordsOf } from "../findings/app-errors.ts";
import { type Exchange, type RawRequest, wasRefused } from "../record/http/exchange.ts";
import { clip } from "../support/text/words.ts";
import type { Attempt, Replayer, Told } from "./replayer.ts";

const MAX_TOLD_CHARS = 200;

export function toldBy(usual: Exchange, { event, answer, location }: Exchange): string {
  if (event.status === null) return `No answer (${event.failure}).`;
  const news = newsIn(answer, usual.answer);
  const head = location ? `${event.status}, on to ${location}` : String(event.status);
  if (news) return `${head}: ${news}`;
  return event.status === usual.event.status && location === usual.location
    ? `${head}, just as when it works.`
    : `${head}.`;
}

export function toldIn({ answers, told }: Attempt, usual: Exchange): string | undefined {
  if (told) return told.text;
  return [...new Set(answers.map((answer) => toldBy(usual, answer)))].join(" And the other: ") || undefined;
}

/** Whether two answers say the same, ids and numbers aside. */
export function soundsLike(usual: Exchange, other: Exchange): boolean {
  return (
    other.event.status === usual.event.status &&
    masked(other.location ?? "") === masked(usual.location ?? "") &&
    newsIn(other.answer, usual.answer) === ""
  );
}

/** After a redirect, the message is on the next page, so that is fetched too. */
export async function hear(replayer: Replayer, answer: Exchange): Promise<Told> {
  const { exchange: usual, step } = replayer.request;
  const tone = wasRefused(answer) ? "failure" : soundsLike(usual, answer) ? "success" : "other";
  const { location, request, event } = answer;
  const url = location && URL.canParse(location, request.url) ? new URL(location, request.url).href : undefined;
  if (!url || !replayer.rig.traffic.options.origins.isApp(url)) return { tone, text: toldBy(usual, answer) };

  const landing = await replayer.send(followUp(answer, url));
  const usualLanding = step.calls.find(({ event }) => event.at > usual.event.at && event.route === landing.event.route);
  const news = newsIn(landing.answer, usualLanding?.answer ?? "");
  return {
    tone: tone === "success" && (news || wasRefused(landing)) ? "other" : tone,
    text: `${event.status}, on to ${location}, which ${news ? `says: ${news}` : "looks just as when it works."}`,
  };
}

function newsIn(answer: string, usual: string): string {
  const known = new Set(wordsOf(usual).map(masked));
  const news = wordsOf(answer).filter((line) => !known.has(masked(line)));
  return clip(news.join(" "), MAX_TOLD_CHARS);
}

/** Without the words that hold a digit: ids, tokens, times and amounts. */
function masked(text: string): string {
  return text.replace(/[\w-]+/g, (word) => (/\d/.test(word) ? "#" : word));
}

function followUp({ request, cookies = [] }: Exchange, url: string): RawRequest {
  const pairs = [...(request.headers.cookie?.split("; ") ?? []), ...cookies.map((cookie) => cookie.replace(/;.*/, ""))];
  const cookie = [...new Map(pairs.map((pair) => [pair.replace(/=.*/, ""), pair])).values()].join("; ");
  const { "content-type": _type, "content-length": _length, ...headers } = request.headers;
  return { method: "GET", url, headers: { ...headers, cookie }, body: Buffer.alloc(0) };
}
