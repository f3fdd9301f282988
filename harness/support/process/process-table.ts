/** Reads Linux's /proc. Other systems have none, and give empty lists. */
import { readdirSync, readFileSync } from "node:fs";

export interface ProcessEntry {
  pid: number;
  group: number;
  session: number;
  /** It has ended, and only waits for its parent to take note. */
  isZombie: boolean;
}

export function listProcesses(): ProcessEntry[] {
  const pids = unlessGone(() => readdirSync("/proc")).filter((name) => /^\d+$/.test(name));
  return pids.flatMap((pid) => unlessGone(() => [readEntry(Number(pid))]));
}

function readEntry(pid: number): ProcessEntry {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  // The fields are counted from after the program's name, which may hold anything.
  const [state, , group, session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return { pid, group: Number(group), session: Number(session), isZombie: state === "Z" };
}

/** Processes and their files come and go while they are read. */
export function unlessGone<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}
