/**
 * A test changes one line of an order and removes another, so no line goes through both. Here a request is sent for the
 * actor's other rows of the same table, those that an earlier step has changed, and the totals have to hold.
 */
import type { NamedRow } from "../../record/attribution/row-links.ts";
import { whyUneditable } from "../../record/requests/fields.ts";
import { judgeByTotals, totalsOf } from "../judges/totals.ts";
import { ownRowsAt, type Pointer, pointersIn } from "../offers/own-rows.ts";
import { withValues } from "../requests/form.ts";
import type { Subject, Trial } from "../trial.ts";

const MAX_ROWS = { usual: 1, thorough: 4 };

export const otherRow: Trial = {
  kind: "other-row",
  name: "other row",
  round: "pairs",
  trigger: "replay",
  defect: {
    kind: "mismatch",
    claim: "Counts and totals hold for a row that was changed before.",
    control: "The same check held when the request was sent for the row beside it.",
  },

  applies: (subject) => totalsOf(subject.replayer).length > 0 && siblingsOf(subject).length > 0,

  async play(subject, run) {
    const { request, replayer: usual, isThorough } = subject;
    const replayer = usual.variant({});
    replayer.checks = totalsOf(usual);
    for (const { pointer, row } of siblingsOf(subject).slice(0, MAX_ROWS[isThorough ? "thorough" : "usual"])) {
      await run({
        what: `Sent ${request.route} for a row of ${row.table} that an earlier step had changed`,
        replayer,
        orders: [[request.exchange.request]],
        play: withValues({ [pointer.id]: row.name.slice(row.table.length + 1) }),
      });
    }
  },

  judge: judgeByTotals,
};

/** They have a parent in common with the row that the request names. */
function siblingsOf({ request, replayer }: Subject): { pointer: Pointer; row: NamedRow }[] {
  const { journeyRun } = replayer.options;
  if (request.step.options.by === "world" || whyUneditable(request.exchange.request)) return [];
  const own = ownRowsAt(journeyRun, request);
  const pointers = pointersIn(journeyRun, request, own);
  return pointers.flatMap((pointer) => {
    const named = own.get(pointer.row ?? "");
    if (!named || named.name !== `${named.table} ${pointer.value}`) return [];
    const isSibling = ({ table, name, before, after, parents }: NamedRow): boolean =>
      table === named.table &&
      Boolean(before && after) &&
      !pointers.some(({ row }) => row === name) &&
      parents.some((parent) => own.has(parent) && named.parents.includes(parent));
    return [...own.values()].filter(isSibling).map((row) => ({ pointer, row }));
  });
}
