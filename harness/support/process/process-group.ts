/** Commands are started detached, as the leader of a process group, so that `npm run` and its children end together. */
import { setTimeout as sleep } from "node:timers/promises";
import { listProcesses } from "./process-table.ts";

const POLL_MS = 10;
const KILL_MS = 2000;

/** Sends `signal` to the whole group. False when the group is gone. */
export function signalGroup(leaderPid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    process.kill(-leaderPid, signal);
    return true;
  } catch {
    return false;
  }
}

/** Asks the group to end, and kills what is still there after `graceMs`. */
export async function endGroup(leaderPid: number, graceMs: number): Promise<void> {
  signalGroup(leaderPid, "SIGTERM");
  await waitForEnd(leaderPid, graceMs);
  if (signalGroup(leaderPid, "SIGKILL")) await waitForEnd(leaderPid, KILL_MS);
}

async function waitForEnd(leaderPid: number, limitMs: number): Promise<void> {
  const deadline = performance.now() + limitMs;
  while (isGroupAlive(leaderPid) && performance.now() < deadline) await sleep(POLL_MS);
}

/** In a container, orphans may stay zombies for long or for ever, and a zombie still takes signals. */
function isGroupAlive(leaderPid: number): boolean {
  if (!signalGroup(leaderPid, 0)) return false;
  const members = listProcesses().filter(({ group }) => group === leaderPid);
  return members.length === 0 || members.some(({ isZombie }) => !isZombie);
}
