/** A request that names the actor's rows comes from nobody, from a second actor, or inside the second actor's own. */

import { exchangesOf } from "../../journey/journey-run.ts";
import { type NamedRow, namedRowsIn } from "../../record/attribution/row-links.ts";
import type { RawRequest } from "../../record/http/exchange.ts";
import { fieldsOf, whyUneditable, withFields } from "../../record/requests/fields.ts";
import { anonymous, asSession, missingTokens, Session } from "../../record/requests/session.ts";
import type { Effect } from "../effects/effect.ts";
import { judgeStranger, type StrangerCase, type Trespass, trespassOn, WRONG_PERSON } from "../judges/stranger.ts";
import { bringNobody } from "../offers/nobody.ts";
import { signsIn } from "../offers/once.ts";
import { ownRowsAt, type Pointer, pointersIn } from "../offers/own-rows.ts";
import { type Sight, sightOf, type Viewer } from "../offers/sight.ts";
import { buttonsOfNobody, buttonsOfSecondActor } from "../offers/strangers-buttons.ts";
import type { Replayer } from "../replayer.ts";
import { sendUnwelcome, wentAmiss } from "../requests/send-unwelcome.ts";
import { hasFixedUser, lacksSecondUser, PROVIDE_SECOND_USER } from "../second-user.ts";
import type { CaseRunner, Subject, Trial } from "../trial.ts";

const MAX_SWAPS = 3;
const FORMS: Pointer["form"][] = ["secret", "key", "counted"];

/** A request that somebody other than the actor sends. */
interface Forgery {
  what: string;
  sender: "nobody" | "second actor";
  replayer: Replayer;
  request: RawRequest;
  pointers: Pointer[];
  viewer: Viewer;
  /** The names of the rows that the sender has no business changing. */
  rows: ReadonlySet<string>;
  /** A refusal would prove nothing. */
  lacksToken?: boolean;
  /** Looks in a browser for the control. */
  pressButtons?(): Promise<Sight>;
}

export const wrongPerson: Trial<StrangerCase> = {
  kind: "wrong-person",
  name: "wrong person",
  round: "second actor",
  defect: WRONG_PERSON,
  trigger: "replay",

  applies(subject) {
    const { request, replayer } = subject;
    if (request.step.options.by === "world" || request.unmarked?.because === "webhook") return false;
    if (signsIn(replayer.options.journeyRun, request) || pointersOf(subject).length === 0) return false;
    const sealed = whyUneditable(request.exchange.request);
    if (!sealed) return true;
    return {
      what: `The wrong person at "${request.step.title}"`,
      why: `The request is ${sealed.reason} (${sealed.by}), so it cannot be edited.`,
    };
  },

  async play(subject, run) {
    const { request, replayer, recipe } = subject;
    const { journeyRun } = replayer.options;
    if (recipe?.sender !== "second actor") {
      const nobody = await bringNobody(replayer);
      const isSettled = await tryForgery(run, {
        what: `Sent the actor's ${request.route} with no session`,
        sender: "nobody",
        replayer: replayer.variant({ from: nobody.from }),
        request: nobody.request,
        lacksToken: nobody.lacksToken,
        pointers: pointersOf(subject),
        viewer: { send: anonymous, exchanges: [] },
        rows: new Set(rowsOf(subject).keys()),
        pressButtons: () => buttonsOfNobody(replayer),
      });
      // What anybody can do, a second actor can do too.
      if (isSettled || recipe?.sender === "nobody") return;
    }
    if (lacksSecondUser(journeyRun))
      return run.gap({ what: `Another user at "${request.step.title}"`, why: PROVIDE_SECOND_USER });
    await trySecondActor(subject, run);
  },

  judge: judgeStranger,
};

/** A fixed user's rows may be older than the journey, so those that the request changes count as theirs. */
function rowsOf({ request, replayer }: Subject): Map<string, NamedRow> {
  const { journeyRun } = replayer.options;
  const rows = ownRowsAt(journeyRun, request);
  if (!hasFixedUser(journeyRun)) return rows;
  for (const row of namedRowsIn(request.prompt, journeyRun.rig.state.shapes())) if (row.before) rows.set(row.name, row);
  return rows;
}

