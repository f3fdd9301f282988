/**
 * The page still offers a request after its subject was closed, so the app may well mean to take it. It is asked about
 * only when it undoes the closing's own work: it moves an amount that a cancellation gave back, or adds a row where a
 * merge has just moved them all away.
 */
import { formerParentsOf, namedRowsIn } from "../../record/attribution/row-links.ts";
import { isAmount, movesIn } from "../effects/amounts.ts";
import type { Effect } from "../effects/effect.ts";
import type { Shapes } from "../offers/own-rows.ts";
import type { Defect, Evidence } from "../trial.ts";

export const AFTER_CLOSING: Defect = {
  kind: "wrong-time",
  claim: "What has been cancelled or merged stays so.",
  control: "The request was sent as a freshly loaded page would send it.",
};

export interface Closed {
  /** What the later step wrote. */
  closing: Effect;
  shapes: Shapes;
}

export function undoesClosing(
  { attempt, comparer, hints }: Pick<Evidence, "attempt" | "comparer" | "hints">,
  { closing, shapes }: Closed,
): string | undefined {
  const closed = namedRowsIn(closing, shapes).filter(({ before, after }) => before && after);
  const written = namedRowsIn(comparer.inView(attempt.effect), shapes);
  const reopens = (name: string): boolean =>
    written.some((row) => row.name === name && comparer.statesChangedIn(row.table, row).length > 0);
  const reached = closed.filter(
    ({ name }) => !reopens(name) && written.some((row) => row.name === name || row.parents.includes(name)),
  );

  const cancelled = reached.find((row) => hints.undoneIn(row).length > 0);
  const givenBack = movesIn(closing, comparer).filter((move) => isAmount(move) && move.table !== cancelled?.table);
  const again = movesIn(attempt.effect, comparer).find(({ place }) => givenBack.some((move) => move.place === place));
  if (cancelled && again)
    return `${again.table}.${again.column} moved by ${again.by} for a row of ${cancelled.table} that had given it all back.`;

  for (const { table, parents } of written.filter(({ before }) => !before)) {
    const emptied = reached.find(
      ({ name }) =>
        parents.includes(name) &&
        closed.some(
          (row) => row.table === table && formerParentsOf(row, shapes).includes(name) && !row.parents.includes(name),
        ),
    );
    if (emptied) return `${table} got a row under a row of ${emptied.table} whose others had been moved away.`;
  }
  return undefined;
}
