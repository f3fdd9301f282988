/** Between the loading of a form and its saving, another change lands on its row. */
import type { NameHints } from "../../model/name-hints.ts";
import type { RowChange, RowImage } from "../../model/tables.ts";
import { isEpoch, isTimeType, numberColumns } from "../../model/values.ts";
import { type Cell, cellsOf, isSameName, isWords, wasWritten } from "../../record/requests/cells.ts";
import type { ClassifiedField } from "../../record/requests/classify.ts";
import { fieldsOf, withFields } from "../../record/requests/fields.ts";
import { isOpaque, shareSubject } from "../../record/requests/hints.ts";
import { setValues } from "../../stores/postgres/faults/nudge.ts";
import { rounded } from "../effects/amounts.ts";
import { judgeStale, type StaleCase } from "../judges/stale.ts";
import { canEdit, formOf, isAbout, type NumberField, numbersIn, SCALES, sendOnce } from "../requests/form.ts";
import type { Subject, Trial } from "../trial.ts";

const MAX_CASES = { usual: 2, thorough: 8 };
/** Smaller numbers are equal by chance too often to tie a field to a column of another name. */
const MIN_TELLING_NUMBER = 10;
const MOMENT = /^\d{4}-\d\d-\d\d[T ]\d/;

/** A value of the row that somebody else will change. */
interface Target {
  cell: Cell;
  newer: string;
  /** The field that carries it untouched, if it is an amount. */
  field?: NumberField;
}

export const staleForm: Trial<StaleCase> = {
  kind: "stale-form",
  name: "stale form",
  round: "values",
  trigger: "person",
  defect: {
    kind: "stale-form",
    claim: "Saving a form does not undo a newer change that the user never saw.",
    control:
      "The rewound request did what it did in the journey, and only this value of the row was changed before it.",
  },

  applies: (subject) =>
    subject.request.step.options.by !== "world" && canEdit(subject, targetsOf(subject).length > 0, "A stale form"),

  async play(subject, run) {
    const targets = targetsOf(subject).slice(0, subject.isThorough ? MAX_CASES.thorough : MAX_CASES.usual);
    if (targets.length === 0) return run.held(`Looked for untouched amounts in ${subject.request.route}`, "field-gone");
    for (const target of targets) await run(caseOf(subject, target));
  },

  judge: judgeStale,
};

function caseOf(subject: Subject, { cell, newer, field }: Target): StaleCase {
  const { request, replayer: usual } = subject;
  const { table, column, row } = cell;
  const raw = request.exchange.request;
  const key = usual.comparer.keyOf(table, row.before ?? {});
  const shape = usual.rig.state.shapes().get(table);
  // A real change would move the row's version and its time of change too, and the app may go by those.
  const values = {
    ...Object.fromEntries(stampsOf(subject, row).map((one) => [one.column, one.after])),
    [column]: newer,
  };
  const prepare = async (): Promise<void> => {
    if (shape) await setValues(usual.rig.sandbox.pool, { table: shape, key: Object.values(key) as string[] }, values);
  };
  const replayer = usual.variant({ prepare });
  // The change is made behind the app's back, so a check could blame the app for what it lacks.
  replayer.checks = [];
  return {
    what: `Changed ${table}.${column}${field ? ` to ${newer}` : ""}, and then sent ${request.route} as it was loaded`,
    replayer,
    orders: field ? [[], [withFields(raw, { [field.id]: field.number + 1 })]] : [[]],
    play: async (player) => [await sendOnce(player, await player.ready())],
    change: { table, column, key, loaded: cell.before ?? "", newer },
    version: versionOf(subject, row)?.name,
    amount: field && { field: field.name, movedBy: moverOf(subject, cell) },
  };
}

/** Amounts that are known to move come first. A form that sends a version and no amount has its text changed instead. */
function targetsOf(subject: Subject): Target[] {
  const { request, replayer } = subject;
  const { comparer, rig } = replayer;
  const { fields } = formOf(subject);
  const cells = cellsOf(comparer.inView(request.prompt)).filter(
    ({ table, column, row }) =>
      row.before && row.after && column in row.after && rig.state.shapes().get(table)?.key.length,
  );
  const isUntouched = ({ control }: NumberField): boolean =>
    !control?.touched && !control?.options && control?.type !== "checkbox";
  const amounts = numbersIn(fields, request.exchange.controls)
    .filter(isUntouched)
    .flatMap((field): Target[] => {
      const cell = cellOf(subject, field, cells);
      const loaded = Number(cell?.before);
      return cell ? [{ cell, field, newer: String(rounded(loaded >= 1 ? loaded - 1 : loaded + 2)) }] : [];
    });
  const weightOf = ({ cell }: Target): number =>
    (moverOf(subject, cell) ? 2 : 0) + Number(rig.hints.suggests("runningAmount", cell.column));
  const distinct = amounts.filter(({ cell }, index) => amounts.findIndex((other) => other.cell === cell) === index);
  if (distinct.length > 0) return distinct.sort((left, right) => weightOf(right) - weightOf(left));

  const isSent = ({ after }: Cell): boolean => fields.some(({ kind, value }) => kind === "input" && value === after);
  const edits = cells
    .filter((cell) => isSent(cell) && versionOf(subject, cell.row))
    .sort((a, b) => Number(wasWritten(a)) - Number(wasWritten(b)));
  return edits.flatMap((cell) => otherValueOf(subject, cell).map((newer) => ({ cell, newer }))).slice(0, 1);
}

