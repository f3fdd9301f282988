/** One request comes twice at once with different values, such as two invitations for the last seat. */
import { whyUneditable, withFields } from "../../record/requests/fields.ts";
import { RACE } from "../defects.ts";
import { IS_SERIAL, judgeRace, type RaceCase } from "../judges/race.ts";
import { fieldsIn } from "../offers/own-rows.ts";
import { anotherLike } from "../requests/another-like.ts";
import { mayBeRepeated } from "../requests/write-request.ts";
import { racePair } from "../schedule/race-pair.ts";
import type { Trial } from "../trial.ts";

export const twoValues: Trial<RaceCase> = {
  kind: "two-values",
  name: "two values",
  round: "pairs",
  defect: RACE,
  trigger: "person",
  property: IS_SERIAL,

  applies: ({ request }) =>
    mayBeRepeated(request) &&
    request.prompt.some(({ inserted }) => inserted > 0) &&
    !whyUneditable(request.exchange.request),

  async play(subject, run) {
    const { request, replayer, once } = subject;
    const raw = request.exchange.request;
    const isNew = (table: string): boolean =>
      request.prompt.some((change) => change.table === table && change.inserted > 0);
    const typed = fieldsIn(replayer.options.journeyRun, request).filter(
      ({ kind, value, storedIn, control }) =>
        kind === "input" && !control?.options && /\p{L}/u.test(value) && storedIn.some(({ table }) => isNew(table)),
    );
    // Where the very same request is taken twice, the plain race has met all that two values can.
    if (typed.length === 0 || !replayer.comparer.areAlike(once.effect, (await replayer.serial([raw, raw])).effect))
      return;

    const other = withFields(raw, Object.fromEntries(typed.map(({ id, value }) => [id, anotherLike(value)])));
    if (replayer.comparer.areAlike([], (await replayer.serial([other])).effect)) return;
    await racePair(subject, run, {
      what: `Sent ${request.route} twice at once, with two different values`,
      replayer,
      requests: [raw, other],
    });
  },

  judge: judgeRace,
};
