/**
 * Holds one side of a comparison in bounded memory. Records gather in a buffer. A full buffer is sorted into
 * partitions by the hash of the key, and written to a temporary file as one run. Rows with one key land in the same
 * partition on both sides, so the sides can then be matched a partition at a time.
 */
import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Cells } from "../compare/cell.ts";
import { Records } from "../compare/record.ts";
import { Unverifiable } from "../compare/unverifiable.ts";

const RUN_BYTES = 2 * 1024 * 1024;
const PARTITION_BITS = 9;
const PARTITIONS = 2 ** PARTITION_BITS;
/** Keys spread evenly, so only a great many rows with one key make a partition this big. */
const MAX_PARTITION_BYTES = 128 * 1024 * 1024;

interface Run {
  position: number;
  /** Where each partition starts within the run, and lastly where the run ends. */
  starts: Uint32Array;
}

/** A run is sorted and written without a pause, so one buffer serves every spill. */
const sorted = new Records();

export class Spill {
  private readonly records = new Records();
  private readonly runs: Run[] = [];
  private file: number | undefined;
  private fileBytes = 0;

  add(cells: Cells, keyLength: number): void {
    this.records.append(cells, keyLength);
    if (this.records.size >= RUN_BYTES) this.writeRun();
  }

  /** Both sides, in pieces that can be matched on their own. Each piece is overwritten by the next. */
  static *pieces(left: Spill, right: Spill): Generator<[Records, Records]> {
    if (left.runs.length + right.runs.length === 0) {
      yield [left.records, right.records];
      return;
    }
    left.writeRun();
    right.writeRun();
    for (let partition = 0; partition < PARTITIONS; partition++) yield [left.read(partition), right.read(partition)];
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file);
    this.file = undefined;
  }

  private writeRun(): void {
    const { records } = this;
    const partitionOf = (record: number): number => records.hashAt(record) >>> (32 - PARTITION_BITS);
    const starts = new Uint32Array(PARTITIONS + 1);
    for (let record = 0; record < records.size; record += records.sizeAt(record)) {
      (starts[partitionOf(record) + 1] as number) += records.sizeAt(record);
    }
    for (let partition = 0; partition < PARTITIONS; partition++) {
      (starts[partition + 1] as number) += starts[partition] as number;
    }

    sorted.reserve(records.size);
    const ends = starts.slice();
    for (let record = 0; record < records.size; record += records.sizeAt(record)) {
      const partition = partitionOf(record);
      records.copyTo(record, sorted, ends[partition] as number);
      (ends[partition] as number) += records.sizeAt(record);
    }

    writeFileSync(this.open(), sorted.bytes.subarray(0, records.size));
    this.runs.push({ position: this.fileBytes, starts });
    this.fileBytes += records.size;
    records.size = 0;
  }

  private read(partition: number): Records {
    const { records } = this;
    records.size = 0;
    for (const { position, starts } of this.runs) {
      const start = starts[partition] as number;
      const length = (starts[partition + 1] as number) - start;
      if (records.size + length > MAX_PARTITION_BYTES) {
        throw new Unverifiable("Too many rows share one key. Add the columns that tell them apart to `key`.");
      }
      records.reserve(length);
      records.size += readSync(this.open(), records.bytes, records.size, length, position + start);
    }
    return records;
  }

  /** The file loses its name at once, so that the app's data is never left on disk, however the process ends. */
  private open(): number {
    if (this.file === undefined) {
      const path = join(tmpdir(), `gauntlet-rows-${randomUUID()}`);
      this.file = openSync(path, "wx+", 0o600);
      unlinkSync(path);
    }
    return this.file;
  }
}
