import { GauntletError, messageOf, UsageError } from "./errors.ts";

const NO_ROOM = new Set(["ENOSPC", "EDQUOT", "EFBIG"]);

/** Explains why the file system refused a write to `what`. Any other error is no such refusal, and is thrown on. */
export function cannotWrite(what: string, error: unknown): GauntletError {
  if (error instanceof GauntletError) return error;
  const { code = "", syscall } = error as NodeJS.ErrnoException;
  if (syscall === undefined) throw error;
  const explanation = NO_ROOM.has(code)
    ? {
        seen: `${what} cannot be written, because there is no room on its disk (${code}).`,
        fix: "Free some space. `reports: { keep: 20 }` in the config has old reports removed.",
      }
    : { seen: `${what} cannot be written: ${messageOf(error)}`, fix: "Make it writable for this user." };
  return new UsageError(explanation, { cause: error });
}
