/**
 * Finds any of many known values in a text, in one pass whatever their number. A rolling hash of six characters rules
 * out nearly every position, and a binary search over the sorted spellings settles the rest. Sorting also finds a
 * value that was cut short, since its neighbour in the order shares the longest start with it.
 */
import { binarySpellings, layersOf, offsetsIn } from "./escapes.ts";

export interface Range {
  start: number;
  end: number;
}

export interface Occurrence extends Range {
  value: string;
}

export const MIN_VALUE_LENGTH = 6;
const BITS_PER_CHARACTER = 4;
const HASH_MASK = 2 ** (MIN_VALUE_LENGTH * BITS_PER_CHARACTER) - 1;
/** An ellipsis, perhaps after half an escape. */
const CUT_MARK = /(?:[%\\&][\w#%]{0,8})?\ufffd?(?:…|\.\.\.)/y;
/** A text this long may have been cut with no mark. */
const MIN_UNMARKED_CUT_LENGTH = 100;

function roll(hash: number, text: string, at: number): number {
  return ((hash << BITS_PER_CHARACTER) ^ text.charCodeAt(at)) & HASH_MASK;
}

function sharedLength(left: string, right: string): number {
  let length = 0;
  while (length < left.length && left[length] === right[length]) length++;
  return length;
}

function isCutAt(text: string, at: number): boolean {
  CUT_MARK.lastIndex = at;
  return at === text.length ? at >= MIN_UNMARKED_CUT_LENGTH : CUT_MARK.test(text);
}

export class ValueIndex {
  readonly #values = new Set<string>();
  readonly #unindexed: string[] = [];
  readonly #valueBySpelling = new Map<string, string>();
  readonly #sorted: string[] = [];
  readonly #startBits = new Uint8Array((HASH_MASK + 1) / 8);

  add(value: string): void {
    if (this.#values.has(value)) return;
    this.#values.add(value);
    this.#unindexed.push(value);
  }

  /** Occurrences in different layers of escapes may overlap. */
  find(text: string): Occurrence[] {
    if (this.#values.size === 0 || text.length < MIN_VALUE_LENGTH) return [];
    this.#catchUp();
    const layers = layersOf(text);
    return layers.flatMap((layer, depth) => {
      const found = this.#scan(layer);
      if (found.length === 0) return found;
      const innerOffsets = found.flatMap(({ start, end }) => [start, end]);
      const offsets = layers.slice(0, depth).reduceRight((inner, outer) => offsetsIn(outer, inner), innerOffsets);
      return found.map(({ value }, i) => ({ value, start: offsets[2 * i] ?? 0, end: offsets[2 * i + 1] ?? 0 }));
    });
  }

  #catchUp(): void {
    if (this.#unindexed.length === 0) return;
    for (const value of this.#unindexed.splice(0)) {
      for (const spelling of [...layersOf(value), ...binarySpellings(value)]) {
        if (spelling.length < MIN_VALUE_LENGTH || this.#valueBySpelling.has(spelling)) continue;
        this.#valueBySpelling.set(spelling, value);
        this.#sorted.push(spelling);
        let hash = 0;
        for (let at = 0; at < MIN_VALUE_LENGTH; at++) hash = roll(hash, spelling, at);
        this.#startBits[hash >> 3] = (this.#startBits[hash >> 3] ?? 0) | (1 << (hash & 7));
      }
    }
    this.#sorted.sort();
  }

  #scan(text: string): Occurrence[] {
    const found: Occurrence[] = [];
    let hash = 0;
    for (let at = 0; at < text.length; at++) {
      hash = roll(hash, text, at);
      const start = at + 1 - MIN_VALUE_LENGTH;
      if (start < 0 || !((this.#startBits[hash >> 3] ?? 0) & (1 << (hash & 7)))) continue;
      const occurrence = this.#cutValueAt(text, start) ?? this.#wholeValueAt(text, start);
      const previousEnd = found.at(-1)?.end ?? 0;
      if (occurrence && occurrence.end > previousEnd)
        found.push({ ...occurrence, start: Math.max(start, previousEnd) });
    }
    return found;
  }

  #cutValueAt(text: string, start: number): Occurrence | undefined {
    const rest = text.slice(start);
    const rank = this.#rankOf(rest);
    for (const spelling of [this.#sorted[rank - 1] ?? "", this.#sorted[rank] ?? ""]) {
      const length = sharedLength(spelling, rest);
      if (length >= MIN_VALUE_LENGTH && isCutAt(text, start + length)) return this.#occurrence(spelling, start, length);
    }
    return undefined;
  }

  #wholeValueAt(text: string, start: number): Occurrence | undefined {
    for (let probe = text.slice(start); probe.length >= MIN_VALUE_LENGTH; ) {
      const spelling = this.#sorted[this.#rankOf(probe) - 1];
      if (spelling === undefined) break;
      const length = sharedLength(spelling, probe);
      if (length === spelling.length) return this.#occurrence(spelling, start, length);
      probe = probe.slice(0, length);
    }
    return undefined;
  }

  #occurrence(spelling: string, start: number, length: number): Occurrence {
    return { start, end: start + length, value: this.#valueBySpelling.get(spelling) ?? spelling };
  }

  /** How many spellings sort at or before `probe`. */
  #rankOf(probe: string): number {
    let low = 0;
    let high = this.#sorted.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#sorted[middle] ?? "") <= probe) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
