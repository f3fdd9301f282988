/** Learns an app's rules: fetches a bounded part of its rows, proposes readings, follows each, and weighs them. */
import type pg from "pg";
import { NameHints } from "../../model/name-hints.ts";
import type { RowChange, TableChange } from "../../model/tables.ts";
import { groupBy, uniqueBy } from "../../support/group.ts";
import { follow } from "./evidence.ts";
import { agreementReadings, conservedReadings, limitReadings, signReadings, uniqueReadings } from "./mine/bounds.ts";
import { familyReadings } from "./mine/families.ts";
import { formulaReadings } from "./mine/formulas.ts";
import { Ground } from "./mine/ground.ts";
import { type Habits, noHabits } from "./mine/habits.ts";
import { findLinks } from "./mine/links.ts";
import { pointsAtRow } from "./readings/bounds.ts";
import { nameOf, type Reading } from "./readings/reading.ts";
import { columnOf, isNumber, type Link, readCatalog, type Table } from "./rows/catalog.ts";
import { Fetcher, valuesOf } from "./rows/fetch.ts";
import { changesByTable, idOf, imagesOf, type Row, type Span, type State, type Write } from "./rows/state.ts";
import { type LearnedRule, ruleOf } from "./rule.ts";

const SAMPLED_ROWS = 200;
const SAMPLED_FAMILIES = 60;
/** One gap may be an insert that was rolled back. */
const TELLING_GAPS = 2;
/** A table in which one step changes more rows than this is left out. */
export const MAX_CHANGED_ROWS = 5000;
export const LEARNING_LIMITS = "set local statement_timeout = '20s'; set local jit = off";

/** What the journal holds between two moments. */
export interface Stretch {
  step: string | null;
  changes: TableChange[];
  writes: Write[];
}

export interface Lesson {
  /** In order, and up to the present. None when no journey was played. */
  stretches?: Stretch[];
  habits?: Habits;
  hints?: NameHints;
  /** The config's `database.links`. */
  declared?: Record<string, string>;
  /** Other people write to the database too. */
  isShared?: boolean;
}

/** `client` is inside a transaction with one snapshot. It only reads. */
export async function learnRules(client: pg.PoolClient, lesson: Lesson): Promise<LearnedRule[]> {
  await client.query(LEARNING_LIMITS);
  const { ground, uniques } = await readGround(client, lesson);
  const rulesFrom = (readings: Reading[]): LearnedRule[] => {
    const cases = readings.flatMap((reading) => {
      const evidence = follow(reading, ground);
      return evidence ? [{ reading, evidence, ground }] : [];
    });
    return [...groupBy(cases, ({ reading }) => reading.topic).values()].map((rivals) =>
      ruleOf(rivals, lesson.isShared ?? false),
    );
  };
  const active = ground.tables.filter((table) => ground.isActive(table));
  const families = ground.links.flatMap((link) => familyReadings(ground, link));
  const exact = [
    ...rulesFrom(families.filter(({ kind, isGuarded }) => ["count", "sum"].includes(kind) && !isGuarded)),
    ...rulesFrom(active.flatMap((table) => formulaReadings(ground, table))),
  ];

  // A weaker rule is looked for only where no stronger one says the same.
  const firsts = (rules: LearnedRule[]): Reading[] =>
    rules.filter(({ standing }) => ["held", "broken", "idle"].includes(standing)).map(({ cases }) => cases[0].reading);
  const totals = firsts(exact).filter(({ kind }) => kind !== "formula");
  const formulas = firsts(exact).filter(({ kind }) => kind === "formula");
  const areTied = (one = "", other = ""): boolean =>
    one === other || formulas.some(({ reads }) => reads.includes(one) && reads.includes(other));
  const isOpen = (known: Reading[]) => (reading: Reading) =>
    !known.some(({ reads, partsTable }) => areTied(reads[0], reading.reads[0]) && partsTable === reading.partsTable);
  const settled = rulesFrom(families.filter(({ isGuarded }) => isGuarded).filter(isOpen(totals)));
  const loose = families.filter(({ kind }) => kind === "counterpart" || kind === "moves");
  const kept = [...exact, ...settled, ...rulesFrom(loose.filter(isOpen([...totals, ...firsts(settled)])))];
  const explained = firsts(kept).flatMap(({ kind, reads }) => (kind === "formula" ? reads : reads.slice(0, 1)));
  const multiplied = totals.flatMap(({ isProduct, factors = [], partsTable }) =>
    isProduct && partsTable ? factors.map((factor) => nameOf(partsTable, factor)) : [],
  );
  const counts = totals.filter(({ kind }) => kind === "count").map(({ reads }) => reads[0]);
  const bounds = rulesFrom([
    ...conservedReadings(ground).filter(
      ({ reads }) => reads.length === 1 || !reads.some((one) => explained.includes(one)),
    ),
    ...ground.links.filter(({ basis }) => basis === "sure").map(pointsAtRow),
    ...active.flatMap((table) => agreementReadings(ground, table)),
    ...families.filter(({ kind }) => kind === "limit").filter(isOpen(totals)),
    ...active.flatMap((table) => limitReadings(ground, table)),
    ...active
      .flatMap((table) => signReadings(ground, table, new Set(multiplied)))
      .filter(({ reads }) => !counts.includes(reads[0])),
    ...uniques,
  ]);
  const isJudged = ({ standing }: LearnedRule): number => Number(standing === "held" || standing === "broken");
  return uniqueBy(
    [...kept, ...bounds].sort((left, right) => isJudged(right) - isJudged(left)),
    ({ name }) => name,
  );
}