function pointersOf(subject: Subject): Pointer[] {
  return pointersIn(subject.replayer.options.journeyRun, subject.request, rowsOf(subject));
}

async function trySecondActor(subject: Subject, run: CaseRunner<StrangerCase>): Promise<void> {
  const { route, exchange } = subject.request;
  const { journeyRun } = subject.replayer.options;
  const what = `Sent the actor's ${route} with a second actor's session`;
  const second = await subject.secondActor();
  if (typeof second === "string") return run.untried(what, "no-second-actor", second);
  const { exchanges = [], renewal } = second;
  const replayer = subject.replayer.variant({ from: second.before, renewal });
  const usual = await replayer.serial([second.request]);
  if (replayer.comparer.areAlike([], usual.effect))
    return run.untried(what, "no-second-actor", "Their own request wrote nothing, so a refusal would prove nothing.");

  const theirFields = fieldsOf(second.request);
  const theirValue = ({ id }: Pointer): string | undefined => theirFields.find((field) => field.id === id)?.value;
  const pointers = pointersOf(subject);
  const differing = pointers.filter((pointer) => ![undefined, pointer.value].includes(theirValue(pointer)));
  // A row that their own request reaches as well, such as a team's, is common to both.
  const reached = differing.length > 0 ? namedRowsIn(usual.effect, journeyRun.rig.state.shapes()) : [];
  const common = new Set(reached.flatMap(({ name, parents }) => [name, ...parents]));
  const rows = new Set([...rowsOf(subject).keys()].filter((name) => !common.has(name)));

  const [actor, stranger] = [Session.of(exchangesOf(journeyRun, exchange)), Session.of(exchanges)];
  const viewer = { send: (request: RawRequest) => asSession(request, actor, stranger), exchanges };
  const forgery = { sender: "second actor", replayer, viewer, rows } as const;
  const pressButtons = (): Promise<Sight> => buttonsOfSecondActor(subject.replayer);
  const missing = missingTokens(exchange.request, actor, stranger);
  if (missing.length > 0) run.untried(what, "not-set-up", `The app gave them no ${missing.join(" or ")}.`);
  else if (await tryForgery(run, { ...forgery, what, request: viewer.send(exchange.request), pointers, pressButtons }))
    return;

  for (const pointer of differing.slice(0, MAX_SWAPS)) {
    const isSettled = await tryForgery(run, {
      ...forgery,
      what: `Sent a second actor's own ${route} with the actor's id in ${pointer.id}`,
      request: withFields(second.request, { [pointer.id]: pointer.value }),
      pointers: [pointer],
      pressButtons: differing.length === 1 ? pressButtons : undefined,
    });
    if (isSettled && differing.length === 1) return;
  }
}

/** Gives whether the app took it and that was judged, so that more of the same would tell nothing new. */
async function tryForgery(run: CaseRunner<StrangerCase>, forgery: Forgery): Promise<boolean> {
  const { what, sender, replayer, request, pointers, viewer, rows } = forgery;
  const trespassIn = (effect: Effect): Trespass | undefined =>
    trespassOn(rows, effect, replayer.comparer, replayer.rig.state.shapes());
  const play = sendUnwelcome(request);
  const first = await replayer.attempt(play);
  const trespass = trespassIn(first.effect);
  if (!trespass && !wentAmiss(first)) {
    if (forgery.lacksToken) run.untried(what, "not-set-up", "The app gave them no token against forged requests.");
    else run.held(what, "rows-untouched");
    return false;
  }
  let sight = trespass ? await sightOf(replayer, viewer, request, pointers) : "unknown";
  if (sight === "row" && trespass?.kind === "changes") sight = (await forgery.pressButtons?.()) ?? sight;
  // The checks were written, or learned, with one person in mind.
  replayer.checks = [];
  const form = FORMS.find((one) => pointers.some((pointer) => pointer.form === one)) ?? "counted";
  const isSignedIn = sender !== "nobody";
  const { verdict } = await run({
    what,
    replayer,
    play,
    orders: [],
    recipe: { sender },
    isSignedIn,
    form,
    sight,
    trespassIn,
  });
  return trespass !== undefined && verdict !== "unverified";
}
