import { createHash } from "node:crypto";

export function sha256(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}

/** A commit or a fingerprint, short enough to read. */
export function short(hash: string): string {
  return hash.slice(0, 10);
}
