/** AUDIT.md on disk. People edit it too, so a file that could not be written back byte for byte is refused. */
import { isUtf8 } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { messageOf, RigFault, UsageError } from "../../support/errors.ts";

export const LEDGER_FILE = "AUDIT.md";

const MAX_MEGABYTES = 50;
const LOCK_STALE_MS = 30_000;
const LOCK_POLL_MS = 50;
const LOCK_WAIT_MS = 90_000;

/** The text with its byte order mark, if it has one. Empty when there is no file. */
export async function readLedgerText(root: string): Promise<string> {
  const bytes = await readBytes(join(root, LEDGER_FILE));
  if (isUtf8(bytes) && !bytes.includes(0)) return bytes.toString("utf8");
  throw new UsageError({
    seen: `${LEDGER_FILE} ${isUtf8(bytes) ? "holds NUL bytes, as UTF-16 does, so it " : ""}is not UTF-8 text.`,
    why: "Writing it back could damage what is in it.",
    fix: "Save it as plain text with the UTF-8 encoding.",
  });
}

async function readBytes(path: string): Promise<Buffer> {
  try {
    if ((await stat(path)).size <= MAX_MEGABYTES * 1024 * 1024) return await readFile(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return Buffer.alloc(0);
    throw new UsageError({ seen: `${path} cannot be read: ${messageOf(error)}`, fix: "Make it a readable file." });
  }
  throw new UsageError({
    seen: `${LEDGER_FILE} is larger than ${MAX_MEGABYTES} MB.`,
    fix: "Move the older part of its Run log and Closed findings to another file.",
  });
}

export async function writeLedgerText(root: string, text: string): Promise<void> {
  const { writeFile } = await import("atomically");
  await writeFile(join(root, LEDGER_FILE), text);
}

/** Runs `work` while no other run can change the ledger. The lock of a run that was killed goes stale. */
export async function withLedgerLock<T>(root: string, work: () => Promise<T>): Promise<T> {
  const { lock } = await import("proper-lockfile");
  const release = await lock(join(root, LEDGER_FILE), {
    realpath: false,
    stale: LOCK_STALE_MS,
    retries: { retries: LOCK_WAIT_MS / LOCK_POLL_MS, factor: 1, minTimeout: LOCK_POLL_MS },
  }).catch((error: unknown) => {
    throw new RigFault({
      seen: `${LEDGER_FILE} could not be locked: ${messageOf(error)}`,
      why: "Two runs that wrote it at once would lose each other's findings.",
      fix: `Let the other run finish, and check that ${root} is writable.`,
    });
  });
  try {
    return await work();
  } finally {
    await release();
  }
}
