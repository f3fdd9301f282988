/** A write request seen as a form: its fields, the controls that they came from, and how to send it with other values. */
import { exchangesOf } from "../../journey/journey-run.ts";
import type { Gap } from "../../model/result.ts";
import { isEpoch } from "../../model/values.ts";
import { type Exchange, type FormControl, type RawRequest, wasRefused } from "../../record/http/exchange.ts";
import { type Cell, cellsOf } from "../../record/requests/cells.ts";
import { type ClassifiedField, classify } from "../../record/requests/classify.ts";
import { type Edits, whyUneditable, withFields } from "../../record/requests/fields.ts";
import { shareSubject } from "../../record/requests/hints.ts";
import { isRead } from "../../record/requests/shown.ts";
import { rounded } from "../effects/amounts.ts";
import type { Play, Replayer } from "../replayer.ts";
import type { Subject } from "../trial.ts";

/** A number is stored as it was sent, or in hundredths, as money is. */
export const SCALES = [1, 100];
const NUMBER = /^-?\d{1,15}(\.\d+)?$/;

export interface Form {
  fields: ClassifiedField[];
  /** The actor's reads, before and after the request. */
  reads: { before: Exchange[]; after: Exchange[] };
}

export interface NumberField extends ClassifiedField {
  number: number;
  /** What the page allows, in the request's units. */
  min?: number;
  max?: number;
  step?: number;
}

const forms = new WeakMap<Subject, Form>();

export function formOf(subject: Subject): Form {
  const known = forms.get(subject);
  if (known) return known;
  const { request, replayer } = subject;
  const sent = exchangesOf(subject.replayer.options.journeyRun);
  const earlier = sent.slice(0, sent.indexOf(request.exchange));
  const changes = request.prompt.filter(({ table }) => request.tables.includes(table));
  const form = {
    fields: classify(request.exchange, { earlier, changes, shapes: [...replayer.rig.state.shapes().values()] }),
    reads: { before: earlier.filter(isRead), after: sent.slice(earlier.length + 1).filter(isRead) },
  };
  forms.set(subject, form);
  return form;
}

/** The numbers that are no ids. A page that shows 19.99 and sends 1999 has its control found all the same. */
export function numbersIn(fields: ClassifiedField[], controls: FormControl[] = []): NumberField[] {
  const numeric = fields.filter(
    ({ kind, value }) => /input|hidden/.test(kind) && NUMBER.test(value) && !isEpoch(value),
  );
  return numeric.map((field) => {
    const number = Number(field.value);
    const inCents = controls.find(
      ({ value, hidden }) => !hidden && number !== 0 && isAbout(Number(value) * 100, number),
    );
    const control = field.control ?? inCents;
    if (!control) return { ...field, number };
    // Two fields with one value may have been given one control, and then only a name can say whose limits they are.
    const isShared = numeric.some((other) => other !== field && other.control === control);
    const isOwn = !isShared || shareSubject(field.name, `${control.name} ${control.label}`);
    const limit = (text = "none"): number | undefined =>
      isOwn && NUMBER.test(text) ? rounded(Number(text) * (field.control ? 1 : 100)) : undefined;
    const kind = field.control || control.locked ? field.kind : "input";
    return {
      ...field,
      number,
      control,
      kind,
      min: limit(control.min),
      max: limit(control.max),
      step: limit(control.step),
    };
  });
}

/** The number columns that held the field's value once the request had written. */
export function homesOf({ request, replayer: { comparer } }: Subject, { number }: NumberField): Cell[] {
  return cellsOf(comparer.inView(request.prompt)).filter(
    ({ table, column, after }) =>
      after !== null &&
      comparer.numbersOf(table).includes(column) &&
      SCALES.some((scale) => isAbout(Number(after), number * scale)),
  );
}

export function isAbout(one: number, other: number): boolean {
  return Math.abs(one - other) < 1e-6;
}

/** For `applies`. A repro always goes on, so that a fix which takes the field away lets it pass. */
export function canEdit({ request, recipe }: Subject, hasFields: boolean, what: string): boolean | Gap {
  if (!hasFields) return recipe !== undefined;
  const obstacle = whyUneditable(request.exchange.request);
  if (!obstacle) return true;
  return {
    what: `${what} in "${request.step.title}"`,
    why: `The request is ${obstacle.reason} (${obstacle.by}), so it cannot be edited.`,
  };
}

export function withValues(edits: Edits): Play {
  return async (replayer) => [await sendOnce(replayer, withFields(await replayer.ready(), edits))];
}

/** A request that was turned away has queued no job, so none is waited for. */
export async function sendOnce(replayer: Replayer, request: RawRequest): Promise<Exchange> {
  const answer = await replayer.send(request);
  const { promptTables } = replayer.request;
  const wroteNothing = async (): Promise<boolean> =>
    promptTables.length > 0 &&
    !(await replayer.transactions()).some(({ tables }) => tables.some((table) => promptTables.includes(table)));
  await replayer.awaitJobs(async () => wasRefused(answer) || (await wroteNothing()));
  return answer;
}
