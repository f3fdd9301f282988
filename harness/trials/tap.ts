/** A tap is one request of the journey that wrote something, with the moment just before it. Trials send it again. */

import type { Registered } from "../checks/stations/registry.ts";
import type { Moment } from "../journey/rig/rig.ts";
import type { Walk, WalkedStep } from "../journey/walk.ts";
import { isWrite, namesIn, withoutOwnNames } from "../model/route.ts";
import type { TableChange } from "../model/tables.ts";
import { wasInFlight } from "../record/attribution/causes.ts";
import { isPrompt, type Work, workOf } from "../record/attribution/work.ts";
import type { Exchange } from "../record/http/exchange.ts";
import { isBookkeeping } from "./effects/effect.ts";

export const ROWS_PER_TRIAL = 2_000;
const QUIET_MS = 2;
export const JOB_QUIET_MS = 25;

export interface Tap extends Work {
  step: WalkedStep;
  exchange: Exchange;
  /** The same in every run, and for every actor. */
  route: string;
  before: Moment;
  /** What it wrote before it answered. */
  prompt: TableChange[];
  stations: Registered[];
  /** It wrote nothing before it answered and an earlier request of its step did, so the late writes may be that one's. */
  mayBeBystander: boolean;
}

export async function tapsOf(walk: Walk): Promise<Tap[]> {
  const taps: Tap[] = [];
  const ownNames = new Set<string>();
  for (const step of walk.steps) {
    const made = step.changes.flatMap(({ rows }) =>
      rows.flatMap(({ before, after }) => (after && !before ? [after] : [])),
    );
    for (const name of made.flatMap(namesIn)) ownNames.add(name);
    const sends = writingSends(step);
    for (const [index, { exchange, before }] of sends.entries()) {
      const { event } = exchange;
      const nextAt = sends[index + 1]?.exchange.event.at ?? Number.POSITIVE_INFINITY;
      const own = step.commits.filter(({ at }) => wasInFlight(event, at) || (at > event.at && at < nextAt));
      const prompt = own.filter((commit) => commit.at < nextAt && isPrompt(commit, event, step.events));
      const work = workOf(event, own, prompt, step.events);
      if (work.tables.length === 0 || !before) continue;
      const transactions = prompt.map(({ transaction }) => transaction);
      taps.push({
        step,
        exchange,
        route: withoutOwnNames(event.route, ownNames),
        before,
        prompt: await walk.rig.changes({ from: walk.start.checkpoint.journal, transactions, rowLimit: ROWS_PER_TRIAL }),
        ...work,
        stations: walk.rig.registry.touchedBy(work.tables, [event]),
        mayBeBystander: prompt.length === 0 && taps.at(-1)?.step === step,
      });
    }
  }
  return taps;
}

/** A step's write requests or, where it has none, a read that wrote, such as a link in a mail. */
function writingSends(step: WalkedStep): WalkedStep["sends"] {
  const sends = step.sends.filter(({ exchange: { event } }) => !event.background && event.status !== null);
  const writes = sends.filter(({ exchange }) => isWrite(exchange.request.method));
  if (writes.length > 0) return writes;
  const wrote = ({ event }: Exchange): boolean =>
    step.commits.some(({ at, tables }) => wasInFlight(event, at) && !tables.every(isBookkeeping));
  const read = sends.find(({ exchange }) => wrote(exchange));
  return read ? [{ ...read, before: step.before }] : [];
}

/** How long the app must be quiet before these taps' work can be taken as done. */
export function quietMsAfter(taps: Tap[]): number {
  const waits = taps.filter(({ tailMs }) => tailMs > 0).map(({ silenceMs }) => JOB_QUIET_MS + 1.5 * silenceMs);
  return Math.max(QUIET_MS, ...waits);
}

/** Taps on the same road run the same code, so trying one stands for the others. A `once` step stands for itself. */
export function roadOf({ route, prompt, step }: Tap): string {
  const writes = prompt.map(({ table, inserted, updated, deleted }) => [table, inserted > 0, updated > 0, deleted > 0]);
  return JSON.stringify([route, step.options.once ? step.title : null, writes.sort()]);
}
