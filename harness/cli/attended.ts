/** What a command that runs in front of a person needs: live progress, a clean stdout, and a Ctrl-C that still restores. */
import { Console } from "node:console";
import picocolors from "picocolors";
import type { Progress } from "../model/progress.ts";
import type { Result } from "../model/result.ts";
import { startProgress } from "../report/terminal/progress.ts";
import { summaryOf } from "../report/terminal/summary.ts";
import { Interrupted, messageOf, RigFault } from "../support/errors.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export async function attended<T>(
  work: (attendance: { progress: Progress; signal: AbortSignal }) => Promise<T>,
): Promise<T> {
  const progress = startProgress();
  const stop = new AbortController();
  const onSignal = (signal: NodeJS.Signals): void => {
    if (stop.signal.aborted) return;
    progress.done("Stopping, and putting everything back. This cannot be hurried.");
    stop.abort(new Interrupted({ seen: `It was interrupted by ${signal}.`, fix: "Run it again." }));
  };
  // A promise that a journey forgot to await must not take the restore down with it.
  const onStrayError = (error: unknown): void => {
    stop.abort(
      new RigFault({
        seen: `An error went unhandled: ${messageOf(error)}`,
        fix: "Look for a missing `await` in the journey or a station.",
      }),
    );
  };
  for (const signal of SIGNALS) process.on(signal, onSignal);
  process.on("unhandledRejection", onStrayError).on("uncaughtException", onStrayError);
  // What journeys and stations log goes beside the progress, so that stdout holds only the result.
  globalThis.console = new Console(process.stderr);
  try {
    return await work({ progress, signal: stop.signal });
  } finally {
    progress.stop();
    for (const signal of SIGNALS) process.off(signal, onSignal);
  }
}

export function printSummary(result: Result): void {
  const color = Boolean(process.stdout.isTTY) && picocolors.isColorSupported;
  process.stdout.write(`${summaryOf(result, { color, columns: process.stdout.columns ?? 120 }).trimEnd()}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}
