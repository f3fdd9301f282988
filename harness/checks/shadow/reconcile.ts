/** Reconciles a shadow: reads each side once, in whatever order it comes, puts it aside, and matches the two by key. */
import { setImmediate as yieldToEvents } from "node:timers/promises";
import type { Shadow } from "../../project/check.ts";
import { type Cells, cellOf } from "../compare/cell.ts";
import { type Layout, layoutOf } from "../compare/layout.ts";
import { matcherFor } from "../compare/match.ts";
import { Tally } from "../compare/tally.ts";
import { type CheckOutcome, unverified } from "../outcome.ts";
import type { Source, SourceColumn } from "../read/source.ts";
import { Expectation } from "./derive.ts";
import { Spill } from "./spill.ts";

export interface Sides {
  actual: Source;
  from: Source;
}

export async function reconcile(
  shadow: Shadow,
  sides: Sides,
  signal: AbortSignal,
): Promise<{ outcome: CheckOutcome; tally: Tally; copied: SourceColumn[] }> {
  const [expected, actual] = [new Spill(), new Spill()];
  try {
    const layout = await readActual(shadow, sides.actual, actual);
    const expectation = new Expectation(shadow, layout);
    const keep = (cells: Cells): void => expected.add(cells, layout.keyLength);
    let fromColumns: SourceColumn[] = [];
    await sides.from.scan((columns) => {
      fromColumns = columns;
      return (row) => expectation.derive(row, keep);
    });
    const columns = expectation.columns();

    const tally = new Tally(layout);
    const match = matcherFor(layout, tally);
    for (const [expectedPiece, actualPiece] of Spill.pieces(expected, actual)) {
      match(expectedPiece, actualPiece);
      await yieldToEvents();
      signal.throwIfAborted();
    }
    const copied = fromColumns.filter(({ name }) => expectation.copies(name));
    return { outcome: outcomeOf(tally, columns), tally, copied };
  } finally {
    expected.close();
    actual.close();
  }
}

export function shadowLayout({ key, tolerance = {} }: Shadow, columns: SourceColumn[]): Layout {
  // A tolerance on text that was read from a page or an API says that it is a number.
  const isNumberInText = ({ name, kind, guessed }: SourceColumn): boolean =>
    guessed === true && kind === "text" && Object.hasOwn(tolerance, name);
  const typed = columns.map(
    (column): SourceColumn => (isNumberInText(column) ? { ...column, kind: "number" } : column),
  );
  return layoutOf(typed, key, tolerance);
}

async function readActual(shadow: Shadow, source: Source, spill: Spill): Promise<Layout> {
  let found: Layout | undefined;
  await source.scan((sourceColumns) => {
    found = shadowLayout(shadow, sourceColumns);
    const { columns, keyLength } = found;
    const cells: Cells = [];
    return (row) => {
      let index = 0;
      for (const { name, kind } of columns) cells[index++] = cellOf(row[name], kind);
      spill.add(cells, keyLength);
    };
  });
  // A function that returned no rows named no columns either. Every derived row is then missing.
  const keyOnly = shadow.key.map((name): SourceColumn => ({ name, kind: "text" }));
  return found ?? layoutOf(keyOnly, shadow.key);
}

function outcomeOf(tally: Tally, { compared, leftOut }: { compared: string[]; leftOut: string[] }): CheckOutcome {
  if (tally.rows === 0) return unverified("There are no rows on either side, so nothing was compared.");
  return {
    verdict: tally.wrong === 0 ? "held" : "broken",
    rows: tally.rows,
    wrong: tally.wrong,
    summary: tally.summary(),
    samples: tally.evidence.samples(),
    wrongRows: tally.evidence.identities,
    disputed: [],
    columns: { compared, differing: [...tally.differingColumns] },
    ...(leftOut.length > 0 && { notes: [`Not compared, because \`derive\` leaves them out: ${leftOut.join(", ")}.`] }),
  };
}
