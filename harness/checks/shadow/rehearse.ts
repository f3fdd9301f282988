/**
 * Once branches are watched, V8 adds counters to every function that it compiles, and in the code that runs for each
 * row they would double the time of a big check. A function that has already run is compiled and stays without
 * them. So that code gets to run once beforehand, on rows that are made up. No result depends on it.
 */
import type pg from "pg";
import { shadow } from "../../project/check.ts";
import { layoutOf } from "../compare/layout.ts";
import { matcherFor } from "../compare/match.ts";
import { Tally } from "../compare/tally.ts";
import { columnOf } from "../read/source.ts";
import { rowReader } from "../read/stream-rows.ts";
import { Expectation } from "./derive.ts";
import { Spill } from "./spill.ts";

/** An integer, a bigint and a text column, and a row of them as Postgres sends it. */
const FIELDS = [23, 20, 25].map((dataTypeID) => ({ name: String(dataTypeID), dataTypeID }) as pg.FieldDef);
const ROW_MESSAGE = Buffer.from(`\0\x03${"\0\0\0\x011".repeat(FIELDS.length)}`);

export function rehearseComparison(): void {
  const key = ["23"];
  const layout = layoutOf(FIELDS.map(columnOf), key);
  const expectation = new Expectation(shadow("", { actual: "", from: "", key, derive: (row) => row }), layout);
  const row = rowReader(FIELDS)(ROW_MESSAGE, 0);
  const [expected, actual] = [new Spill(), new Spill()];
  for (const from of [row, row]) expectation.derive(from, (cells) => expected.add(cells, key.length));
  for (const from of [row, { ...row, 25: "" }]) expectation.derive(from, (cells) => actual.add(cells, key.length));
  for (const [left, right] of Spill.pieces(expected, actual)) {
    matcherFor(layout, new Tally(layout))(left, right);
    left.copyTo(0, right, 0);
  }
}
