/**
 * Plants faults in a sample of the fetched rows, and writes nothing. A stored column that a shadow reads on both
 * sides is changed on both, as it would be in the database: that is how a shadow that copies its answer shows.
 */
import { isDeepStrictEqual } from "node:util";
import type pg from "pg";
import type { TableShape } from "../../model/tables.ts";
import type { Invariant, Shadow } from "../../project/check.ts";
import type { Row } from "../../project/journey.ts";
import type { Kind } from "../compare/kind.ts";
import { keyOfRow, type Layout } from "../compare/layout.ts";
import type { CheckEnvironment, CheckOutcome, Planting } from "../outcome.ts";
import {
  type Fetched,
  fetchRows,
  memorySource,
  type OpenSource,
  type SourceColumn,
  sourcesOn,
} from "../read/source.ts";
import { lockedTables, type ReadTable } from "../read/tables-read.ts";
import { derivedRows } from "../shadow/derive.ts";
import { shadowLayout } from "../shadow/reconcile.ts";
import { columnName } from "./catalog.ts";
import { type Family, faultsFor, hugeFor, type ValueFault } from "./faults.ts";
import { judge, observe, type PlantedFault, sumUp } from "./planted-fault.ts";

/** A shadow speaks about every row. An invariant may be about rare ones, so it gets a second, larger sample. */
const INVARIANT_SAMPLE_ROWS = [1000, 50_000];
const SHADOW_SAMPLE_ROWS = [200];

const FAMILIES: Record<Kind, Family> = {
  number: "number",
  float: "number",
  real: "number",
  money: "text",
  boolean: "boolean",
  text: "text",
  padded: "text",
  uuid: "uuid",
  date: "time",
  time: "time",
  timestamp: "time",
  instant: "time",
  interval: "interval",
  json: "json",
};

/** The rows that are judged, and for a shadow the rows that it derives from. */
interface Sample {
  judged: Fetched;
  from: Fetched;
}

export async function plantInMemory(
  check: Shadow | Invariant,
  client: pg.PoolClient,
  environment: CheckEnvironment,
  shapes: TableShape[],
): Promise<Planting | undefined> {
  const open = sourcesOn(client, environment);
  let planting: Planting | undefined;
  for (const size of check.kind === "invariant" ? INVARIANT_SAMPLE_ROWS : SHADOW_SAMPLE_ROWS) {
    const sample = await takeSample(check, open, size);
    const tables = await lockedTables(client);
    const nameOf = (column: SourceColumn): Promise<string | undefined> => storedName(client, column, tables, shapes);
    const { trials, baseline } = await plantInSample(check, sample, nameOf, environment.signal);
    const reads = tables.map(({ name }) => name);
    planting = sumUp(trials, baseline, reads);
    if (planting.caught > 0 || sample.judged.rows.length < size) break;
  }
  return planting;
}

async function plantInSample(
  check: Shadow | Invariant,
  sample: Sample,
  nameOf: (column: SourceColumn) => Promise<string | undefined>,
  signal: AbortSignal,
): Promise<{ trials: PlantedFault[]; baseline: CheckOutcome }> {
  const run = ({ judged, from }: Sample): Promise<CheckOutcome> =>
    judge(check, (option) => memorySource(option === "from" ? from : judged), signal);
  const baseline = await run(sample);
  const readsItself = check.kind !== "invariant" && check.actual === check.from;

  const trials: PlantedFault[] = [];
  for (const target of sample.judged.columns) {
    if (baseline.columns && !baseline.columns.compared.includes(target.name)) continue;
    const column = await nameOf(target);
    const twins = sample.from.columns.filter(({ name, origin }) =>
      readsItself ? name === target.name : origin && isDeepStrictEqual(origin, target.origin),
    );
    for (const fault of faultsFor(familyOf(target, sample.judged.rows), hugeFor(check.kind))) {
      const faulty = { judged: corrupt(sample.judged, [target], fault), from: corrupt(sample.from, twins, fault) };
      const isChanged = faulty.judged.rows.some((row, index) => row !== sample.judged.rows[index]);
      if (isChanged) trials.push({ column, fault, ...(await observe(baseline, () => run(faulty))) });
    }
  }
  // An invariant sees one row at a time, so a missing or doubled row is beyond it here.
  if (check.kind !== "invariant" && sample.judged.rows.length > 0) {
    const { columns, rows } = sample.judged;
    for (const wrongRows of [rows.slice(1), [...rows, ...rows.slice(0, 1)]]) {
      const judged = { columns, rows: wrongRows };
      trials.push(await observe(baseline, () => run({ judged, from: readsItself ? judged : sample.from })));
    }
  }
  return { trials, baseline };
}

/** For a shadow: the first `from` rows that give anything, and the actual rows with the keys that they give. */
async function takeSample(check: Shadow | Invariant, open: OpenSource, size: number): Promise<Sample> {
  if (check.kind === "invariant") {
    return {
      judged: await fetchRows(open("over", check.over), size),
      from: { columns: [], rows: [] },
    };
  }
  const derive = (row: Row): Row[] => derivedRows(check.derive(row));
  const from = await fetchRows(open("from", check.from), size, (row) => derive(row).length > 0);
  const derived = from.rows.flatMap(derive);

  let wanted: { layout: Layout; keys: Set<string> } | undefined;
  const judged = await fetchRows(open("actual", check.actual), derived.length, (row, columns) => {
    const layout = wanted?.layout ?? shadowLayout(check, columns);
    wanted ??= { layout, keys: new Set(derived.map((expected) => keyOfRow(layout, expected))) };
    return wanted.keys.has(keyOfRow(layout, row));
  });
  return { judged, from };
}

function familyOf({ name, kind }: SourceColumn, rows: Row[]): Family {
  return rows.some((row) => Array.isArray(row[name])) ? "array" : FAMILIES[kind];
}

/** Rows that the fault leaves as they are stay the same objects. */
function corrupt({ columns, rows }: Fetched, targets: SourceColumn[], fault: ValueFault): Fetched {
  const corruptCell = (row: Row, { name }: SourceColumn): Row => {
    const value = row[name] ?? null;
    const wrong = value === null && !fault.flattens ? null : fault.change(value);
    return isDeepStrictEqual(wrong, value) ? row : { ...row, [name]: wrong };
  };
  return { columns, rows: rows.map((row) => targets.reduce(corruptCell, row)) };
}

/** `table.column`. A column of a view is taken to be the one column of that name in the tables behind it. */
async function storedName(
  client: pg.PoolClient,
  { origin }: SourceColumn,
  tables: ReadTable[],
  shapes: TableShape[],
): Promise<string | undefined> {
  if (!origin) return undefined;
  const name = await columnName(client, origin.tableId, origin.columnId);
  const hasColumn = (table: ReadTable): boolean =>
    shapes.some((shape) => shape.name === table.name && shape.columns.some((column) => column.name === name));
  const direct = tables.filter(({ memberIds }) => memberIds.includes(origin.tableId));
  const [table, rival] = direct.length > 0 ? direct : tables.filter(hasColumn);
  return table && !rival ? `${table.name}.${name}` : undefined;
}
