/** Reads the bodies of the messages that the proxy cares about. A body may be cut short, so reading past its end is safe. */
import type { SqlError } from "../../model/events.ts";
import type { ResultColumn } from "../../model/sql-witness.ts";
import { traceIdOf } from "../traces/traceparent.ts";

const MAX_TEXT_BYTES = 16_000;
const MAX_PARAMS = 500;
export const MAX_PARAM_BYTES = 2_000;
/** A column's size, type modifier and format. */
const REST_OF_COLUMN_BYTES = 8;
const TRACE_COMMENT = "traceparent='";
const TRACEPARENT_BYTES = 55;

export interface Sql {
  text: string;
  traceId: string | undefined;
}

export interface Param {
  /** At most one byte more than is shown. Undefined when the message was cut before it. */
  bytes: Buffer | null | undefined;
  binary: boolean;
}

/** Clipping the bytes, not the string, keeps a long original from being held in memory. */
export function clippedText(bytes: Buffer, maxBytes: number): string {
  return bytes.length <= maxBytes ? bytes.toString() : `${bytes.toString("utf8", 0, maxBytes).replace(/\ufffd$/, "")}…`;
}

export class BodyReader {
  readonly #body: Buffer;
  #at = 0;

  constructor(body: Buffer) {
    this.#body = body;
  }

  name(): string {
    return clippedText(this.#terminated(), MAX_PARAM_BYTES);
  }

  sql(): Sql {
    const bytes = this.#terminated();
    const comment = bytes.lastIndexOf(TRACE_COMMENT);
    const start = comment + TRACE_COMMENT.length;
    const traceId = comment < 0 ? undefined : traceIdOf(bytes.toString("latin1", start, start + TRACEPARENT_BYTES));
    return { text: clippedText(bytes, MAX_TEXT_BYTES), traceId };
  }

  /** A count, and that many integers: type oids or format codes. */
  integers(size: 2 | 4): number[] {
    const integers: number[] = [];
    for (let left = this.#count(); left > 0 && this.#at < this.#body.length; left--) {
      integers.push(this.#integer(size) ?? 0);
    }
    return integers;
  }

  params(): Param[] {
    const formats = this.integers(2);
    const params: Param[] = [];
    const count = Math.min(this.#count(), MAX_PARAMS);
    for (let index = 0; index < count; index++) {
      params.push({ bytes: this.#paramBytes(), binary: formats[formats.length === 1 ? 0 : index] === 1 });
    }
    return params;
  }

  columns(): ResultColumn[] {
    const columns: ResultColumn[] = [];
    for (let left = this.#count(); left > 0 && this.#at < this.#body.length; left--) {
      const name = this.name();
      const [table = 0, place = 0, type = 0] = [this.#integer(4), this.#integer(2), this.#integer(4)];
      columns.push({ name, table: table >>> 0, place, type: type >>> 0 });
      this.#at += REST_OF_COLUMN_BYTES;
    }
    return columns;
  }

  cells(): (Buffer | null)[] {
    const cells: (Buffer | null)[] = [];
    for (let left = this.#count(); left > 0 && this.#at < this.#body.length; left--) {
      const length = this.#integer(4) ?? -1;
      cells.push(length < 0 ? null : this.#body.subarray(this.#at, this.#at + length));
      this.#at += Math.max(0, length);
    }
    return cells;
  }

  error(): SqlError {
    const fields = new Map<string, string>();
    for (let field = this.name(); field !== ""; field = this.name()) fields.set(field.charAt(0), field.slice(1));
    return { code: fields.get("C") ?? null, message: fields.get("M") ?? "" };
  }

  #paramBytes(): Param["bytes"] {
    const length = this.#integer(4);
    if (length === undefined) return undefined;
    if (length < 0) return null;
    const shown = Math.min(length, MAX_PARAM_BYTES + 1);
    const bytes = this.#body.subarray(this.#at, this.#at + shown);
    this.#at += length;
    return bytes.length === shown ? bytes : undefined;
  }

  #count(): number {
    return (this.#integer(2) ?? 0) & 0xffff;
  }

  #integer(size: 2 | 4): number | undefined {
    this.#at += size;
    return this.#at <= this.#body.length ? this.#body.readIntBE(this.#at - size, size) : undefined;
  }

  #terminated(): Buffer {
    const zero = this.#body.indexOf(0, this.#at);
    const end = zero < 0 ? this.#body.length : zero;
    const bytes = this.#body.subarray(this.#at, end);
    this.#at = end + 1;
    return bytes;
  }
}

/** `INSERT 0 3` is three rows of INSERT. */
export function readCommandTag(tag: string): { command: string; rows: number | null } {
  const [command = "", ...counts] = tag.split(/ (?=\d)/);
  return { command, rows: counts.length > 0 ? Number(counts.at(-1)) : null };
}
