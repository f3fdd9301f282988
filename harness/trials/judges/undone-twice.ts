/**
 * A row is cancelled or refunded, and stock or money goes back. If a repeat finds the row cancelled already and gives
 * back as much again, it does not matter that the page still has the button. Only a name says that a state undoes
 * something, so this is a question.
 */
import { fieldsOf } from "../../record/requests/fields.ts";
import { isAmount, isSameAmount, type Move, movesIn, timesMade } from "../effects/amounts.ts";
import { symptomOf } from "../effects/changes.ts";
import type { Effect } from "../effects/effect.ts";
import type { Attempt } from "../replayer.ts";
import type { Evidence, Symptom } from "../trial.ts";

export function undoneTwice(evidence: Evidence): Symptom | undefined {
  const { attempt, serials, comparer, request, hints } = evidence;
  const { effect: once } = serials[0] as Attempt;
  const undone = undoneIn(once, evidence);
  // A repeat may rightly take the next row in line.
  if (undone.length === 0 || undoneIn(attempt.effect, evidence).length !== undone.length) return undefined;

  // A refund of a part names its amount, and may be made again.
  const asked = fieldsOf(request.exchange.request).filter(({ place }) => place !== "path");
  const isAskedFor = ({ by }: Move): boolean => asked.some(({ value }) => isSameAmount(Number(value), Math.abs(by)));
  const isOnlyCounted = (move: Move): boolean =>
    !isAmount(move) && (move.comesWithEdit || hints.suggests("version", move.column));
  const moves = movesIn(attempt.effect, comparer);
  const again = movesIn(once, comparer).filter((move) => timesMade(move, moves) === 2 && !isOnlyCounted(move));
  const [move] = again;
  if (!move || again.some(isAskedFor)) return undefined;
  return {
    ...symptomOf(once, attempt.effect, comparer),
    reality: `${move.table}.${move.column} moved by ${move.by} a second time, although ${undone[0]} already.`,
    question: `May "${request.step.title}" take effect again once ${undone[0]}?`,
  };
}

/** One clause for each state that it set. */
function undoneIn(effect: Effect, { comparer, hints }: Evidence): string[] {
  return comparer.inView(effect).flatMap(({ table, rows }) =>
    rows.flatMap(({ before, after }) => {
      if (!before || !after) return [];
      return comparer
        .statesChangedIn(table, { before, after })
        .filter((column) => hints.saysUndone(column, after[column]))
        .map(
          (column) => `${table}.${column} ${hints.suggests("undoing", column) ? "was set" : `was "${after[column]}"`}`,
        );
    }),
  );
}
