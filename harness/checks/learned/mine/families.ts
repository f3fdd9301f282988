/**
 * Proposes readings of a parent's column against its children. There are far too many to follow each through the
 * journey, so all are first tried on a few probes, and only those that fit a column best go on.
 */
import {
  boundsTotal,
  equalsTotal,
  type Factor,
  familyOf,
  hasCounterpart,
  movesWithTotal,
  type Total,
  termOf,
} from "../readings/family.ts";
import { A_CENT, type Filter, isClose, passes, type Reading } from "../readings/reading.ts";
import type { Link } from "../rows/catalog.ts";
import { pointersOf, valuesOf } from "../rows/fetch.ts";
import { amountOf, imagesOf, type Row, type State } from "../rows/state.ts";
import { TELLING_LIMITS } from "./bounds.ts";
import type { Ground } from "./ground.ts";
import { isNamedAsLimit } from "./hints.ts";

const OLD_PROBES = 8;
const JOURNEY_PROBES = 12;
const PROBES_PER_SPAN = 3;
const MAX_PROBED_FAMILY = 300;
const MAX_FACTORS = 8;
const MAX_LOOKUPS = 8;
const MAX_FILTERS = 48;
const MAX_PAIRED_FILTERS = 16;
const MAX_READINGS = 48;

/** A parent with its children at one moment, and as they were a step earlier. */
interface Probe {
  state: State;
  row: Row;
  children: Row[];
  was?: Probe;
}

/** A total, with what it comes to on each probe and by how much the probe's step moved it. */
interface Tried {
  total: Total;
  values: number[];
  moves: number[];
}

export function familyReadings(ground: Ground, link: Link): Reading[] {
  const columns = ground.amountsOf(link.parent);
  const probes = columns.length > 0 ? probesOf(ground, link, columns) : [];
  if (probes.length === 0) return [];
  const tried = tryTotals(ground, link, probes);
  // A test of any column might leave out just the rows that do not fit. A status that the app moves is a reason to.
  const isStatus = ({ column, value, negated }: Filter): boolean =>
    ground.spans.length > 0 ? ground.isUpdated(link.parent, column) : (value === null) === negated;
  const guards = ground.filtersOf(link.parent).filter((filter) => !columns.includes(filter.column) && isStatus(filter));

  return columns.flatMap((column) => {
    const stored = probes.map(({ row }) => amountOf(row, column));
    const moved = probes.map(({ row, was }) => (was ? amountOf(row, column) - amountOf(was.row, column) : 0));
    const equal = best(tried, ({ values }) => hits(values, stored));
    const earlier = ({ values, moves }: Tried): number[] =>
      moves.map((move, place) => (move === 0 ? Number.NaN : (values[place] as number) - move));
    const behind = best(tried, (one) => (one.total.filters.length === 0 ? hits(earlier(one), stored) : 0));
    const amounts = equal.filter(({ factors, fold }) => factors.length > 0 && fold === "sum");
    const plainest = amounts.filter(({ filters }) => filters.length === amounts[0]?.filters.length).slice(0, 3);
    const sums = tried.filter(({ total }) => total.fold === "sum");
    const falling = best(sums, ({ moves }) =>
      hits(
        moves,
        moved.map((move) => -move),
      ),
    );
    // A number that rises by one with each child may as well be a version or a count of visits.
    const rising = best(sums, ({ total, moves }) => (total.factors.length > 0 ? hits(moves, moved) : 0));
    return [
      ...[...new Set([...equal, ...behind])].map((total) => equalsTotal(column, total)),
      ...plainest.flatMap((total) => guards.map((guard) => equalsTotal(column, total, guard))),
      ...plainest.flatMap(({ factors: [factor, ...more], filters }) =>
        factor && !factor.via && more.length + filters.length === 0
          ? [hasCounterpart(column, link, factor.column)]
          : [],
      ),
      ...falling.map((total) => movesWithTotal(column, total, -1)),
      ...rising.map((total) => movesWithTotal(column, total, 1)),
      ...capacities(ground, link, column, tried),
    ];
  });
}

/** A limit on the number of children that the app counts before it adds one. Its name says so, or the old rows do. */
function capacities(ground: Ground, link: Link, column: string, tried: Tried[]): Reading[] {
  const isCounted = ground.habits.counted.has(link.child.name);
  if (!isCounted || link.basis === "possible" || ground.movesOf(link.parent, column).length > 0) return [];
  const readings = tried
    .filter(
      ({ total: { factors, filters }, moves }) =>
        factors.length === 0 && filters.length < 2 && moves.some((move) => move > 0),
    )
    .map(({ total }) => boundsTotal(column, total));
  const ceilings = readings.filter((reading) => hasCeiling(ground, reading));
  if (ceilings.length > 0) return ceilings.map((reading) => ({ ...reading, hasCeiling: true }));
  return isNamedAsLimit(column, link.child.name, ground.hints) ? readings : [];
}

/** Several old rows are exactly full, each at another number. Several have room, and none is over. */
function hasCeiling({ start }: Ground, { table, measure }: Reading): boolean {
  const old = start.rows(table).flatMap((row) => measure?.(start, row) ?? []);
  const limitsReached = new Set(old.map(({ telling }) => telling).filter((limit) => limit > 1));
  const withRoom = old.filter(({ telling }) => telling === 0);
  const isNoneOver = old.every(({ stored, expected }) => stored === expected);
  return isNoneOver && Math.min(limitsReached.size, withRoom.length) >= TELLING_LIMITS;
}

