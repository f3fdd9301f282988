/**
 * Cuts one direction of a Postgres connection into messages: a type byte, a length that counts itself, and a body.
 * Only the start of a wanted body is kept, so rows and COPY data pass at no cost in memory.
 */

const HEADER_BYTES = 5;
const LENGTH_BYTES = 4;
const NOTHING = Buffer.alloc(0);

/** How many bytes to keep of each type's body. Types that are not listed are skipped without a call. */
export type Wanted = Readonly<Record<string, number>>;

export function frame(type: string, ...parts: Buffer[]): Buffer {
  const message = Buffer.concat([Buffer.alloc(HEADER_BYTES, type), ...parts]);
  message.writeInt32BE(message.length - 1, 1);
  return message;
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
