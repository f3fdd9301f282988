/** An invariant asks one question of every row, and keeps only the rows that fail it. */

import type { Invariant } from "../project/check.ts";
import type { Row } from "../project/journey.ts";
import { callOnRow } from "../secrets/quoted-rows.ts";
import { count } from "../support/text/words.ts";
import { cellOf } from "./compare/cell.ts";
import { Evidence, shown } from "./compare/evidence.ts";
import type { Column } from "./compare/kind.ts";
import { Unverifiable } from "./compare/unverifiable.ts";
import { type CheckOutcome, unverified } from "./outcome.ts";
import { describeData, type Source } from "./read/source.ts";

export async function judgeInvariant(invariant: Invariant, over: Source): Promise<CheckOutcome> {
  const evidence = new Evidence();
  let rows = 0;
  let wrong = 0;
  await over.scan((columns) => (row) => {
    rows++;
    if (holds(invariant, row)) return;
    wrong++;
    if (!evidence.isFull) keepViolation(evidence, columns, row, columnsRead(invariant, row));
  });

  if (rows === 0) {
    return unverified(
      "`over` returned no rows, so nothing was checked. It should return every row, not only bad ones.",
    );
  }
  const [amount, verb] = wrong === 0 ? [rows, "keep"] : [wrong, "break"];
  return {
    verdict: wrong === 0 ? "held" : "broken",
    rows,
    wrong,
    summary: `${amount.toLocaleString("en-US")} of ${count(rows, "row")} ${verb}${amount === 1 ? "s" : ""} the rule`,
    samples: evidence.samples(),
    wrongRows: evidence.identities,
    disputed: [],
  };
}

function holds(invariant: Invariant, row: Row): boolean {
  const answer: unknown = callOnRow(() => invariant.holds(row), row);
  if (typeof answer === "boolean") return answer;
  throw new Unverifiable(
    `\`holds\` returned ${describeData(answer)} for ${describeData(row)}. It must return true or false.`,
  );
}

function columnsRead(invariant: Invariant, row: Row): Set<string | symbol> {
  const read = new Set<string | symbol>();
  const get = (target: Row, name: string | symbol): unknown => {
    read.add(name);
    return Reflect.get(target, name);
  };
  try {
    invariant.holds(new Proxy(row, { get }));
  } catch {
    // A function that cannot take a proxy has fewer of its numbers shown.
  }
  return read;
}

/** An invariant declares no key, so its samples go by `id`, or else by the first column. */
function keepViolation(evidence: Evidence, columns: Column[], row: Row, read: Set<string | symbol>): void {
  const id = columns.filter(({ name }) => name === "id");
  const keyColumns = id.length > 0 ? id : columns.slice(0, 1);
  const key = keyColumns.map(({ name, kind }) => cellOf(row[name], kind));
  const cells = columns.map(({ name, kind }) => cellOf(row[name], kind));
  const actual = shown(columns, cells);
  const disputed = columns.filter(({ name, kind }) => kind === "number" && read.has(name)).map(({ name }) => name);
  evidence.add(key, { problem: "violates", key: shown(keyColumns, key), expected: null, actual, disputed }, cells);
}