/** Agreement on zero alone is no hit. */
function hits(values: number[], wanted: number[]): number {
  let [agreed, isTelling] = [0, false];
  for (let place = 0; place < values.length; place++) {
    if (!isClose(values[place] as number, wanted[place] as number, A_CENT)) continue;
    agreed++;
    isTelling ||= wanted[place] !== 0;
  }
  return isTelling ? agreed : 0;
}

/** The simplest come first. A pair of filters is kept only where it fits better than any one. */
function best(tried: Tried[], scoreOf: (one: Tried) => number): Total[] {
  const scores = tried.map(scoreOf);
  const top = scores.reduce((highest, score) => Math.max(highest, score), 1);
  const totals = tried.filter((_, place) => scores[place] === top).map(({ total }) => total);
  const simple = totals.filter(({ filters }) => filters.length < 2);
  return (simple.length > 0 ? simple : totals)
    .sort((left, right) => left.filters.length - right.filters.length || left.factors.length - right.factors.length)
    .slice(0, MAX_READINGS);
}

function probesOf({ start, spans }: Ground, link: Link, columns: string[]): Probe[] {
  const probeOf = (state: State, row: Row | undefined, children?: Row[]): Probe[] =>
    row && children && children.length <= MAX_PROBED_FAMILY ? [{ state, row, children }] : [];
  const at = (state: State, value: string): Probe[] =>
    probeOf(state, state.having(link.parent, link.parentColumn, value)[0], state.childrenOf(link, value));

  const old = start
    .rows(link.parent)
    .filter((row) => columns.some((column) => amountOf(row, column) !== 0))
    .flatMap((row) => probeOf(start, row, familyOf(link, start, row)))
    .sort((left, right) => right.children.length - left.children.length);
  const written = spans.flatMap(({ before, after, changes }) => {
    const parents = valuesOf(imagesOf(changes.get(link.parent)), link.parentColumn);
    const values = [...new Set([...parents, ...pointersOf(link, imagesOf(changes.get(link.child)))])];
    const probes = values.flatMap((value) => at(after, value).map((now) => ({ ...now, was: at(before, value)[0] })));
    return probes
      .filter(({ children, was }) => children.length + (was?.children.length ?? 0) > 0)
      .slice(0, PROBES_PER_SPAN);
  });
  const isMoved = ({ row, was }: Probe): number => Number(columns.some((name) => row[name] !== was?.row[name]));
  if (spans.length > 0 && written.length === 0) return [];
  const telling = written.toSorted((left, right) => isMoved(right) - isMoved(left)).slice(0, JOURNEY_PROBES);
  return [...old.slice(0, OLD_PROBES).filter(({ children }) => children.length > 0), ...telling];
}

function tryTotals(ground: Ground, link: Link, probes: Probe[]): Tried[] {
  const points = [...probes, ...probes.map(({ was }) => was)];
  const onChildren = <T>(work: (state: State, child: Row) => T): T[][] =>
    points.map((point) => point?.children.map((child) => work(point.state, child)) ?? []);
  const masks = filterSets(ground, link).map((filters) => ({
    filters,
    mask: onChildren((state, child) => filters.every((filter) => passes(filter, state, child))),
  }));

  return factorSets(ground, link).flatMap((factors) => {
    const terms = onChildren((state, child) => termOf(factors, state, child) ?? Number.NaN);
    const varies = factors.length === 1 && !factors[0]?.via && terms.some((family) => new Set(family).size > 1);
    const folds: Total["fold"][] = varies ? ["sum", "max"] : ["sum"];
    return masks
      .filter(({ filters }) => filters.length < 2 || factors.length === 0)
      .flatMap(({ filters, mask }) =>
        folds.map((fold): Tried => {
          const all = terms.map((family, point) => foldOver(fold, family, mask[point] as boolean[]));
          const values = all.slice(0, probes.length);
          const moveAt = (place: number): number => (values[place] as number) - (all[probes.length + place] as number);
          return {
            total: { link, fold, factors, filters },
            values,
            moves: probes.map(({ was }, place) => (was ? moveAt(place) : 0)),
          };
        }),
      );
  });
}

function foldOver(fold: Total["fold"], terms: number[], mask: boolean[]): number {
  let total: number | undefined;
  for (let place = 0; place < terms.length; place++) {
    const term = terms[place] as number;
    if (mask[place]) total = fold === "max" ? Math.max(total ?? term, term) : (total ?? 0) + term;
  }
  return total ?? 0;
}

function sideLinks({ links }: Ground, link: Link): Link[] {
  return links.filter(
    ({ child, column, basis }) => child === link.child && column !== link.column && basis !== "possible",
  );
}

function factorSets(ground: Ground, link: Link): Factor[][] {
  const own = ground
    .amountsOf(link.child)
    .filter((column) => column !== link.column)
    .slice(0, MAX_FACTORS)
    .map((column): Factor => ({ column }));
  const looked = sideLinks(ground, link)
    .filter(({ parent }) => parent !== link.parent)
    .flatMap((via) => ground.amountsOf(via.parent).map((column): Factor => ({ column, via })))
    .slice(0, MAX_LOOKUPS);
  const products = own.flatMap((first, place) => [...own.slice(place + 1), ...looked].map((second) => [first, second]));
  return [[], ...[...own, ...looked].map((factor) => [factor]), ...products];
}

function filterSets(ground: Ground, link: Link): Filter[][] {
  const own = ground.filtersOf(link.child).filter(({ column }) => column !== link.column);
  const looked = sideLinks(ground, link).flatMap((via) => ground.filtersOf(via.parent, via));
  const paired = own.slice(0, MAX_PAIRED_FILTERS);
  const pairs = paired.flatMap((first, place) => paired.slice(place + 1).map((second) => [first, second]));
  return [[], ...[...own, ...looked].slice(0, MAX_FILTERS).map((filter) => [filter]), ...pairs];
}
