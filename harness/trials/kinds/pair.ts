/** Two different requests of the journey come at once, such as an item that is added during the checkout. */

import { exchangesOf } from "../../journey/journey-run.ts";
import type { RawRequest } from "../../record/http/exchange.ts";
import { withHeaders } from "../../record/requests/headers.ts";
import { asSession, Session } from "../../record/requests/session.ts";
import { RACE } from "../defects.ts";
import { IS_SERIAL, judgeRace, type RaceCase } from "../judges/race.ts";
import { type Partner, partnersOf } from "../requests/partners.ts";
import type { WriteRequest } from "../requests/write-request.ts";
import { type Pair, racePair } from "../schedule/race-pair.ts";
import type { Subject, Trial } from "../trial.ts";

const PARTNERS = { usual: 3, thorough: 8 };

export const pair: Trial<RaceCase> = {
  kind: "pair",
  name: "pair",
  round: "pairs",
  defect: RACE,
  trigger: "person",
  property: IS_SERIAL,

  applies: () => true,

  async play(subject, run) {
    const { request, journey, recipe, isThorough } = subject;
    const partners = partnersOf(request, journey, subject.replayer.options.journeyRun).filter(
      (partner) => (recipe?.with ?? partner.request.route) === partner.request.route,
    );
    let room = isThorough ? PARTNERS.thorough : PARTNERS.usual;
    for (const partner of partners) {
      const { step, route } = partner.request;
      if (room === 0) {
        const what = `"${request.step.title}" at once with "${step.title}" and other steps`;
        return run.gap({ what, why: "Only its likeliest partners are raced. --depth all races more." });
      }
      const meeting = await whereBothAreAccepted(subject, partner);
      if (!meeting) continue;
      room--;
      await racePair(subject, run, {
        what: `Sent "${request.step.title}" and "${step.title}" at once`,
        ...meeting,
        names: [`"${request.step.title}"`, `"${step.title}"`],
        withStep: step.title,
        recipe: { with: route },
        mayRunOut: () => false,
      });
    }
  },

  judge: judgeRace,
};

/** Just before the later request, or else just before the earlier one. Both are sent as the actor was signed in then. */
async function whereBothAreAccepted(
  { request, replayer, asTried }: Subject,
  partner: Partner,
): Promise<Pick<Pair, "replayer" | "requests"> | undefined> {
  const beside = asTried(partner.request);
  const sends = exchangesOf(replayer.options.journeyRun, request.exchange);
  const sessionAt = ({ exchange }: WriteRequest): Session => {
    const before = sends.filter(({ event }) => event.at < exchange.event.at);
    return Session.of([...before, { ...exchange, answer: "", cookies: [], answerHeaders: {} }]);
  };
  const own = request.exchange.request;
  const [late, early] = [sessionAt(request), sessionAt(partner.request)];
  // Two of a spec's people each stay who they are.
  const { sender = request.exchange.sender } = partner.request.exchange;
  const isOnePerson = sender === request.exchange.sender;
  const other = isOnePerson ? signedLike(own, asSession(partner.raw, early, late)) : partner.raw;
  const meetings = [{ from: request.before, own, other }];
  if (partner.raw === partner.request.exchange.request)
    meetings.push({
      from: beside.before,
      own: isOnePerson ? asSession(own, late, early) : own,
      other: partner.raw,
    });

  for (const { from, own, other } of meetings) {
    const both = replayer.variant({ from, beside });
    const unsure = from === request.before ? other : own;
    if (!both.comparer.areAlike([], (await both.serial([unsure])).effect))
      return { replayer: both, requests: [own, other] };
  }
  return undefined;
}

/** The request that began the session was sent with no credentials at all. */
function signedLike({ headers: { authorization, cookie } }: RawRequest, request: RawRequest): RawRequest {
  if (request.headers.authorization) return request;
  // A page that works with a bearer token may leave its cookies out on purpose.
  return withHeaders(request, { authorization, cookie: authorization && !cookie ? undefined : request.headers.cookie });
}
