/**
 * A second actor has made rows of their own, with the same names as the actor's, and does the same step to theirs. A
 * statement that forgets whose rows it means then changes the actor's too.
 */
import { type NamedRow, namedRowsIn } from "../../record/attribution/row-links.ts";
import { isWords } from "../../record/requests/cells.ts";
import { fieldsOf } from "../../record/requests/fields.ts";
import { judgeNeighbour, type NeighbourCase } from "../judges/neighbour.ts";
import { signsIn } from "../offers/once.ts";
import { ownRowsAt } from "../offers/own-rows.ts";
import { inTurn } from "../replayer.ts";
import { formOf } from "../requests/form.ts";
import { hasFixedUser } from "../second-user.ts";
import type { Subject, Trial } from "../trial.ts";

export const neighbour: Trial<NeighbourCase> = {
  kind: "neighbour",
  name: "neighbour",
  round: "second actor",
  trigger: "person",
  defect: {
    kind: "wrong-person",
    claim: "What somebody does to their own rows leaves everybody else's alone.",
    control: "The sender used only their own session and ids, and had rows of their own to change.",
  },

  applies(subject) {
    const { request, replayer, journey, recipe } = subject;
    const { journeyRun } = replayer.options;
    const isActors = request.step.options.by !== "world" && request.unmarked?.because !== "webhook";
    if (!isActors || journey.length === 0 || hasFixedUser(journeyRun) || signsIn(journeyRun, request)) return false;
    return recipe !== undefined || reachedBy(subject).length > 0;
  },

  async play(subject, run) {
    const { request, replayer: usual } = subject;
    const what = `A second actor with rows of the same names sent their own ${request.route}`;
    const second = await subject.secondActor();
    if (typeof second === "string") return run.untried(what, "no-second-actor", second);
    const replayer = usual.variant({ from: second.before, renewal: second.renewal ?? usual.options.renewal });
    replayer.checks = [];
    const shapes = usual.rig.state.shapes();
    const named = fieldsOf(second.request).map(({ value }) => value);
    await run({
      what,
      replayer,
      orders: [],
      play: inTurn(second.request),
      shapes,
      // A request that names the actor's row means it, which is the wrong-person trial's business.
      actors: reachedBy(subject).filter(({ table, name }) => !named.some((value) => name === `${table} ${value}`)),
      theirs: namedRowsIn(second.written ?? [], shapes).filter(({ before }) => !before),
      usual: subject.once.effect,
      sent: named,
    });
  },

  judge: judgeNeighbour,
};

/** The actor's rows that the request changes, or that it finds by a name which the actor typed. */
function reachedBy(subject: Subject): NamedRow[] {
  const { request, replayer, once } = subject;
  const written = namedRowsIn(replayer.comparer.inView(once.effect), replayer.rig.state.shapes());
  const typed = formOf(subject).fields.flatMap(({ kind, value }) => (kind === "input" && isWords(value) ? value : []));
  const isFoundByName = ({ name, image }: NamedRow): boolean =>
    written.some(({ parents }) => parents.includes(name)) && typed.some((text) => Object.values(image).includes(text));
  return [...ownRowsAt(replayer.options.journeyRun, request).values()].filter(
    (row) => written.some(({ name, before }) => before && name === row.name) || isFoundByName(row),
  );
}
