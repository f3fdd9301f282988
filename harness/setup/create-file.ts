import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf, UsageError } from "../support/errors.ts";

/** Writes a file that is not there yet. False when it is, and then nothing was touched. */
export async function createFile(root: string, file: string, text: string): Promise<boolean> {
  const path = join(root, file);
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text, { flag: "wx" });
    return true;
  } catch (cause) {
    const { code, syscall } = cause as NodeJS.ErrnoException;
    if (code === "EEXIST" && syscall === "open") return false;
    const fix = `Make ${dirname(path)} a folder that you may write to.`;
    throw new UsageError({ seen: `${file} cannot be written: ${messageOf(cause)}`, fix }, { cause });
  }
}
