/**
 * A save that replaces a list first deletes its rows. If it is then refused or fails, and the deletion stays, the user has
 * lost what they had saved before. A request that is meant to delete is not judged here, and nor is a used-up token.
 */
import type { RowImage } from "../../model/tables.ts";
import { wasRefused } from "../../record/http/exchange.ts";
import { isWords } from "../../record/requests/cells.ts";
import { count } from "../../support/text/words.ts";
import { TORN_WRITE } from "../defects.ts";
import { insertsTo, rowsOf } from "../effects/effect.ts";
import type { Evidence, Symptom } from "../trial.ts";

const MAX_SAMPLES = 5;

export function lostToFailedSave({ attempt, comparer, request }: Evidence): Symptom | undefined {
  const [answer, retry] = attempt.answers;
  if (!answer || retry || !wasRefused(answer)) return undefined;
  for (const { table } of comparer.inView(attempt.effect)) {
    const [putBack, left] = [insertsTo(table, request.prompt), insertsTo(table, attempt.effect)];
    const references = comparer.columnsOf(table).filter((column) => column.references !== null);
    // The successful save keeps such a row: it writes the same words again, or ties the same two rows together.
    const isSame = (old: RowImage, row: RowImage): boolean =>
      Object.entries(old).some(
        ([name, value]) => value !== null && isWords(value) && /\s/.test(value) && row[name] === value,
      ) ||
      (references.length > 1 && references.every(({ name }) => row[name] === old[name]));
    const lost = rowsOf(attempt.effect, table)
      .flatMap(({ before, after }) => (before && !after ? [before] : []))
      .filter((old) => putBack.some((row) => isSame(old, row)) && !left.some((row) => isSame(old, row)));
    if (lost.length === 0) continue;
    return {
      defect: { ...TORN_WRITE, claim: "A save that is refused, or fails, keeps what was saved before." },
      reality: `The app answered ${answer.event.status ?? "nothing"}, and ${count(lost.length, "saved row")} of ${table} had been deleted.`,
      samples: lost.slice(0, MAX_SAMPLES).map((row) => {
        return { problem: "missing", table, key: comparer.keyOf(table, row), expected: row, actual: null };
      }),
      tables: [table],
      leadsWithHarm: true,
    };
  }
  return undefined;
}
