/**
 * Runs a command that follows a log. Most print some old lines first, and an old error must not be blamed on this run,
 * so the run waits for that backlog to pass. If the command is slow to connect, its first burst is judged by its dates.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { now } from "../../model/clock.ts";
import { startProcess } from "../../support/process/start-process.ts";
import type { ObserverContext } from "../observer.ts";
import { logEvent } from "./log-event.ts";

const FIRST_LINE_MS = 2_000;
const BURST_GAP_MS = 300;
const FIRST_BURST_MS = 500;
const LONGEST_BACKLOG_MS = 5_000;
const POLL_MS = 25;
/** Many logs give whole seconds. */
const DATE_PRECISION_MS = 1_000;
const DATE_WITH_ZONE = /(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d(?:\.\d+)?) ?(?:Z|UTC|GMT|([+-]\d\d):?(\d\d)?)/;
const DATE_WITHIN_CHARACTERS = 120;

export interface Follower {
  blindSpot(): string | undefined;
}

function writtenAt(line: string): number | undefined {
  const [, day, time, hours = "+00", minutes = "00"] = DATE_WITH_ZONE.exec(line.slice(0, DATE_WITHIN_CHARACTERS)) ?? [];
  return day ? Date.parse(`${day}T${time}${hours}:${minutes}`) : undefined;
}

export async function followLog(name: string, command: string, context: ObserverContext): Promise<Follower> {
  const startedAt = now();
  let inBacklog = true;
  let firstBurstEndsAt: number | undefined;
  let lastLineAt: number | undefined;
  let lastWasOld = false;
  let heard = false;

  function isOld(line: string): boolean {
    lastLineAt = now();
    if (inBacklog) return true;
    // After that dates are not trusted, because the other machine's clock may be behind.
    firstBurstEndsAt ??= lastLineAt + FIRST_BURST_MS;
    if (lastLineAt > firstBurstEndsAt) return false;
    const at = writtenAt(line);
    if (at !== undefined) lastWasOld = at < startedAt - DATE_PRECISION_MS;
    return lastWasOld;
  }

  const process = startProcess({
    command,
    cwd: context.target.root,
    onLine(line) {
      if (isOld(line) || line.trim() === "") return;
      heard = true;
      context.record(logEvent(name, line));
    },
  });
  context.teardown.add(() => process.stop());
  let ending: string | undefined;
  void process.exited.then(({ status, stopped }) => {
    if (!stopped) ending = `logs.${name} ended with ${status}. ${process.logTail().split("\n").at(-1)}`.trim();
  });

  const backlogEndsAt = (): number =>
    lastLineAt === undefined ? startedAt + FIRST_LINE_MS : lastLineAt + BURST_GAP_MS;
  while (!ending && now() < Math.min(backlogEndsAt(), startedAt + LONGEST_BACKLOG_MS)) {
    await sleep(POLL_MS, undefined, { signal: context.signal });
    // Lines that are waiting to be read get their turn before the silence is judged.
    await new Promise(setImmediate);
  }
  inBacklog = false;

  return { blindSpot: () => ending ?? (heard ? undefined : `logs.${name} printed no new line.`) };
}
