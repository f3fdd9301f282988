/**
 * Measures a learned rule like any check. It takes steps in which the app kept the rule, spoils one write of each in
 * memory, and asks the same judge that trials ask. The database is not touched.
 */
import type { RowChange } from "../../model/tables.ts";
import type { Planting } from "../outcome.ts";
import { judgeSpan } from "./judge.ts";
import { nameOf, type Observation, type Reading } from "./readings/reading.ts";
import type { Table } from "./rows/catalog.ts";
import { amountOf, idOf, type Row, type Span } from "./rows/state.ts";
import type { LearnedRule } from "./rule.ts";
import { cleanUpsOf } from "./weigh.ts";

const MAX_SPOILED_STEPS = 3;
const MAX_COPIES = 200;
const HUGE = 1_000_000_000;

/** In `table`, what the step left as `left` is `instead`. Null is no row. */
interface Fault {
  table: Table;
  left: Row | null;
  instead: Row | null;
}

export function plantInRule(rule: LearnedRule): Planting {
  const [one] = rule.cases;
  const { reading, evidence } = one;
  const trials =
    reading.kind === "reference"
      ? cleanUpsOf(one).flatMap((span) => spoiledCleanUp(reading, span))
      : evidence.keptIn
          .slice(-MAX_SPOILED_STEPS)
          .flatMap(({ span, seen }) => faultsFor(reading, span, seen).map((faults) => spoil(span, faults)));
  const caught = trials.filter((span) => judgeSpan(rule, span).verdict === "broken").length;
  const defends =
    caught > 0 && !["sign", "limit"].includes(reading.kind) ? [nameOf(reading.table, reading.column)] : [];
  const floors = reading.kind === "sign" ? [nameOf(reading.table, reading.column)] : undefined;
  return { planted: trials.length, caught, reads: reading.tables.map(({ name }) => name), defends, floors };
}

/** Each entry is one fault, which may take several rows. */
function faultsFor(reading: Reading, span: Span, { row, parts }: Observation): Fault[][] {
  const { kind, table, column, partsTable = table, factors: [factor = ""] = [] } = reading;
  const stored = amountOf(row, column);
  const set = (value: number): Fault[] => [{ table, left: row, instead: { ...row, [column]: String(value) } }];
  const copyOf = (original: Row, copy: number): Fault => {
    const key = partsTable.key.find((name) => name !== column && !reading.links.some((link) => link.column === name));
    return { table: partsTable, left: null, instead: { ...original, ...(key && { [key]: `copy ${copy}` }) } };
  };
  const child = parts.find(({ before, after }) => before !== after);
  const added = child?.after;
  if (kind === "sign") return [set(-1)];
  if (kind === "agreement") return [[{ table, left: row, instead: { ...row, [column]: "another" } }]];
  if (kind === "unique") return [[copyOf(row, 0)]];
  if (kind === "limit" && !reading.partsTable) return [set(HUGE)];
  if (kind === "limit") {
    const copies = Math.min(stored, MAX_COPIES);
    return added ? [Array.from({ length: copies }, (_, copy) => copyOf(added, copy))] : [];
  }
  if (kind === "counterpart")
    return added ? [[{ table: partsTable, left: added, instead: { ...added, [factor]: String(stored + 1) } }]] : [];

  const written = span.changes.get(table)?.find(({ after }) => after && idOf(table, after) === idOf(table, row));
  const was = written ? amountOf(written.before, column) : stored;
  const lostOrDoubled = was === stored ? [set(stored + 1)] : [set(was), set(2 * stored - was)];
  const lostChild =
    reading.partsTable && child ? [[{ table: partsTable, left: child.after, instead: child.before }]] : [];
  return [...lostOrDoubled, ...lostChild];
}

/** The parent is deleted, and its children stay. */
function spoiledCleanUp({ links: [link] }: Reading, span: Span): Span[] {
  if (!link) return [];
  return (span.changes.get(link.parent) ?? []).slice(0, MAX_SPOILED_STEPS).flatMap(({ before, after }) => {
    const children = span.before.childrenOf(link, before?.[link.parentColumn] ?? "");
    const kept = children.map((child): Fault => ({ table: link.child, left: null, instead: child }));
    return kept.length > 0 ? [spoil(span, [...kept, { table: link.parent, left: after, instead: null }])] : [];
  });
}

function spoil(span: Span, faults: Fault[]): Span {
  let { after } = span;
  const changes = new Map(span.changes);
  for (const { table, left, instead } of faults) {
    const row = left ?? instead;
    if (!row) continue;
    after = after.with(new Map([[table, [{ before: left, after: instead }]]]));
    const isIt = ({ before, after }: RowChange): boolean => idOf(table, (after ?? before) as Row) === idOf(table, row);
    const rows = changes.get(table) ?? [];
    const written = left === null && rows.find(isIt)?.after ? undefined : rows.find(isIt);
    const before = written ? written.before : left;
    const spoiled = before || instead ? [{ before, after: instead }] : [];
    changes.set(table, [...rows.filter((change) => change !== written), ...spoiled]);
  }
  return { ...span, after, changes };
}
