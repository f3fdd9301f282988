import { setTimeout as sleep } from "node:timers/promises";

export interface PollOptions {
  timeoutMs: number;
  everyMs: number;
  signal: AbortSignal;
}

/** The first truthy answer, or undefined once the time is up. */
export async function poll<T>(ask: () => T | Promise<T>, options: PollOptions): Promise<T | undefined> {
  const deadline = performance.now() + options.timeoutMs;
  for (;;) {
    options.signal.throwIfAborted();
    const answer = await ask();
    if (answer) return answer;
    if (performance.now() >= deadline) return undefined;
    await sleep(options.everyMs);
  }
}
