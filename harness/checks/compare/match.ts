/**
 * Pairs expected rows with actual rows by key, in any order. Both sides are multisets: each row is used once, so a
 * doubled row is left over. Identical rows pair off first, and only what remains is decoded and looked at.
 */
import { count } from "../../support/text/words.ts";
import type { Cells } from "./cell.ts";
import { differingColumns, type Layout, sameKey } from "./layout.ts";
import { Records } from "./record.ts";
import type { Tally } from "./tally.ts";
import { Unverifiable } from "./unverifiable.ts";

/** Rows that share a key are tried against each other, which takes quadratic time. */
const MAX_ROWS_PER_KEY = 1000;
const NONE = -1;

/** No key may be split across pieces. Each piece is matched before the next is asked for. */
export function matcherFor(layout: Layout, tally: Tally): (expected: Records, actual: Records) => void {
  // The working arrays are kept from piece to piece: as garbage, they would pile up faster than they are collected.
  const unpaired = new Unpaired();
  let leftOver: Int32Array = new Int32Array(0);

  return (expected, actual) => {
    unpaired.index(expected);
    leftOver = withRoom(leftOver, actual.count());
    let leftOverCount = 0;
    for (let record = 0; record < actual.size; record += actual.sizeAt(record)) {
      const twin = unpaired.take(actual.hashAt(record), (candidate) => expected.equals(candidate, actual, record));
      if (twin === NONE) leftOver[leftOverCount++] = record;
      else tally.right();
    }

    for (const record of leftOver.subarray(0, leftOverCount)) {
      pairByKey(layout, unpaired, actual.hashAt(record), actual.cellsAt(record), tally);
    }
    unpaired.visitRest((record) => tally.missing(expected.cellsAt(record)));
  };
}

function withRoom(array: Int32Array, length: number): Int32Array {
  return array.length >= length ? array : new Int32Array(Math.ceil(length * 1.25));
}

/** Prefers a partner that agrees, which one may do within a tolerance or by leaving columns out. */
function pairByKey(layout: Layout, unpaired: Unpaired, hash: number, actual: Cells, tally: Tally): void {
  let first: { record: number; cells: Cells; differing: string[] } | undefined;
  const agreeing = unpaired.take(hash, (record) => {
    const cells = unpaired.records.cellsAt(record);
    if (!sameKey(layout, cells, actual)) return false;
    const differing = differingColumns(layout, cells, actual);
    first ??= { record, cells, differing };
    return differing.length === 0;
  });

  if (agreeing !== NONE) {
    tally.right();
  } else if (first) {
    const partner = first.record;
    unpaired.take(hash, (record) => record === partner);
    tally.differs(first.cells, actual, first.differing);
  } else {
    tally.extra(actual);
  }
}

/** A chained hash table over the records that have no partner yet. */
class Unpaired {
  records = new Records();
  private total = 0;
  private offsets: Int32Array = new Int32Array(0);
  /** The entry that follows each entry, and after those the first entry of each bucket. */
  private links: Int32Array = new Int32Array(0);
  private bucketMask = 0;

  /** Starts afresh, with all of these. */
  index(records: Records): void {
    const total = records.count();
    const buckets = 2 ** Math.ceil(Math.log2(total + 1));
    this.records = records;
    this.total = total;
    this.bucketMask = buckets - 1;
    this.offsets = withRoom(this.offsets, total);
    this.links = withRoom(this.links, total + buckets).fill(NONE);

    for (let entry = 0, record = 0; entry < total; entry++, record += records.sizeAt(record)) {
      const bucket = this.bucketOf(records.hashAt(record));
      this.offsets[entry] = record;
      this.links[entry] = this.after(bucket);
      this.links[bucket] = entry;
    }
  }

  /** Removes and returns the first record with this hash that fits. */
  take(hash: number, fits: (record: number) => boolean): number {
    let tried = 0;
    let previous = this.bucketOf(hash);
    for (let entry = this.after(previous); entry !== NONE; previous = entry, entry = this.after(entry)) {
      const record = this.offsets[entry] ?? NONE;
      if (this.records.hashAt(record) !== hash) continue;
      if (++tried > MAX_ROWS_PER_KEY) {
        const many = count(MAX_ROWS_PER_KEY, "row");
        throw new Unverifiable(`More than ${many} share one key. Add the columns that tell them apart to \`key\`.`);
      }
      if (!fits(record)) continue;
      this.links[previous] = this.after(entry);
      this.offsets[entry] = NONE;
      return record;
    }
    return NONE;
  }

  visitRest(visit: (record: number) => void): void {
    for (const record of this.offsets.subarray(0, this.total)) if (record !== NONE) visit(record);
  }

  private bucketOf(hash: number): number {
    return this.total + (hash & this.bucketMask);
  }

  private after(link: number): number {
    return this.links[link] ?? NONE;
  }
}
