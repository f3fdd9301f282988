/**
 * The request comes with one value that its form would not send. A field's values are tried from the simplest on, and
 * the first that does harm ends its turn, so a finding needs no shrinking.
 */
import pg from "pg";
import { exchangesOf } from "../../journey/journey-run.ts";
import { cellsOf, wasWritten } from "../../record/requests/cells.ts";
import type { ClassifiedField } from "../../record/requests/classify.ts";
import { fieldsOf } from "../../record/requests/fields.ts";
import { uniqueBy } from "../../support/group.ts";
import { rounded } from "../effects/amounts.ts";
import { judgeValue, type ValueCase, type WrongValue } from "../judges/value.ts";
import { canEdit, formOf, homesOf, type NumberField, numbersIn, withValues } from "../requests/form.ts";
import { parentRowsOf } from "../requests/parent-rows.ts";
import { pricesAmong } from "../requests/prices.ts";
import type { CaseRunner, Subject, Trial } from "../trial.ts";

/** One more than an integer column holds. */
const HUGE = 2 ** 31;
const NOT_AN_OPTION = "none-of-these";
const MAX_FIELDS = { usual: 3, thorough: 12 };
const MAX_LENGTH_TRIED = 10_000;
const ROWS_SAMPLED = 10_000;

export const wrongValues: Trial<ValueCase> = {
  kind: "wrong-values",
  name: "wrong values",
  round: "values",
  trigger: "replay",
  defect: {
    kind: "bad-value",
    claim: "The app refuses a value that its own form would not send.",
    control: "The rewound request did what it did in the journey, and only this value was changed.",
  },

  applies(subject) {
    const { numbers, limited } = targetsOf(subject);
    const verdict = canEdit(subject, numbers.length + limited.length > 0, "Wrong values");
    return verdict === true ? subject.request.step.options.by !== "world" : verdict;
  },

  async play(subject, run) {
    const { numbers, limited } = targetsOf(subject);
    const most = subject.isThorough ? MAX_FIELDS.thorough : MAX_FIELDS.usual;
    const prices = await pricesAmong(subject, numbers);
    const others = numbers.filter((field) => !prices.some((price) => price.field === field));
    for (const price of prices.slice(0, most)) await run(caseOf(subject, price.field, price));
    for (const field of others.slice(0, most)) await tryNumbers(subject, run, field);
    for (const field of limited.slice(0, most))
      await run(caseOf(subject, field, { type: "text", value: pastItsLimit(field) }));

    const left = [prices.map(({ field }) => field), others, limited].flatMap((fields) => fields.slice(most));
    const what = `Wrong values for ${left.map(({ name }) => name).join(", ")} in "${subject.request.step.title}"`;
    if (left.length > 0)
      run.gap({ what, why: `${most} fields of each sort are tried. --depth all tries ${MAX_FIELDS.thorough}.` });
    if (numbers.length + limited.length === 0)
      run.held(`Looked for values to change in ${subject.request.route}`, "field-gone");
  },

  judge: judgeValue,
};

