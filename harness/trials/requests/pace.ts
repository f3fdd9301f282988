import type { Work } from "../../record/attribution/work.ts";

const QUIET_MS = 2;
export const JOB_QUIET_MS = 25;

/** How a request's jobs go. It starts as the journey saw them, and replays correct it. */
export interface Pace extends Pick<Work, "workload" | "tailMs" | "silenceMs"> {
  /** Tables that were written long after a rewind, by jobs that the journey never saw. */
  strays: string[];
}

/** How long the app must be quiet before the work of these requests can be taken as done. */
export function quietMsAfter(paces: Pick<Pace, "tailMs" | "silenceMs">[]): number {
  const waits = paces.filter(({ tailMs }) => tailMs > 0).map(({ silenceMs }) => JOB_QUIET_MS + 1.5 * silenceMs);
  return Math.max(QUIET_MS, ...waits);
}

/** The jobs of two different requests cannot be counted as one request's, so it has no workload. */
export function paceOfBoth(one: Pace, other: Pick<Pace, "tailMs" | "silenceMs">): Pace {
  const [tailMs, silenceMs] = [Math.max(one.tailMs, other.tailMs), Math.max(one.silenceMs, other.silenceMs)];
  return { workload: { prompt: [], late: [] }, tailMs, silenceMs, strays: one.strays };
}
