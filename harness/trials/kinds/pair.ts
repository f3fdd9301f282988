/** Two different requests of the journey come at once, such as an item that is added during the checkout. */
import { RACE } from "../defects.ts";
import { IS_SERIAL, judgeRace, type RaceCase } from "../judges/race.ts";
import type { Replayer } from "../replayer.ts";
import { type Partner, partnersOf } from "../requests/partners.ts";
import { racePair } from "../schedule/race-pair.ts";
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
    const partners = partnersOf(request, journey, subject.replayer.options.walk).filter(
      (partner) => (recipe?.with ?? partner.request.route) === partner.request.route,
    );
    let room = isThorough ? PARTNERS.thorough : PARTNERS.usual;
    for (const partner of partners) {
      const { step, route } = partner.request;
      if (room === 0) {
        const what = `"${request.step.title}" at once with "${step.title}" and other earlier steps`;
        return run.gap({ what, why: "Only its likeliest partners are raced. --depth all races more." });
      }
      const replayer = await whereBothAreAccepted(subject, partner);
      if (!replayer) continue;
      room--;
      await racePair(subject, run, {
        what: `Sent "${request.step.title}" and "${step.title}" at once`,
        replayer,
        requests: [request.exchange.request, partner.raw],
        names: [`"${request.step.title}"`, `"${step.title}"`],
        recipe: { with: route },
        mayRunOut: () => false,
      });
    }
  },

  judge: judgeRace,
};

/** Just before the later request, or else just before the earlier one. */
async function whereBothAreAccepted({ request, replayer }: Subject, partner: Partner): Promise<Replayer | undefined> {
  const isAsRecorded = partner.raw === partner.request.exchange.request;
  for (const from of [request.before, ...(isAsRecorded ? [partner.request.before] : [])]) {
    const both = replayer.variant({ from, beside: partner.request });
    const unsure = from === request.before ? partner.raw : request.exchange.request;
    if (!both.comparer.areAlike([], (await both.serial([unsure])).effect)) return both;
  }
  return undefined;
}
