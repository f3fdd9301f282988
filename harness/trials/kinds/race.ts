/** One actor's request comes twice at once. */
import { RACE } from "../defects.ts";
import { IS_SERIAL, judgeRace, type RaceCase } from "../judges/race.ts";
import { mayBeRepeated } from "../requests/write-request.ts";
import { racePair } from "../schedule/race-pair.ts";
import type { Trial } from "../trial.ts";

export const race: Trial<RaceCase> = {
  kind: "race",
  name: "race",
  round: "repeats",
  defect: RACE,
  trigger: "replay",
  property: IS_SERIAL,

  applies: ({ request }) => mayBeRepeated(request),

  play(subject, run) {
    const { request, replayer } = subject;
    const raw = request.exchange.request;
    const byActor = replayer.options.journeyRun.steps
      .filter(({ options }) => options.by !== "world")
      .flatMap(({ changes }) => changes);
    return racePair(subject, run, {
      what: `Sent ${request.route} twice at once`,
      replayer,
      requests: [raw, raw],
      // What others can reach too is left to the rivals.
      mayRunOut: (name) => byActor.some(({ table, inserted }) => table === name && inserted > 0),
    });
  },

  judge: judgeRace,
};
