import type { Check } from "../project/check.ts";
import { count } from "../support/text/words.ts";
import type { CheckEnvironment, CheckOutcome } from "./outcome.ts";
import { sourcesOn } from "./read/source.ts";
import { inTransaction } from "./read/transaction.ts";
import { reconcile } from "./shadow/reconcile.ts";

const isComplete = (outcome: CheckOutcome): boolean => outcome.wrongRows.size >= outcome.wrong;

/**
 * Reads only the disputed keys of a broken shadow again. Gives nothing if that does not settle it, because they cannot
 * be picked out or only some have changed, and then every row must be read.
 */
export async function lookAtDisputed(
  check: Check,
  first: CheckOutcome,
  environment: CheckEnvironment,
): Promise<CheckOutcome | undefined> {
  const { narrowed } = first;
  if (!narrowed || (check.kind !== "shadow" && check.kind !== "breakdown")) return undefined;
  // Whatever fails here fails the whole reading too, which reports it.
  const second = await inTransaction(environment, "read only", async (client) => {
    const open = sourcesOn(client, environment);
    const sides = { actual: open("actual", narrowed.actual), from: open("from", narrowed.from) };
    return (await reconcile(check, sides, environment.signal)).outcome;
  }).catch(() => undefined);
  if (second?.verdict === "held") return isComplete(first) ? { ...second, rows: first.rows } : undefined;
  const staying = [...first.wrongRows].filter((row) => second?.wrongRows.has(row)).length;
  return staying >= (isComplete(first) ? first.wrong : 1) ? first : undefined;
}

/**
 * On a live database a snapshot can catch somebody between two of their transactions. A row is wrong only when it is
 * wrong in the same way in two snapshots taken some time apart.
 */
export function secondLook(first: CheckOutcome, second: CheckOutcome): CheckOutcome {
  if (first.verdict !== "broken" || second.verdict !== "broken") return second;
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
