/** Two different actors go for one thing: one after the other, and then at once. */
import { parentsOf } from "../../model/references.ts";
import { changesOlderRows } from "../../record/attribution/row-links.ts";
import type { RawRequest } from "../../record/http/exchange.ts";
import { fieldsOf, whyUneditable, withFields } from "../../record/requests/fields.ts";
import { RACE } from "../defects.ts";
import { IS_SERIAL, judgeRace, type RaceCase } from "../judges/race.ts";
import { ownRowsAt, pointersIn } from "../offers/own-rows.ts";
import { racePair } from "../schedule/race-pair.ts";
import type { Subject, Trial } from "../trial.ts";

/** A second actor replays the journey up to the request, which is cheap this early on. */
const EARLY_STEPS = 4;

export const rivals: Trial<RaceCase> = {
  kind: "rivals",
  name: "rivals",
  round: "second actor",
  defect: RACE,
  trigger: "person",
  property: IS_SERIAL,

  applies(subject) {
    const { title, options } = subject.request.step;
    if (options.by === "world") return false;
    // A crowd's request is no part of the journey, and has its second actor already.
    if (subject.isThorough || subject.journey.length === 0 || mayBeContested(subject) || isOpenToOthers(subject))
      return true;
    return {
      what: `Two actors at once on "${title}"`,
      why: "It writes only under the actor's own rows. --depth all tries it.",
    };
  },

  async play(subject, run) {
    const { request, replayer: alone, secondActor } = subject;
    const what = `Two actors sent ${request.route} at once`;
    const second = await secondActor();
    if (typeof second === "string") return run.untried(what, "no-second-actor", second);

    const replayer = alone.variant({ from: second.before, renewal: second.renewal ?? alone.options.renewal });
    const requests = [request.exchange.request, second.request] as const;
    await replayer.options.journeyRun.resumeAt(request.step);
    await replayer.learnFrom([...requests]);
    if (replayer.comparer.areAlike([], (await replayer.serial([second.request])).effect))
      return run.untried(what, "no-second-actor", "Their request wrote nothing.");
    await racePair(subject, run, { what, replayer, requests });

    const joining = aimedAtActor(subject, second.request);
    if (!joining || replayer.comparer.areAlike([], (await replayer.serial([joining])).effect)) return;
    await replayer.learnFrom([requests[0], joining]);
    await racePair(subject, run, { what: `${what}, for the actor's row`, replayer, requests: [requests[0], joining] });
  },

  judge: judgeRace,
};

/** It changes or builds on rows that were there before the journey, which a second actor would meet too. */
function mayBeContested({ request, replayer }: Subject): boolean {
  const { steps, rig } = replayer.options.journeyRun;
  const index = steps.indexOf(request.step);
  const changes = steps.slice(0, index + 1).flatMap((step) => step.changes);
  const made = new Set(changes.filter(({ inserted }) => inserted > 0).map(({ table }) => table));
  const shapes = rig.state.shapes();
  const isCommon = (table: string): boolean => !made.has(table);
  const written = request.prompt.map(({ table }) => table);
  const writesCommon = written.some(isCommon) || changesOlderRows(request.prompt, changes, shapes);
  const buildsOnCommon = written.some((table) => parentsOf(table, shapes).some(isCommon));
  const wasSetUpByWorld = steps.slice(0, index).some(({ options }) => options.by === "world");
  return index < EARLY_STEPS || writesCommon || (buildsOnCommon && !wasSetUpByWorld);
}

/** The wrong-person trial found that the app offers others this request for the actor's row, as it does a like or a seat. */
function isOpenToOthers({ reports, request }: Subject): boolean {
  return (
    request.prompt.some(({ inserted }) => inserted > 0) && reports.some(({ reason }) => reason === "offered-to-them")
  );
}

/** A second actor makes a post or an event of their own on the way. This is their request for the actor's instead. */
function aimedAtActor(subject: Subject, theirs: RawRequest): RawRequest | undefined {
  const { request, replayer, recipe } = subject;
  const { journeyRun } = replayer.options;
  if ((!recipe && !isOpenToOthers(subject)) || whyUneditable(theirs)) return undefined;
  const fields = fieldsOf(theirs);
  const differing = pointersIn(journeyRun, request, ownRowsAt(journeyRun, request)).filter(({ id, value }) =>
    fields.some((field) => field.id === id && field.value !== value),
  );
  if (differing.length === 0) return undefined;
  return withFields(theirs, Object.fromEntries(differing.map(({ id, value }) => [id, value])));
}
