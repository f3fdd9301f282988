/** Proposes readings of one row: columns that add up, multiply, or are a percentage of one another. */
import { addsUp, multiplies, type Percentage, type Term, takesShare } from "../readings/formula.ts";
import { isClose, isRight, type Reading } from "../readings/reading.ts";
import type { Table } from "../rows/catalog.ts";
import { amountOf, type Row, type State } from "../rows/state.ts";
import type { Ground } from "./ground.ts";

const PROBES = 12;
const MAX_TERMS = 4;
const MAX_READINGS = 24;
const MAX_RATES = 8;
const MAX_SEARCHED_ROWS = 100;

interface Probe {
  state: State;
  row: Row;
}

export function formulaReadings(ground: Ground, table: Table): Reading[] {
  const columns = ground.amountsOf(table);
  if (columns.length < 2) return [];
  const written = ground.spans.flatMap(({ after: state, changes }) =>
    (changes.get(table) ?? []).slice(0, 2).flatMap(({ after: row }) => (row ? [{ state, row }] : [])),
  );
  const old = ground.start
    .rows(table)
    .slice(0, MAX_SEARCHED_ROWS)
    .map((row) => ({ state: ground.start, row }));
  const filled = ({ row }: Probe): number => columns.filter((column) => amountOf(row, column) !== 0).length;
  const fullest = (some: Probe[]): Probe[] => some.toSorted((left, right) => filled(right) - filled(left));
  const probes = [...fullest(old).slice(0, PROBES / 2), ...fullest(written)].slice(0, PROBES);

  const others = (...taken: string[]): string[] => columns.filter((column) => !taken.includes(column));
  const products = columns.flatMap((left, place) =>
    columns.slice(place + 1).flatMap((right) => others(left, right).map((to) => multiplies(table, to, [left, right]))),
  );
  const shares = ratesFor(ground, table).flatMap((rate) => {
    const own = rate.parent || rate.child ? [] : [rate.column];
    const pairs = others(...own).flatMap((to) => others(to, ...own).map((base) => [to, base] as const));
    return pairs.flatMap(([to, base]) => ([0, -1, 1] as const).map((sign) => takesShare(table, to, base, rate, sign)));
  });
  const all = [...written.slice(0, PROBES), ...old];
  return [
    ...sums(table, columns, probes),
    ...[...products, ...shares].filter((reading) => mostlyFits(reading, all)).slice(0, MAX_READINGS),
  ];
}

/** It gives up once it has missed more often than a few stray rows would explain. */
function mostlyFits(reading: Reading, probes: Probe[]): boolean {
  let [hits, misses] = [0, 0];
  for (const { state, row } of probes) {
    const measure = reading.measure?.(state, row);
    if (measure && !isRight(reading, measure) && ++misses > hits + 2) return false;
    if (measure?.telling && isRight(reading, measure)) hits++;
  }
  return hits > misses;
}

function ratesFor(ground: Ground, table: Table): Percentage[] {
  const ratesIn = (holder: Table): string[] => {
    const rows = ground.seen(holder);
    const isPercentage = (amount: number): boolean => amount >= 0 && amount <= 100;
    return ground.amountsOf(holder).filter((column) => rows.every((row) => isPercentage(amountOf(row, column))));
  };
  const links = ground.links.filter(({ basis, child, parent }) => basis !== "possible" && child !== parent);
  return [
    ...ratesIn(table).map((column) => ({ column })),
    ...links
      .filter(({ parent }) => parent === table)
      .flatMap((child) => ratesIn(child.child).map((column) => ({ column, child }))),
    ...links
      .filter(({ child }) => child === table)
      .flatMap((parent) => ratesIn(parent.parent).map((column) => ({ column, parent }))),
  ].slice(0, MAX_RATES);
}

/** Each sum is written with its last column on the left, so that it is found once. */
function sums(table: Table, columns: string[], probes: Probe[]): Reading[] {
  const amounts = new Map(columns.map((column) => [column, probes.map(({ row }) => amountOf(row, column))]));
  const found: { column: string; terms: Term[] }[] = [];
  const isZero = (amount: number): boolean => isClose(amount, 0);

  const extend = (column: string, terms: Term[], rest: number[], open: string[]): void => {
    if (terms.length >= 2 && rest.filter(isZero).length * 2 > probes.length) found.push({ column, terms });
    // Terms that are added to a sum which is complete could only cancel each other.
    if (terms.length === MAX_TERMS || (terms.length > 0 && rest.every(isZero))) return;
    for (const [place, next] of open.entries()) {
      const values = amounts.get(next) as number[];
      if (values.every(isZero)) continue;
      for (const sign of [1, -1] as const) {
        const left = rest.map((amount, probe) => amount - sign * (values[probe] as number));
        extend(column, [...terms, { column: next, sign }], left, open.slice(place + 1));
      }
    }
  };
  for (const [place, column] of columns.entries()) {
    const values = amounts.get(column) as number[];
    if (!values.every(isZero)) extend(column, [], values, columns.slice(0, place));
  }

  const isShortest = ({ column, terms }: (typeof found)[number]): boolean => {
    const values = (term: Term): number[] => (amounts.get(term.column) as number[]).map((one) => term.sign * one);
    const signed = [...terms, { column, sign: -1 as const }].map(values);
    const cancels = (left: number[], right: number[]): boolean =>
      left.every((one, probe) => isZero(one + (right[probe] as number)));
    return !signed.some((left, place) => signed.slice(place + 1).some((right) => cancels(left, right)));
  };
  return found
    .filter(isShortest)
    .sort((left, right) => left.terms.length - right.terms.length)
    .slice(0, MAX_READINGS)
    .map(({ column, terms }) => addsUp(table, column, terms));
}
