/**
 * Whether an edit kept the values that its row had been given. A page that was served from a cache never saw them, so a
 * form that sends one back empty is blamed only if the app showed the page some of them.
 */
import { type Exchange, wasRefused } from "../../record/http/exchange.ts";
import { type Cell, cellsOf, isSameName, placeOf } from "../../record/requests/cells.ts";
import { fieldsOf } from "../../record/requests/fields.ts";
import { shownBy } from "../../record/requests/shown.ts";
import { quoted } from "../effects/changes.ts";
import { holds, isEmpty, type Sort } from "../requests/homes.ts";
import type { Evidence, Judgement, TrialCase } from "../trial.ts";

export interface Filled {
  /** As the journey's request left it. */
  cell: Cell;
  value: string;
  sort: Sort;
  label: string;
}

export interface FullRowCase extends TrialCase {
  filled: Filled[];
  /** All that the page asked for in the latest attempt. */
  exchanges(): Exchange[];
}

export function judgeFullRow(
  { attempt, comparer, request }: Evidence,
  { filled, exchanges }: Pick<FullRowCase, "filled" | "exchanges">,
): Judgement {
  const [answer] = attempt.answers;
  if (!answer || wasRefused(answer)) return { verdict: "unverified", reason: "wrote-nothing" };
  const keyOf = ({ table, row }: Cell): string => JSON.stringify(comparer.keyOf(table, row.before ?? {}));
  const cells = cellsOf(attempt.effect).filter(({ row }) => row.before && row.after);
  const wiped = filled.flatMap((one) => {
    const now = cells.find((cell) => placeOf(cell) === placeOf(one.cell) && keyOf(cell) === keyOf(one.cell));
    return now && !isEmpty(now.before) && isEmpty(now.after) ? { ...one, cell: now } : [];
  });
  const isSent = ({ cell }: Filled): boolean =>
    fieldsOf(answer.request).some(({ name }) => isSameName(name, cell.column));
  const shown = exchanges().slice(0, exchanges().indexOf(answer)).flatMap(shownBy);
  const wasShown = filled.some(({ cell, value, sort }) =>
    shown.some((one) => (sort === "text" || isSameName(one.name, cell.column)) && holds(one.value, value, sort)),
  );
  const blamed = wiped.filter((one) => wasShown || !isSent(one));
  const [first] = blamed;
  if (!first)
    return wiped.length > 0
      ? { verdict: "unverified", reason: "values-unclear" }
      : { verdict: "held", reason: "values-kept" };

  // A button or a choice may be meant to clear what depends on it. Typing into one field is not.
  const touched = (answer.controls ?? []).filter((one) => one.near && one.touched);
  const onlyTyped = touched.length > 0 && touched.every(({ type }) => type === "text" || type === "textarea");
  const isInForm = answer.controls?.some(({ near, name }) => near && isSameName(name, first.cell.column));
  const isSure = onlyTyped && first.sort === "text" && wasShown && (isInForm || answer.request.method === "PATCH");
  return {
    verdict: "broken",
    reason: "value-wiped",
    symptom: {
      reality: `"${request.step.title}" wipes ${placeOf(first.cell)}, which held ${quoted(first.cell.before)} and was not touched.`,
      samples: blamed.map(({ cell: { table, column, row, before, after } }) => {
        const key = comparer.keyOf(table, row.before ?? {});
        return { problem: "differs", table, key, expected: { [column]: before }, actual: { [column]: after } };
      }),
      tables: [first.cell.table],
      question: isSure ? undefined : `Is "${request.step.title}" meant to clear ${first.label}?`,
      leadsWithHarm: true,
    },
  };
}