async function readGround(client: pg.PoolClient, lesson: Lesson): Promise<{ ground: Ground; uniques: Reading[] }> {
  const { stretches = [], habits = noHabits(), hints = new NameHints(), declared = {} } = lesson;
  const catalog = await readCatalog(client, declared);
  for (const change of stretches.flatMap(({ changes }) => changes))
    if (isCutShort(change)) catalog.tables.delete(change.table);
  catalog.links = catalog.links.filter((link) =>
    [link.child, link.parent].every(({ name }) => catalog.tables.has(name)),
  );
  const changes = stretches.map((stretch) => changesByTable(stretch.changes, catalog.tables));
  const all = new Map<Table, RowChange[]>();
  for (const [table, rows] of changes.flatMap((some) => [...some]))
    all.set(table, [...(all.get(table) ?? []), ...rows]);

  const fetcher = new Fetcher(client);
  const samples = new Map<Table, Row[]>();
  const sample = async (tables: Table[]): Promise<void> => {
    for (const table of tables) if (!samples.has(table)) samples.set(table, await fetcher.sample(table, SAMPLED_ROWS));
  };
  const written = lesson.stretches ? [...all.keys()] : [...catalog.tables.values()];
  // Rows that a deletion leaves behind may be in any table.
  const deletes = [...all.values()].some((rows) => rows.some(({ after }) => !after));
  const children = deletes ? [...catalog.tables.values()] : written;
  await sample(children);
  const known = [...catalog.links, ...(await findLinks(fetcher, catalog, children, changes))];
  const links = known.filter((link) => isWanted(link, written, known, all));
  await sample(links.map(({ parent }) => parent));

  const heads = ({ parent }: Link): Row[] =>
    hasAmounts(parent) ? (samples.get(parent) ?? []).slice(0, SAMPLED_FAMILIES) : [];
  await fetcher.around(all, links, heads);
  const uniques = [...all].flatMap(([table, rows]) =>
    uniqueReadings(table, habits.lookups, rows, samples.get(table) ?? []),
  );
  for (const { table, column } of uniques)
    await fetcher.having(table, column, valuesOf(imagesOf(all.get(table)), column));

  const { start, spans } = rebuild(fetcher.state(), stretches, changes);
  const losingRows = new Set(
    [...samples.keys()].filter((table) => hasGaps(table, samples.get(table) ?? [], all.get(table))),
  );
  return { uniques, ground: new Ground({ start, spans, tables: written, links, habits, hints, losingRows }) };
}

export function isCutShort({ inserted, updated, deleted, rows }: TableChange): boolean {
  return inserted + updated + deleted > rows.length;
}

function hasAmounts({ columns }: Table): boolean {
  return columns.some((column) => isNumber(column) && !column.isId);
}

/** The links of written rows, those whose parent lost a row, and those by which an amount follows a third table. */
function isWanted(link: Link, written: Table[], known: Link[], changes: Map<Table, RowChange[]>): boolean {
  if (written.includes(link.child)) return true;
  if (!written.includes(link.parent) || link.basis === "possible") return false;
  const lostRow = changes.get(link.parent)?.some(({ after }) => !after) ?? false;
  const joinsWritten = known.some(
    (other) =>
      other !== link &&
      other.child === link.child &&
      other.basis !== "possible" &&
      other.parent !== link.parent &&
      written.includes(other.parent),
  );
  return (lostRow && link.basis === "sure") || joinsWritten;
}

/** Goes back from the present, one stretch at a time. */
function rebuild(
  now: State,
  stretches: Stretch[],
  changes: Map<Table, RowChange[]>[],
): { start: State; spans: Span[] } {
  const spans: Span[] = [];
  let after = now;
  for (const [place, { step, writes }] of [...stretches.entries()].reverse()) {
    const own = changes[place] as Map<Table, RowChange[]>;
    const before = after.undo(own);
    spans.unshift({ step, before, after, changes: own, writes });
    after = before;
  }
  return { start: after, spans };
}

function hasGaps(table: Table, sample: Row[], written: RowChange[] = []): boolean {
  const [key, ...more] = table.key;
  if (key === undefined || more.length > 0 || columnOf(table, key).holds !== "integer") return false;
  const own = new Set(imagesOf(written.filter(({ before }) => !before)).map((row) => idOf(table, row)));
  const old = [...sample, ...imagesOf(written)].map((row) => idOf(table, row)).filter((id) => !own.has(id));
  const ids = [...new Set(old.map(Number))].sort((left, right) => right - left).slice(0, SAMPLED_ROWS / 2);
  const gaps = ids.filter((id, place) => place > 0 && (ids[place - 1] as number) - id > 1).length;
  // Keys that are nearly all apart are not given out in order.
  return gaps >= TELLING_GAPS && gaps < ids.length / 2;
}
