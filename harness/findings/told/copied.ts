/**
 * An edit that adds a row in place of changing one. The request names a row of the journey's, its form came filled with
 * that row's text, the row stays as it was, and the app now shows the text once more. A revision or a reply points at the
 * row that it follows, and a history is not shown beside it.
 */
import { type Cell, cellsOf, isWords } from "../../record/requests/cells.ts";
import { shownBy } from "../../record/requests/shown.ts";
import type { Save } from "./saves.ts";
import type { Surroundings } from "./unsaved.ts";

const ASKS_FOR_A_COPY = /copy|clone|duplicat|again|repeat|save.?as|template/i;

/** Gives the new row's cell that holds the text. */
export function copiedIn(save: Save, { steps, shapes }: Surroundings): Cell | undefined {
  const { step, exchange, entries, fields, cells, reads } = save;
  if (entries.length === 0 || ASKS_FOR_A_COPY.test(`${step.title} ${exchange.event.route}`)) return undefined;
  const loaded = (exchange.controls ?? []).flatMap(({ near, hidden, options, loaded }) =>
    near && !hidden && !options && isWords(loaded) ? loaded : [],
  );
  const named = fields.filter(({ kind }) => kind !== "input").map(({ value }) => value);
  const earlier = cellsOf(steps.slice(0, steps.indexOf(step)).flatMap(({ changes }) => changes));

  return cells.find(({ table, column, row, after }) => {
    const [key, ...more] = shapes.find(({ name }) => name === table)?.key ?? [];
    if (row.before || !after || !key || more.length > 0) return false;
    if (cells.some((one) => one.table === table && one.row.before)) return false;
    const original = earlier.findLast(
      (one) => one.table === table && one.column === column && named.includes(one.row.after?.[key] ?? "none"),
    );
    const id = original?.row.after?.[key];
    if (!id || !original?.after || !loaded.includes(original.after)) return false;
    const isEdited = entries.some(({ old, typed }) => old === original.after && typed === after);
    if ((after !== original.after && !isEdited) || cells.some((one) => one.after === id)) return false;

    const timesShown = (some: Save["reads"]["after"]): number[] =>
      some
        .map((read) => shownBy(read).filter(({ value }) => value === after || value === original.after).length)
        .filter((times) => times > 0);
    const sameAsLater = reads.before.filter(({ event }) =>
      reads.after.some((read) => read.event.route === event.route),
    );
    return (timesShown(reads.after)[0] ?? 0) > (timesShown(sameAsLater).at(-1) ?? Number.POSITIVE_INFINITY);
  });
}
