/** A control's home is the column that holds its value once the form has been saved. */
import type { FormControl } from "../../record/http/exchange.ts";
import { type Cell, cellsOf, isSameName, isWords, wasWritten } from "../../record/requests/cells.ts";
import { shareSubject } from "../../record/requests/hints.ts";
import type { Subject } from "../trial.ts";
import { formOf, isAbout, SCALES } from "./form.ts";

export type Sort = "text" | "number" | "day" | "tick" | "choice";

export interface Home {
  control: FormControl;
  sort: Sort;
  cell: Cell;
}

const SORTS: Record<string, Sort> = {
  ...{ text: "text", textarea: "text", tel: "text", url: "text" },
  ...{ number: "number", date: "day", checkbox: "tick", select: "choice", radio: "choice" },
};
const DECIMAL = /^\d+\.\d+$/;
/** Smaller numbers are equal by chance too often to tie a control to a column of another name. */
const MIN_TELLING_NUMBER = 10;

export function sortOf({ type, value }: FormControl): Sort | undefined {
  return type === "text" && DECIMAL.test(value) ? "number" : SORTS[type];
}

/** Commas mark thousands. */
export function numberIn(typed: string): number {
  return Number(typed.replaceAll(",", ""));
}

export function isEmpty(stored: string | null): boolean {
  return stored === null || stored === "" || stored === "f" || stored === "false";
}

/** Whether a column's value is what a control of that sort shows as `value`. */
export function holds(stored: string | null, value: string, sort: Sort): boolean {
  if (value === "") return isEmpty(stored) || (sort === "tick" && stored === "0");
  if (stored === null || stored === "") return false;
  if (sort === "tick") return ["t", "true", "1"].includes(stored);
  if (sort === "number") return SCALES.some((scale) => isAbout(Number(stored), numberIn(value) * scale));
  if (sort === "day") return stored.startsWith(value);
  return stored.replaceAll("\r\n", "\n").trim() === value.trim();
}

/** Those of the controls that the user can change in the request's form. An empty one is known by its name alone. */
export function homesIn(subject: Subject): Home[] {
  const { request, replayer } = subject;
  const { comparer } = replayer;
  const sent = formOf(subject).fields.flatMap(({ control }) => (control?.near ? control : []));
  // A button outside any form is near to controls that it has nothing to do with. A form may leave out an unchanged field.
  const isOfRequest = (control: FormControl): boolean =>
    sent.includes(control) || (sent.length > 0 && control.isInForm === true);
  const open = (request.exchange.controls ?? []).filter((one) => isOfRequest(one) && !one.hidden && !one.locked);
  const nameOf = ({ name, label }: FormControl): string => name || label;
  const controls = open.filter(
    (one) => nameOf(one) && !open.some((other) => other !== one && nameOf(other) === nameOf(one)),
  );
  // The row that was edited comes before a history's copy of it.
  const cells = cellsOf(comparer.inView(request.prompt))
    .filter(({ table, column, row }) => row.after && !(column in comparer.keyOf(table, row.after)))
    .sort((left, right) => Number(!left.row.before) - Number(!right.row.before));
  const homes = controls.flatMap((control) => homeOf(subject, control, cells) ?? []);
  const isTold = ({ control, sort }: Home): boolean => control.value !== "" && sort !== "tick";
  const rows = new Set(homes.filter((home) => isTold(home) || wasWritten(home.cell)).map(({ cell }) => cell.row));
  return homes.filter(({ cell }) => rows.has(cell.row));
}

function homeOf(subject: Subject, control: FormControl, cells: Cell[]): Home | undefined {
  const { name, label, value } = control;
  const isFigure = ({ table, column, after }: Cell): boolean =>
    subject.replayer.comparer.numbersOf(table).includes(column) && holds(after, value, "number");
  const sort = control.type === "text" && /^\d+$/.test(value) && cells.some(isFigure) ? "number" : sortOf(control);
  if (!sort) return undefined;
  const sentAs = formOf(subject).fields.find((field) => field.control === control)?.name ?? "";
  const holding = cells.filter(({ after }) => holds(after, value, sort));
  const named = holding.find(({ column }) => [name || label, sentAs].some((one) => isSameName(one, column)));
  if (value === "" || sort === "tick") return named && { control, sort, cell: named };

  const isTelling = sort === "number" ? Number(value) >= MIN_TELLING_NUMBER : isWords(value);
  const cell =
    named ??
    holding.find(({ column }) => shareSubject(column, `${name} ${sentAs} ${label}`)) ??
    (isTelling && holding.length === 1 ? holding[0] : undefined);
  return cell && { control, sort, cell };
}
