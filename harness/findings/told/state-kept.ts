/**
 * A payment for the whole of an invoice marks it as paid, and a later step deletes or voids that payment. If the invoice
 * stays as it is, the app may have forgotten the way back. It may also be meant, so this is only ever a question.
 */
import type { TableShape } from "../../model/tables.ts";
import { isNumberType, isTimeType, numberColumns } from "../../model/values.ts";
import type { NamedRow } from "../../record/attribution/row-links.ts";
import { isByApp, type Journey, momentsOf, type Step } from "./not-given-back.ts";

export interface StateKept {
  /** As the settling step left it. */
  parent: NamedRow;
  column: string;
  child: NamedRow;
  setIn: Step;
  undoneIn: Step;
}

export function statesKeptIn(journey: Journey): StateKept[] {
  const { shapes, hints } = journey;
  const moments = momentsOf(journey);
  return moments.flatMap(({ step, rows }, index) =>
    rows.flatMap((child) => {
      const parent = rows.find(
        (row) => !child.before && child.parents.includes(row.name) && settles(child, row, shapes),
      );
      if (!parent) return [];
      const later = moments.slice(index + 1);
      // A refund is money that went back, and what it was for stays paid.
      const isVoided = ({ name, before, after }: NamedRow): boolean =>
        name === child.name &&
        (!after ||
          hints
            .undoneIn({ before, after })
            .some(
              (column) =>
                !hints.suggests("providerPayment", `${column} ${after[column]}`.replaceAll(/refunded/gi, "refund")),
            ));
      const undoing = later.find((moment) => isByApp(moment.step) && moment.rows.some(isVoided));
      const written = later.flatMap((moment) => moment.rows);
      const isReplaced = written.some(({ table, before }) => table === child.table && !before);
      const states = statesSetIn(parent, shapes);
      const hasMovedOn = written.some(
        ({ name, after }) => name === parent.name && states.some((column) => after?.[column] !== parent.image[column]),
      );
      const [column] = states;
      if (!undoing || !column || isReplaced || hasMovedOn) return [];
      return [{ parent, column, child, setIn: step, undoneIn: undoing.step }];
    }),
  );
}

/** The child holds an amount that the parent had already. A basket's total only follows its first line. */
function settles(child: NamedRow, { table, before, after }: NamedRow, shapes: Journey["shapes"]): boolean {
  const amountsOf = (of: string, row: NamedRow["before"]): number[] =>
    numberColumns(shapes.get(of) as TableShape, shapes).map(({ name }) => Number(row?.[name]));
  const due = after ? amountsOf(table, before) : [];
  return amountsOf(child.table, child.after).some((amount) => amount > 1 && due.includes(amount));
}

function statesSetIn({ table, before, after }: NamedRow, shapes: Journey["shapes"]): string[] {
  return (shapes.get(table)?.columns ?? [])
    .filter(({ type }) => !isNumberType(type) && !isTimeType(type))
    .map(({ name }) => name)
    .filter((name) => before?.[name] && before[name] !== after?.[name]);
}
