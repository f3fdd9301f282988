/** A reading of whole writes: what they take from one row or column, they give to another. */
import type { Table } from "../rows/catalog.ts";
import { amountOf, type Span } from "../rows/state.ts";
import { isClose, nameOf, type Observation, type Reading, toleranceOf } from "./reading.ts";

export interface Pool {
  table: Table;
  column: string;
}

/** It measures what the write gave against what it took. The parts of an observation are the rows that moved. */
export function isConserved(pools: [Pool, ...Pool[]]): Reading {
  const [{ table, column }] = pools;
  const reads = pools.map((pool) => nameOf(pool.table, pool.column));
  const observe = (span: Span): Observation[] => {
    const moves = pools
      .flatMap((pool) =>
        (span.changes.get(pool.table) ?? []).map((change) => {
          return { change, from: amountOf(change.before, pool.column), to: amountOf(change.after, pool.column) };
        }),
      )
      .filter(({ from, to }) => from !== to);
    const row = moves[0]?.change.after ?? moves[0]?.change.before;
    if (!row) return [];
    const given = moves.reduce((sum, { from, to }) => sum + Math.max(0, to - from), 0);
    const taken = moves.reduce((sum, { from, to }) => sum + Math.max(0, from - to), 0);
    // Rows that trade places in a list, or a row that is replaced by its copy, move no amount.
    const sorted = (side: "from" | "to"): string => String(moves.map((move) => move[side]).sort());
    const telling = sorted("from") !== sorted("to") && isClose(given, taken, toleranceOf(table, column)) ? taken : 0;
    const after = { stored: given, expected: taken, telling };
    return [{ id: "", row, after, storedMoved: given > 0, parts: moves.map(({ change }) => change) }];
  };
  const name = `a write conserves ${reads.join(" + ")}`;
  return {
    ...{
      kind: "conserved",
      topic: name,
      name,
      table,
      column,
      reads,
      observe,
      tolerance: toleranceOf(table, column),
      links: [],
    },
    says: `a write gives as much ${reads.join(" or ")} as it takes`,
    tables: [...new Set(pools.map((pool) => pool.table))],
    conditions: pools.length - 1,
  };
}
