/** A request comes again after a later step has closed, cancelled, paid or deleted its subject, as from an old tab. */
import type { RecordedStep } from "../../journey/journey-run.ts";
import { targetOf } from "../../model/references.ts";
import { type NamedRow, namedRowsIn } from "../../record/attribution/row-links.ts";
import { wasRefused } from "../../record/http/exchange.ts";
import { type Edits, whyUneditable } from "../../record/requests/fields.ts";
import { changesIn } from "../effects/changes.ts";
import type { Effect } from "../effects/effect.ts";
import { judgeLate, type LateCase, WRONG_TIME } from "../judges/late.ts";
import { undoesClosing } from "../judges/undoes-closing.ts";
import { controlLeft, signsIn } from "../offers/once.ts";
import { fieldsIn, ownRowsAt, pointersIn } from "../offers/own-rows.ts";
import { stillOffered } from "../offers/still-offered.ts";
import type { Attempt } from "../replayer.ts";
import { sendAfresh } from "../requests/afresh.ts";
import { wentAmiss } from "../requests/send-unwelcome.ts";
import type { CaseRunner, Subject, Trial } from "../trial.ts";

const LATER_STEPS = { usual: 3, withRestarts: 1 };
const SIGNED_OUT = 401;

/** A later step, with the rows of the request's subject whose state it changed. */
interface Closing {
  step: RecordedStep;
  rows: Set<string>;
  /** The request names one of them, so all that it writes is about that row. */
  isNamed: boolean;
}

export const wrongTime: Trial<LateCase> = {
  kind: "wrong-time",
  name: "wrong time",
  round: "pairs",
  defect: WRONG_TIME,
  trigger: "replay",

  applies(subject) {
    const { request, replayer } = subject;
    if (request.step.options.by === "world" || request.unmarked?.because === "webhook") return false;
    return !signsIn(replayer.options.journeyRun, request) && closingsOf(subject).length > 0;
  },

  async play(subject, run) {
    const { request, recipe, isThorough } = subject;
    const all = closingsOf(subject).filter(({ step }) => (recipe?.after ?? step.title) === step.title);
    const room = subject.replayer.options.restarts ? LATER_STEPS.withRestarts : LATER_STEPS.usual;
    // A thing's last states are its closed ones.
    const chosen = isThorough ? all : all.slice(-room);
    for (const { step } of all.filter((closing) => !chosen.includes(closing)))
      run.gap({
        what: `"${request.step.title}" after "${step.title}"`,
        why: "Later steps stand for it. --depth all tries it.",
      });
    for (const closing of chosen) await sendAfter(subject, closing, run);
  },

  judge: judgeLate,
};

async function sendAfter(subject: Subject, { step, rows, isNamed }: Closing, run: CaseRunner<LateCase>): Promise<void> {
  const { request, once } = subject;
  const { rig, options } = subject.replayer;
  const isClosed = ({ name, parents }: NamedRow): boolean => [name, ...parents].some((one) => rows.has(one));
  const onClosedRows = (effect: Effect): Effect =>
    effect.map((change) => {
      const closed = namedRowsIn([change], rig.state.shapes()).filter(isClosed);
      return { table: change.table, inserted: 0, updated: closed.length, deleted: 0, rows: closed };
    });
  let replayer = subject.replayer.variant({ from: step.after });
  const reaches = ({ effect }: Attempt): boolean =>
    !replayer.comparer.areAlike([], isNamed ? effect : onClosedRows(effect));

  let what = `Sent ${request.route} again after "${step.title}"`;
  let play = sendAfresh([request]);
  let first = await replayer.attempt(play);
  // An edit that is taken, with the values that are there already, changes nothing.
  const onlyCounts = changesIn(first.effect, replayer.comparer).every(
    ({ from, to }) => Number(to) === Number(from) + 1,
  );
  const isIdle =
    !reaches(first) || (onlyCounts && first.effect.every(({ inserted, deleted }) => inserted + deleted === 0));
  const edited = isIdle && !first.answers.some(wasRefused) && withOtherValue(subject);
  if (edited) {
    what = `${what}, with another ${edited.name}`;
    play = sendAfresh([request, edited.edits]);
    first = await replayer.attempt(play);
  }
  if (first.answers[0]?.event.status === SIGNED_OUT)
    return run.untried(what, "not-set-up", "The actor's session had ended by then.");
  if (!reaches(first) && !wentAmiss(first)) return run.held(what, "rows-untouched");
  let offered: LateCase["offered"];
  if (reaches(first)) {
    const offer = await stillOffered(subject.replayer, () => replayer.rewind());
    if (offer !== "gone") offered = { closing: step.changes, shapes: rig.state.shapes() };
    if (offered && !undoesClosing({ attempt: first, comparer: replayer.comparer, hints: rig.hints }, offered))
      return offer === "offered" ? run.held(what, "still-offered") : run.untried(what, "offer-unknown");
    // What the later step's own jobs write is not the request's doing.
    if (step.lateWrites.length > 0) replayer = replayer.variant({ from: await rig.state.afterJobs(step.after) });
  }
  const late = {
    usual: once.effect,
    unmarked: controlLeft(options.journeyRun, request),
    closedBy: step.title,
    onClosedRows,
    offered,
  };
  if (offered) replayer.checks = [];
  await run({ what, replayer, play, orders: [[]], recipe: { after: step.title }, ...late });
}

