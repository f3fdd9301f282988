import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import { brotliDecompressSync, constants, unzipSync } from "node:zlib";

const MAX_INFLATED_BYTES = 64 * 1024 * 1024;

export interface BodyStart {
  bytes: Buffer;
  /** The length of the whole body. */
  totalBytes: number;
}

/** Keeps the start of what flows through `stream`, until it ends or breaks off. */
export function keepStart(stream: Readable, maxBytes: number): () => BodyStart {
  const chunks: Buffer[] = [];
  let totalBytes = 0;
  stream.on("data", (chunk: Buffer) => {
    if (totalBytes < maxBytes) chunks.push(chunk);
    totalBytes += chunk.length;
  });
  return () => ({ bytes: Buffer.concat(chunks, Math.min(totalBytes, maxBytes)), totalBytes });
}

/** Undoes the message's Content-Encoding. `bytes` may be only the start of its body. */
export function inflate(bytes: Buffer, message: IncomingMessage): Buffer {
  const maxOutputLength = MAX_INFLATED_BYTES;
  switch (message.headers["content-encoding"]) {
    case "gzip":
    case "deflate":
      return unzipSync(bytes, { maxOutputLength, finishFlush: constants.Z_SYNC_FLUSH });
    case "br":
      return brotliDecompressSync(bytes, { maxOutputLength, finishFlush: constants.BROTLI_OPERATION_FLUSH });
    default:
      return bytes;
  }
}
