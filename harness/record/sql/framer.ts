/**
 * Cuts one direction of a Postgres connection into messages: a type byte, a length that counts itself, and a body.
 * Only the start of a wanted body is kept, so rows and COPY data pass at no cost in memory.
 */

export const HEADER_BYTES = 5;
const LENGTH_BYTES = 4;
const NOTHING = Buffer.alloc(0);

/** How many bytes to keep of each type's body. Types that are not listed are skipped without a call. */
export type Wanted = Readonly<Record<string, number>>;

export function frame(type: string, ...parts: Buffer[]): Buffer {
  const message = Buffer.concat([Buffer.alloc(HEADER_BYTES, type), ...parts]);
  message.writeInt32BE(message.length - 1, 1);
  return message;
}

/** The size of the message that `bytes` begin with, once its header is there. */
export function sizeOfMessage(bytes: Buffer): number | undefined {
  return bytes.length < HEADER_BYTES ? undefined : 1 + Math.max(LENGTH_BYTES, bytes.readInt32BE(1));
}

/** The messages that `bytes` begin with, up to one that is not all there. */
export function wholeMessages(bytes: Buffer, limit = Infinity): Buffer[] {
  const messages: Buffer[] = [];
  for (let rest = bytes; messages.length < limit; ) {
    const size = sizeOfMessage(rest);
    if (size === undefined || size > rest.length) break;
    messages.push(rest.subarray(0, size));
    rest = rest.subarray(size);
  }
  return messages;
}

export class Framer {
  readonly #wanted: Wanted;
  readonly #onMessage: (type: string, body: Buffer) => void;
  readonly #header = Buffer.alloc(HEADER_BYTES);
  #headerLength = 0;
  #type = "";
  #bytesToCome = 0;
  #bytesToKeep = 0;
  #kept: Buffer[] = [];

  constructor(wanted: Wanted, onMessage: (type: string, body: Buffer) => void) {
    this.#wanted = wanted;
    this.#onMessage = onMessage;
  }

  /** How many more bytes are sure to belong to the message under way. Zero between messages. */
  get bytesOwed(): number {
    if (this.#headerLength === 0) return 0;
    return HEADER_BYTES - this.#headerLength + this.#bytesToCome;
  }

  /** Throws when the bytes cannot be Postgres messages. */
  push(chunk: Buffer): void {
    let at = 0;
    while (at < chunk.length) {
      if (this.#headerLength < HEADER_BYTES) {
        this.#header[this.#headerLength++] = chunk[at++] ?? 0;
        if (this.#headerLength < HEADER_BYTES) continue;
        this.#begin();
      }
      const arrived = Math.min(this.#bytesToCome, chunk.length - at);
      const keep = Math.min(arrived, this.#bytesToKeep);
      if (keep > 0) this.#kept.push(chunk.subarray(at, at + keep));
      this.#bytesToKeep -= keep;
      this.#bytesToCome -= arrived;
      at += arrived;
      if (this.#bytesToCome === 0) this.#finish();
    }
  }

  #begin(): void {
    this.#type = String.fromCharCode(this.#header[0] ?? 0);
    this.#bytesToCome = this.#header.readInt32BE(1) - LENGTH_BYTES;
    this.#bytesToKeep = this.#wanted[this.#type] ?? 0;
    if (this.#bytesToCome < 0) throw new Error("a message gave an impossible length");
  }

  #finish(): void {
    this.#headerLength = 0;
    if (this.#wanted[this.#type] === undefined) return;
    const body = this.#kept.length > 1 ? Buffer.concat(this.#kept) : (this.#kept[0] ?? NOTHING);
    this.#kept = [];
    this.#onMessage(this.#type, body);
  }
}
