/**
 * Two people each add a customer with the same address to their own account. An app that looks for an existing row, and
 * forgets whose it means, then writes the second person's values over the first one's.
 */
import { namedRowsIn } from "../../record/attribution/row-links.ts";
import { isWords } from "../../record/requests/cells.ts";
import type { ClassifiedField } from "../../record/requests/classify.ts";
import { fieldsOf, whyUneditable, withFields } from "../../record/requests/fields.ts";
import { quoted } from "../effects/changes.ts";
import { insertsTo } from "../effects/effect.ts";
import { signsIn } from "../offers/once.ts";
import { ownRowsAt } from "../offers/own-rows.ts";
import { anotherLike } from "../requests/another-like.ts";
import { formOf } from "../requests/form.ts";
import { sendUnwelcome } from "../requests/send-unwelcome.ts";
import { hasFixedUser } from "../second-user.ts";
import type { Subject, Trial, TrialCase } from "../trial.ts";

/** The typed fields of a new row under one of the actor's: those that the app searches by, and one that it only stores. */
interface Namesake {
  table: string;
  sought: ClassifiedField[];
  other: ClassifiedField;
}

export interface NamesakeCase extends TrialCase, Namesake {
  /** What the second actor sent for `other`. */
  theirs: string;
}

export const namesake: Trial<NamesakeCase> = {
  kind: "namesake",
  name: "namesake",
  round: "second actor",
  trigger: "person",
  defect: {
    kind: "wrong-person",
    claim: "What somebody adds to their own rows leaves everybody else's alone.",
    control: "The sender used only their own session and ids.",
  },

  applies(subject) {
    const { request, replayer, journey } = subject;
    const { journeyRun } = replayer.options;
    if (request.step.options.by === "world" || whyUneditable(request.exchange.request)) return false;
    const hasSecond = journey.length > 0 && !hasFixedUser(journeyRun) && !signsIn(journeyRun, request);
    return hasSecond && namesakeIn(subject) !== undefined;
  },

  async play(subject, run) {
    const { request, replayer: usual } = subject;
    const found = namesakeIn(subject) as Namesake;
    const names = found.sought.map(({ name }) => name).join(" and ");
    const what = `A second actor sent their own ${request.route} with the same ${names}`;
    const second = await subject.secondActor();
    if (typeof second === "string") return run.untried(what, "no-second-actor", second);
    const theirs = anotherLike(found.other.value);
    const edits = [...found.sought.map(({ id, value }) => [id, value]), [found.other.id, theirs]];
    if (!edits.every(([id]) => fieldsOf(second.request).some((field) => field.id === id)))
      return run.untried(what, "not-set-up", "Their request has other fields.");
    const sent = [request.exchange.request, withFields(second.request, Object.fromEntries(edits))];
    const replayer = usual.variant({ from: second.before, renewal: second.renewal ?? usual.options.renewal });
    replayer.checks = [];
    await run({
      what,
      replayer,
      orders: [[request.exchange.request]],
      play: sendUnwelcome(...sent),
      ...found,
      theirs,
    });
  },

  judge({ attempt, serials, comparer, request }, { table, other, theirs }) {
    const [[alone], [row, second]] = [insertsTo(table, serials[0]?.effect ?? []), insertsTo(table, attempt.effect)];
    const column = Object.keys(alone ?? {}).find((name) => alone?.[name] === other.value);
    if (!column || !row) return { verdict: "unverified", reason: "wrote-nothing" };
    if (second || row[column] !== theirs) return { verdict: "held", reason: "neighbour-untouched" };
    const [expected, actual] = [{ [column]: other.value }, { [column]: theirs }];
    return {
      verdict: "broken",
      reason: "neighbour-changed",
      symptom: {
        reality: `The actor's ${table}.${column} went from ${quoted(other.value)} to ${quoted(theirs)} when somebody else did "${request.step.title}" for themselves.`,
        samples: [{ problem: "differs", table, key: comparer.keyOf(table, row), expected, actual }],
        tables: [table],
        leadsWithHarm: true,
        question: `Are rows of ${table} meant to be shared between people?`,
      },
    };
  },
};

function namesakeIn(subject: Subject): Namesake | undefined {
  const { request, replayer, once } = subject;
  const own = ownRowsAt(replayer.options.journeyRun, request);
  const searches = once.events.flatMap((event) =>
    event.kind === "sql" && /^\s*select|\bon conflict\b/i.test(event.text) ? [event] : [],
  );
  const timesSought = ({ value }: ClassifiedField): number =>
    searches.filter(({ params }) => params.some((one) => one?.toLowerCase() === value.toLowerCase())).length;
  for (const { table, before, parents } of namedRowsIn(request.prompt, replayer.rig.state.shapes())) {
    if (before || !parents.some((parent) => own.has(parent))) continue;
    const typed = formOf(subject).fields.filter(
      ({ kind, control, storedIn }) =>
        kind === "input" && !control?.options && storedIn.some((one) => one.table === table),
    );
    const other = typed
      .filter(({ value }) => isWords(value))
      .toSorted((left, right) => timesSought(right) - timesSought(left))
      .at(-1);
    const sought = typed.filter((field) => field !== other && timesSought(field) > 0);
    if (other && sought.length > 0) return { table, sought, other };
  }
  return undefined;
}
