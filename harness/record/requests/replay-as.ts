/**
 * Plays one actor's recorded requests for a second actor, with no browser. It stops at the first write that the app
 * takes differently. An app that refuses with the status and the redirect of a success shows it only in the rows.
 */
import { isWriteRequest } from "../../model/route.ts";
import { type Exchange, type RawRequest, wasRefused } from "../http/exchange.ts";
import { Session } from "./session.ts";
import { type Obstacle, type Substitutions, type Translation, Translator } from "./translator.ts";

export interface ReplayFailure {
  /** The recorded exchange at which the second actor got no further. */
  at: Exchange;
  reason: Obstacle["reason"] | "no-answer" | "refused" | "sent-elsewhere";
  detail: string;
}

export interface Replay {
  /** The second actor's exchanges, each by the recorded one that it stands for, in order. */
  played: Map<Exchange, Exchange>;
  session: Session;
  failure?: ReplayFailure;
  /** The second actor's version of a later recorded request, ready to be sent or raced. */
  translate(recorded: Exchange): Translation;
}

/** Give `session` when the recording begins signed in. It goes on learning from the replay. */
export async function replayAs(
  exchanges: readonly Exchange[],
  substitutions: Substitutions,
  send: (request: RawRequest, recorded: Exchange) => Promise<Exchange>,
  session: Session = new Session(),
): Promise<Replay> {
  const translator = new Translator(exchanges, substitutions, session);
  const replay: Replay = { played: new Map(), session, translate: (recorded) => translator.translate(recorded) };
  for (const recorded of exchanges) {
    const { asset, background, status } = recorded.event;
    if (asset || background || status === null) continue;
    // A read that cannot be made matters only if a write needs a value from it, and that write will say so.
    const matters = isWriteRequest(recorded.event) && !wasRefused(recorded);
    const { request, obstacle } = translator.translate(recorded);
    if (obstacle && matters) return { ...replay, failure: { at: recorded, ...obstacle } };
    if (obstacle) {
      translator.learn(recorded, unanswered(recorded));
      continue;
    }
    const played = await send(request, recorded);
    replay.played.set(recorded, played);
    translator.learn(recorded, played);
    const difference = matters && differenceOf(recorded, played, translator);
    if (difference) return { ...replay, failure: { at: recorded, ...difference } };
  }
  return replay;
}

function unanswered({ request, event }: Exchange): Exchange {
  const blank = { method: "GET", url: new URL("/", request.url).href, headers: {}, body: Buffer.alloc(0) };
  return { request: blank, event: { ...event, status: null }, answer: "" };
}

function differenceOf(
  recorded: Exchange,
  played: Exchange,
  translator: Translator,
): Omit<ReplayFailure, "at"> | undefined {
  const { status, error, failure } = played.event;
  if (status === null) return { reason: "no-answer", detail: `No answer came: ${failure}.` };
  if (wasRefused(played))
    return { reason: "refused", detail: `It answered ${status}${error ? `: ${error.message}` : "."}` };
  const [expected, actual] = [destinationOf(recorded), destinationOf(played)];
  const isSamePlace = (segment: string, index: number): boolean => {
    const other = actual[index] ?? "";
    const areIds = /\d/.test(segment) && /\d/.test(other);
    return areIds || other === translator.substitute(segment) || (segment !== "" && other.startsWith(segment));
  };
  if (expected.length === actual.length && expected.every(isSamePlace)) return undefined;
  const [was, is] = [expected, actual].map((segments) => segments.join("/") || "no other page");
  return { reason: "sent-elsewhere", detail: `It led to ${is}, where the first actor's led to ${was}.` };
}

function destinationOf({ request, event, location }: Exchange): string[] {
  const isRedirect = (event.status ?? 0) >= 300 && location !== undefined && URL.canParse(location, request.url);
  return isRedirect ? new URL(location, request.url).pathname.split("/") : [];
}
