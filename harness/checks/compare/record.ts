/**
 * A record is a row's cells as bytes, so that millions of rows can be put aside and matched without an object for
 * each. Equal cells give equal bytes.
 *
 *     u32 size | i32 hash of the key | for each cell, key first: u8 tag, value
 */
import type { Cells } from "./cell.ts";

const HEADER_BYTES = 8;
const [ABSENT, NULL, INTEGER, DOUBLE, TEXT] = [0, 1, 2, 3, 4];
const MAX_CELL_OVERHEAD_BYTES = 9;
const MAX_UTF8_BYTES_PER_UNIT = 3;
/** Up to here, a loop beats the call into native code. */
const SHORT_TEXT_LENGTH = 24;

/** Records, end to end. A record is named by its offset. */
export class Records {
  bytes: Buffer;
  /** How many of the bytes are in use. */
  size = 0;
  private view: DataView;

  constructor() {
    this.bytes = Buffer.allocUnsafeSlow(4096);
    this.view = new DataView(this.bytes.buffer);
  }

  /** Makes room for `extraBytes` more. */
  reserve(extraBytes: number): void {
    if (this.size + extraBytes <= this.bytes.length) return;
    // Pages that are never written cost nothing, and long strides leave few outgrown buffers behind.
    const larger = Buffer.allocUnsafeSlow(4 ** Math.ceil(Math.log2(this.size + extraBytes) / 2));
    this.bytes.copy(larger, 0, 0, this.size);
    this.bytes = larger;
    this.view = new DataView(larger.buffer);
  }

  append(cells: Cells, keyLength: number): void {
    let mostBytes = HEADER_BYTES + cells.length * MAX_CELL_OVERHEAD_BYTES;
    for (const cell of cells) if (typeof cell === "string") mostBytes += cell.length * MAX_UTF8_BYTES_PER_UNIT;
    this.reserve(mostBytes);

    const record = this.size;
    let end = record + HEADER_BYTES;
    for (let index = 0; index < cells.length; index++) {
      end = this.writeCell(cells[index], end);
      if (index === keyLength - 1) this.view.setInt32(record + 4, this.hash(record + HEADER_BYTES, end), true);
    }
    this.view.setUint32(record, end - record, true);
    this.size = end;
  }

  count(): number {
    let total = 0;
    for (let record = 0; record < this.size; record += this.sizeAt(record)) total++;
    return total;
  }

  sizeAt(record: number): number {
    return this.view.getUint32(record, true);
  }

  hashAt(record: number): number {
    return this.view.getInt32(record + 4, true);
  }

  cellsAt(record: number): Cells {
    const cells: Cells = [];
    const end = record + this.sizeAt(record);
    for (let at = record + HEADER_BYTES; at < end; ) {
      const tag = this.view.getUint8(at++);
      if (tag === INTEGER) {
        cells.push(this.view.getInt32(at, true));
        at += 4;
      } else if (tag === DOUBLE) {
        cells.push(this.view.getFloat64(at, true));
        at += 8;
      } else if (tag === TEXT) {
        const start = at + 4;
        at = start + this.view.getUint32(at, true);
        cells.push(this.bytes.toString("utf8", start, at));
      } else {
        cells.push(tag === NULL ? null : undefined);
      }
    }
    return cells;
  }

  equals(record: number, other: Records, otherRecord: number): boolean {
    const size = this.sizeAt(record);
    if (size !== other.sizeAt(otherRecord)) return false;
    for (let at = HEADER_BYTES; at < size; at += 4) {
      const word = Math.min(at, size - 4);
      if (this.view.getInt32(record + word, true) !== other.view.getInt32(otherRecord + word, true)) return false;
    }
    return true;
  }

  copyTo(record: number, target: Records, targetOffset: number): void {
    const size = this.sizeAt(record);
    for (let at = 0; at < size; at += 4) {
      const word = Math.min(at, size - 4);
      target.view.setInt32(targetOffset + word, this.view.getInt32(record + word, true), true);
    }
  }

  private writeCell(cell: Cells[number], at: number): number {
    if (typeof cell === "string") {
      const length = this.writeText(cell, at + 5);
      this.bytes[at] = TEXT;
      this.view.setUint32(at + 1, length, true);
      return at + 5 + length;
    }
    if (typeof cell !== "number") {
      this.bytes[at] = cell === null ? NULL : ABSENT;
      return at + 1;
    }
    if ((cell | 0) === cell) {
      this.bytes[at] = INTEGER;
      this.view.setInt32(at + 1, cell, true);
      return at + 5;
    }
    this.bytes[at] = DOUBLE;
    this.view.setFloat64(at + 1, cell, true);
    return at + 9;
  }

  private writeText(text: string, at: number): number {
    const { bytes } = this;
    if (text.length > SHORT_TEXT_LENGTH) return bytes.write(text, at);
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code > 127) return bytes.write(text, at);
      bytes[at + index] = code;
    }
    return text.length;
  }

  /** The hash only spreads records; bytes decide a match. */
  private hash(start: number, end: number): number {
    let hash = 0;
    let at = start;
    for (; at + 4 <= end; at += 4) hash = mix(hash, this.view.getInt32(at, true));
    for (; at < end; at++) hash = mix(hash, this.view.getUint8(at));
    return mix(hash, end - start);
  }
}

/** Multiplying carries low bits up, and the shift carries high bits back down. */
function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1);
  const folded = Math.imul(product ^ (product >>> 15), 0x85ebca6b);
  return folded ^ (folded >>> 13);
}
