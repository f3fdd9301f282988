import { RigFault } from "../errors.ts";
import { type ProcessOptions, type RunningProcess, startProcess } from "./start-process.ts";

export interface RunOptions extends ProcessOptions {
  /** How an error names it: "database.setup". */
  name: string;
  /** What to do when it fails. */
  fix: string;
  timeoutMs: number;
  signal?: AbortSignal | undefined;
}

/** Runs a command that must succeed. A failure is a RigFault that ends with the command's log. */
export async function runToEnd(options: RunOptions): Promise<void> {
  const { name, fix, timeoutMs, signal } = options;
  signal?.throwIfAborted();
  const running = startProcess({ input: "", ...options });
  const timer = setTimeout(running.stop, timeoutMs);
  signal?.addEventListener("abort", running.stop);
  const exit = await running.exited;
  clearTimeout(timer);
  signal?.removeEventListener("abort", running.stop);
  await running.stop();

  signal?.throwIfAborted();
  if (exit.code === 0 && !exit.stopped) return;
  const outcome = exit.stopped ? `did not finish within ${timeoutMs / 1000} s` : `failed with ${exit.status}`;
  throw new RigFault({ seen: `${name} ${outcome}.`, why: describeLog(running), fix });
}

export function describeLog(running: RunningProcess): string {
  const tail = running.logTail();
  return tail ? `Its log ends:\n${tail.replace(/^/gm, "  ")}` : "It printed nothing.";
}
