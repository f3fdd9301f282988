import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, RigFault } from "../errors.ts";
import { describeLog } from "./run-to-end.ts";
import type { RunningProcess } from "./start-process.ts";

const FIRST_PAUSE_MS = 10;
const LONGEST_PAUSE_MS = 100;

export interface Readiness {
  /** How an error names it: "The app". */
  name: string;
  /** True once it is ready. What this throws is kept as the reason why it is not. */
  probe(): Promise<boolean>;
  /** The wait fails as soon as this exits. */
  process?: RunningProcess | undefined;
  timeoutMs: number;
  fix: string;
  signal?: AbortSignal | undefined;
}

/** Polls `probe`, raced against the exit of the process. A failure is a RigFault that ends with the log. */
export async function waitUntilReady({ name, probe, process, timeoutMs, fix, signal }: Readiness): Promise<void> {
  const deadline = performance.now() + timeoutMs;
  const fault = (seen: string): RigFault => new RigFault({ seen, why: process ? describeLog(process) : "", fix });
  let reason = "";
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 1.2, LONGEST_PAUSE_MS)) {
    const ready = await probe().catch((error: unknown) => {
      reason = `: ${messageOf(error)}`;
      return false;
    });
    signal?.throwIfAborted();
    if (process && !process.isRunning()) {
      throw fault(`${name} ended with ${(await process.exited).status} before it was ready.`);
    }
    if (ready) return;
    if (performance.now() > deadline) throw fault(`${name} was not ready after ${timeoutMs / 1000} s${reason}.`);
    await sleep(pauseMs);
  }
}
