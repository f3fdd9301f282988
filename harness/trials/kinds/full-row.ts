/**
 * A test leaves the optional fields of a row empty, so it cannot see an edit wipe them. Those that some form of the
 * journey offers are filled in, and the page then makes the same edit.
 */
import { exchangesOf } from "../../journey/journey-run.ts";
import type { RowImage } from "../../model/tables.ts";
import { isNumberType, isTimeType } from "../../model/values.ts";
import type { FormControl } from "../../record/http/exchange.ts";
import { type Cell, cellsOf, isSameName, placeOf } from "../../record/requests/cells.ts";
import { setValues } from "../../stores/postgres/faults/nudge.ts";
import { type Filled, type FullRowCase, judgeFullRow } from "../judges/full-row.ts";
import { signsIn } from "../offers/once.ts";
import { anotherValue } from "../requests/allowed-values.ts";
import { isEmpty, type Sort, sortOf } from "../requests/homes.ts";
import { throughPage } from "../requests/refill.ts";
import type { Subject, Trial } from "../trial.ts";

export const fullRow: Trial<FullRowCase> = {
  kind: "full-row",
  name: "full row",
  round: "values",
  trigger: "person",
  defect: {
    kind: "wiped",
    claim: "A save keeps what the user did not touch.",
    control: "The page was loaded after the row had been filled in, and the same buttons were pressed.",
  },

  applies(subject) {
    const { request, replayer, recipe } = subject;
    if (request.step.options.by === "world" || signsIn(replayer.options.journeyRun, request)) return false;
    return recipe !== undefined || fillable(subject).length > 0;
  },

  async play(subject, run) {
    const { request, replayer: usual } = subject;
    const { rig, comparer } = usual;
    const filled = fillable(subject);
    if (filled.length === 0) return run.held(`Looked for empty fields in ${request.route}`, "field-gone");
    const what = `Filled in ${filled.map(({ cell }) => placeOf(cell)).join(", ")}, and then did "${request.step.title}"`;
    const replayer = usual.variant({
      async prepare() {
        for (const { cell, value } of filled) {
          const table = rig.state.shapes().get(cell.table);
          const key = Object.values(comparer.keyOf(cell.table, cell.row.before as RowImage)) as string[];
          if (table) await setValues(rig.sandbox.pool, { table, key }, { [cell.column]: value });
        }
      },
    });
    // The values were put in behind the app's back, so a check could blame the app for what it lacks.
    replayer.checks = [];
    const page = await throughPage(replayer, []);
    if (!page) return run.untried(what, "not-set-up", "A fresh load of the page did not lead to the request.");
    await run({ what, replayer, orders: [], filled, ...page });
  },

  judge: judgeFullRow,
};

/** The empty columns of the rows that the request changes, for which the user has seen a control and has not used it here. */
function fillable({ request, replayer }: Subject): Filled[] {
  const { comparer, options } = replayer;
  const controls = exchangesOf(options.journeyRun).flatMap((exchange) => exchange.controls ?? []);
  const used = (request.exchange.controls ?? []).filter(({ near, touched }) => near && touched);
  const isFor = ({ column }: Cell, { name, label }: FormControl): boolean => isSameName(name || label, column);
  return cellsOf(comparer.inView(request.prompt)).flatMap((cell): Filled[] => {
    const { table, column, row, before, after } = cell;
    const type = comparer.columnsOf(table).find(({ name }) => name === column)?.type;
    const hasKey = row.before && Object.keys(comparer.keyOf(table, row.before)).length > 0;
    if (!type || !hasKey || !row.after || !isEmpty(before) || !isEmpty(after)) return [];
    const control = controls.find((one) => isFor(cell, one) && !one.locked && fits(sortOf(one), type));
    const sort = control && sortOf(control);
    if (!control || !sort || used.some((one) => isFor(cell, one))) return [];
    const value = sort === "tick" ? "t" : anotherValue({ ...control, value: "" }, sort);
    return value ? [{ cell, value, sort, label: control.label || control.name }] : [];
  });
}

function fits(sort: Sort | undefined, type: string): boolean {
  if (sort === "tick" || type === "boolean") return sort === "tick" && type === "boolean";
  if (sort === "number") return isNumberType(type);
  if (sort === "day") return isTimeType(type);
  return sort === "choice" || (sort === "text" && /^(text|character varying|citext)$/.test(type));
}