/** The request with one typed value changed a little: a number if there is one, or else some words. */
function withOtherValue({ request, replayer }: Subject): { name: string; edits: Edits } | undefined {
  const raw = request.exchange.request;
  const typed = fieldsIn(replayer.options.journeyRun, request).filter(
    ({ kind, control, storedIn }) => kind === "input" && !control?.options && storedIn.length > 0,
  );
  const number = typed.find(({ value }) => /^\d{1,9}$/.test(value));
  const field = number ?? typed.find(({ value }) => /^\p{L}[\p{L}\d ,.!?']*$/u.test(value) && value.includes(" "));
  if (!field || whyUneditable(raw)) return undefined;
  const value = number
    ? Number(field.value) + (field.value === field.control?.max ? -1 : 1)
    : `${field.value.slice(0, -1)}~`;
  return { name: field.name, edits: { [field.id]: value } };
}

/** The subject is what the request names, wrote or wrote under, as far as that is the actor's own or named by an id. */
function closingsOf({ request, replayer }: Subject): Closing[] {
  const { journeyRun } = replayer.options;
  const shapes = journeyRun.rig.state.shapes();
  const own = ownRowsAt(journeyRun, request);
  const named = fieldsIn(journeyRun, request).map(({ table, value }) => `${table} ${value}`);
  const subject = new Set(
    namedRowsIn(replayer.comparer.inView(request.prompt), shapes).flatMap(({ name, parents }) =>
      [name, ...parents].filter((one) => own.has(one) || named.includes(one)),
    ),
  );
  const pointed = pointersIn(journeyRun, request, own).flatMap(({ row }) => row ?? []);
  for (const name of pointed) subject.add(name);
  const { comparer } = replayer;
  // A total that moves is no change of state, and nor is a move to another parent. A small whole number may be the code of one.
  const isState = ({ table, before, image }: NamedRow, column: string): boolean => {
    const shape = shapes.get(table);
    const isMove = shape && targetOf(shape, column, shapes) && before?.[column] && image[column];
    return journeyRun.rig.hints.suggests("status", column) || (!isMove && !comparer.numbersOf(table).includes(column));
  };
  const changesState = (row: NamedRow): boolean =>
    row.before !== null &&
    (!row.after || comparer.columnsBetween(row.table, row.before, row.after).some((column) => isState(row, column)));
  return journeyRun.steps.slice(journeyRun.steps.indexOf(request.step) + 1).flatMap((step) => {
    const rows = namedRowsIn(step.changes, shapes).filter((row) => subject.has(row.name) && changesState(row));
    const names = new Set(rows.map(({ name }) => name));
    return rows.length > 0 && !step.failure
      ? [{ step, rows: names, isNamed: pointed.some((name) => names.has(name)) }]
      : [];
  });
}