/** The number column that had the field's value before the save and after it. */
function cellOf({ replayer }: Subject, field: NumberField, cells: Cell[]): Cell | undefined {
  const equal = cells.filter(
    (cell) =>
      cell.before !== null &&
      !wasWritten(cell) &&
      replayer.comparer.numbersOf(cell.table).includes(cell.column) &&
      SCALES.some((scale) => isAbout(Number(cell.before), field.number * scale)),
  );
  return (
    equal.find(({ column }) => isSameName(column, field.name)) ??
    equal.find(({ column }) => shareSubject(column, `${field.name} ${field.control?.label ?? ""}`)) ??
    (equal.length === 1 && field.number >= MIN_TELLING_NUMBER ? equal[0] : undefined)
  );
}

/** One that differs from both the old value and the saved one. */
function otherValueOf({ replayer }: Subject, { table, column, before, after }: Cell): string[] {
  if (replayer.comparer.numbersOf(table).includes(column))
    return [String(rounded(Math.max(Number(before), Number(after)) + 1))];
  const type = replayer.comparer.columnsOf(table).find(({ name }) => name === column)?.type ?? "";
  return /^(text|character varying)$/.test(type) && isWords(after ?? "") ? [`Z${(before ?? "").slice(1)}z`] : [];
}

/** What the app changes in a row whenever it saves it: a count that goes up by one, a time, a token. */
function stampsOf(subject: Subject, row: RowChange): Cell[] {
  const sent = formOf(subject).fields.filter(({ kind }) => kind === "input");
  const { comparer } = subject.replayer;
  return cellsOf(subject.request.prompt).filter((cell) => {
    const { table, column, before, after } = cell;
    if (cell.row !== row || !wasWritten(cell) || after === null || !(column in (row.after as RowImage))) return false;
    const type = comparer.columnsOf(table).find(({ name }) => name === column)?.type ?? "";
    const isStamp = Number(after) - Number(before) === 1 || isTimeType(type) || isEpoch(after) || isOpaque(after);
    return isStamp && before !== null && !sent.some(({ name, value }) => value === after && shareSubject(name, column));
  });
}

function versionOf(subject: Subject, row: RowChange): ClassifiedField | undefined {
  return versionAmong(formOf(subject).fields, stampsOf(subject, row), row, subject.replayer.rig.hints);
}

/**
 * A page may send the whole row back, counts and times included, so a version has to be a hidden input or named as one.
 * Being hidden shows nothing in a form that also hides a time which no save changes, such as that of the row's creation.
 */
export function versionAmong(
  fields: ClassifiedField[],
  stamps: Pick<Cell, "column" | "before">[],
  { before: loaded, after: saved }: RowChange,
  hints: NameHints,
): ClassifiedField | undefined {
  const isHidden = ({ name, value, control }: ClassifiedField): boolean =>
    control?.type === "hidden" && control.name === name && !/^\d{1,9}$/.test(value);
  const isFixedTime = ({ name, value }: ClassifiedField): boolean =>
    MOMENT.test(value) &&
    Object.entries(loaded ?? {}).some(
      ([column, stored]) => isSameName(column, name) && stored === saved?.[column] && isSameMoment(stored ?? "", value),
    );
  const echoesRow = fields.some((field) => isHidden(field) && isFixedTime(field));
  return fields.find((field) => {
    const { name, value, control, kind } = field;
    const stamp = stamps.find(({ before, column }) => isSameMoment(before ?? "", value) && shareSubject(name, column));
    const isMeant = (): boolean => (isHidden(field) && !echoesRow) || hints.suggests("version", name);
    return stamp && (kind !== "input" || !control) && isMeant();
  });
}

function isSameMoment(stored: string, sent: string): boolean {
  return stored === sent || (/^\d{4}-/.test(sent) && Date.parse(stored) === Date.parse(sent));
}

/** Another route of the journey that changed the column to a number which it was not sent. */
function moverOf({ request, replayer }: Subject, { table, column }: Cell): string | undefined {
  const shapes = replayer.rig.state.shapes();
  const shape = shapes.get(table);
  if (!shape || !numberColumns(shape, shapes).some(({ name }) => name === column)) return undefined;
  const mover = replayer.options.journeyRun.steps.find(({ changes, sends, queries }) => {
    const sent = sends
      .flatMap(({ exchange }) => fieldsOf(exchange.request))
      .filter(({ name }) => shareSubject(name, column));
    const wasSent = (after: string | null): boolean =>
      sent.some(({ value }) => SCALES.some((scale) => isAbout(Number(value) * scale, Number(after))));
    const moves = cellsOf(changes.filter((change) => change.table === table)).filter(
      (cell) => cell.column === column && cell.before !== null && cell.after !== null && wasWritten(cell),
    );
    const isOwn = sends.some(({ exchange }) => exchange.event.route === request.exchange.event.route);
    return !isOwn && !queries.some(({ writes }) => writes) && moves.some(({ after }) => !wasSent(after));
  });
  return mover && `"${mover.title}"`;
}