function targetsOf(subject: Subject): { numbers: NumberField[]; limited: ClassifiedField[] } {
  const { fields } = formOf(subject);
  const { controls } = subject.request.exchange;
  // A postcode is text, whatever it looks like. A number that the page sent by itself counts if it was written.
  const isQuantity = (field: NumberField): boolean =>
    field.kind === "input" || !controls
      ? /number|range/.test(`${field.type} ${field.control?.type}`) || homesOf(subject, field).length > 0
      : homesOf(subject, field).some(wasWritten);
  const byUse = ({ control, min, kind }: NumberField): number =>
    Number(control?.touched ?? false) + Number(min !== undefined) + Number(kind === "input");
  const numbers = numbersIn(fields, controls)
    .filter(isQuantity)
    .sort((left, right) => byUse(right) - byUse(left));
  const hasLimit = ({ control }: ClassifiedField): boolean =>
    control?.options !== undefined || (control?.maxLength ?? Number.POSITIVE_INFINITY) < MAX_LENGTH_TRIED;
  const limited = fields.filter(
    (field) =>
      field.kind === "input" &&
      field.storedIn.length > 0 &&
      hasLimit(field) &&
      !numbers.some(({ id }) => id === field.id),
  );
  // One line of a list stands for the others.
  return { numbers: uniqueBy(numbers, ({ id }) => id.replace(/[#\d]+/g, "")), limited };
}

async function tryNumbers(subject: Subject, run: CaseRunner<ValueCase>, field: NumberField): Promise<void> {
  await subject.replayer.rewind();
  const isSigned = field.min === undefined && (await isKnownNegative(subject, field));
  const parents = await parentRowsOf(subject.replayer, subject.request.prompt);
  const rates = parents.flatMap(({ numbers }) => [...numbers.values()]);
  // A request that makes a row for each unit would make two billion.
  const makesOneEach = field.number > 1 && subject.request.prompt.some(({ inserted }) => inserted === field.number);
  for (const value of wrongNumbers(field).filter((one) => one !== HUGE || !makesOneEach)) {
    const { verdict, symptom } = await run(caseOf(subject, field, { type: "number", field, value, isSigned, rates }));
    if (verdict === "broken" && !symptom?.question) return;
  }
}

/** Simplest first. */
export function wrongNumbers({ number, min, max, step = 1, control }: NumberField): number[] {
  const options = control?.options?.map(Number).filter(Number.isFinite) ?? [];
  const pastMin = min === undefined ? [] : [rounded(min - step)];
  const pastMax = max !== undefined ? [rounded(max + step)] : options.length > 0 ? [Math.max(...options) + 1] : [];
  const fraction = Number.isInteger(number) && Number.isInteger(step) ? [Math.max(min ?? 1, 1) + 0.5] : [];
  const negative = (min ?? 0) <= -1 ? [] : [-1];
  return [...new Set([...negative, 0, ...pastMin, ...pastMax, ...fraction, HUGE])].filter((value) => value !== number);
}

async function isKnownNegative(subject: Subject, field: NumberField): Promise<boolean> {
  const { request, replayer } = subject;
  const alike = exchangesOf(subject.replayer.options.journeyRun).filter(
    ({ event }) => event.route === request.exchange.event.route,
  );
  const sent = alike.flatMap((exchange) => fieldsOf(exchange.request));
  if (sent.some(({ name, value }) => name === field.name && Number(value) < 0)) return true;

  const homes = homesOf(subject, field);
  // In a ledger, a transfer's own amount stands beside its negative.
  const written = cellsOf(request.prompt);
  for (const { table, column } of homes) {
    if (written.some((cell) => cell.table === table && cell.column === column && Number(cell.after) < 0)) continue;
    const sample = `select ${pg.escapeIdentifier(column)}::numeric as value from ${replayer.rig.state.shapes().get(table)?.sqlName} limit ${ROWS_SAMPLED}`;
    const { rows } = await replayer.rig.sandbox.pool.query(`select from (${sample}) sample where value < 0 limit 1`);
    if (rows.length > 0) return true;
  }
  return false;
}

function pastItsLimit({ value, control }: ClassifiedField): string {
  // At the front, so that an address keeps its shape.
  return control?.options ? NOT_AN_OPTION : value.padStart((control?.maxLength ?? 0) + 1, "x");
}

function caseOf({ request, replayer }: Subject, field: ClassifiedField, wrong: WrongValue): ValueCase {
  const isLong = wrong.type === "text" && wrong.value !== NOT_AN_OPTION;
  const said = isLong ? `of ${wrong.value.length} characters` : `= ${wrong.value}`;
  return {
    what: `Sent ${request.route} with ${field.name} ${said}`,
    replayer,
    orders: [[request.exchange.request]],
    play: withValues({ [field.id]: wrong.value }),
    wrong,
  };
}
