import { count } from "../support/text/words.ts";
import type { CheckOutcome } from "./outcome.ts";

/**
 * On a live database a snapshot can catch somebody between two of their transactions. A row is wrong only when it is
 * wrong in the same way in two snapshots taken some time apart.
 */
export function secondLook(first: CheckOutcome, second: CheckOutcome): CheckOutcome {
  if (first.verdict !== "broken" || second.verdict !== "broken") return second;
  const isComplete = (outcome: CheckOutcome): boolean => outcome.wrongRows.size >= outcome.wrong;
  const staysWrong = [...second.wrongRows].some((row) => first.wrongRows.has(row));
  const rows = second.rows - second.wrong;
  if (staysWrong || rows === 0 || !isComplete(first) || !isComplete(second)) return second;
  const note = `${count(second.wrong, "row")} changed between two snapshots and could not be judged.`;
  return {
    verdict: "held",
    rows,
    wrong: 0,
    summary: "",
    samples: [],
    wrongRows: new Set(),
    disputed: [],
    notes: [note],
  };
}
