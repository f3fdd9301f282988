/** A tap is one request of the journey that wrote something, with the moment just before it. Trials send it again. */
import type { Exchange } from "../drive/gate/exchange.ts";
import type { Walk, WalkedStep } from "../journey/walk.ts";
import { isBookkeeping, tablesThatMatter } from "../judge/effects/effect.ts";
import { wasInFlight } from "../judge/journey/causes.ts";
import type { Transaction } from "../judge/journey/played-step.ts";
import { isWrite } from "../judge/route.ts";
import type { Registered } from "../judge/stations/registry.ts";
import type { TableChange } from "../observe/history.ts";
import type { Moment } from "../rig/rig.ts";

export const ROWS_PER_TRIAL = 2_000;
const QUIET_MS = 2;
const JOB_QUIET_MS = 25;

export interface Tap {
  step: WalkedStep;
  exchange: Exchange;
  before: Moment;
  /** What it wrote before it answered. */
  prompt: TableChange[];
  /** The tables that it wrote before it answered, in order. */
  promptTables: string[];
  /** Those, and the ones that its jobs wrote afterwards. */
  tables: string[];
  /** How long after its answer the last of its writes came. */
  tailMs: number;
  /** The longest that its jobs gave no sign of life before they were done. */
  silenceMs: number;
  stations: Registered[];
  /** It wrote nothing before it answered and an earlier request of its step did, so the late writes may be that one's. */
  mayBeBystander: boolean;
}

export async function tapsOf(walk: Walk): Promise<Tap[]> {
  const taps: Tap[] = [];
  for (const step of walk.steps) {
    const sends = writingSends(step);
    for (const [index, { exchange, before }] of sends.entries()) {
      const { event } = exchange;
      const nextAt = sends[index + 1]?.exchange.event.at ?? Number.POSITIVE_INFINITY;
      const own = step.commits.filter(({ at }) => wasInFlight(event, at) || (at > event.at && at < nextAt));
      const prompt = own.filter(({ at }) => wasInFlight(event, at) && at < nextAt);
      const tables = tablesThatMatter(tablesOf(own));
      if (tables.length === 0 || !before) continue;
      const transactions = prompt.map(({ transaction }) => transaction);
      taps.push({
        step,
        exchange,
        before,
        prompt: await walk.rig.changes({ from: walk.start.checkpoint.journal, transactions, rowLimit: ROWS_PER_TRIAL }),
        promptTables: tablesOf(prompt).filter((table) => tables.includes(table)),
        tables,
        tailMs: Math.max(0, (own.at(-1) as Transaction).at - event.at - event.durationMs),
        silenceMs: longestSilence(step, event.at + event.durationMs, (own.at(-1) as Transaction).at),
        stations: walk.rig.registry.touchedBy(tables, [event]),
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

function longestSilence({ events, commits }: WalkedStep, from: number, to: number): number {
  const work = events.flatMap((event) =>
    (event.kind === "sql" || event.kind === "outbound") && !event.background ? [event] : [],
  );
  const signs = [...work, ...commits.map(({ at }) => ({ at, durationMs: 0 }))].filter(({ at }) => at <= to);
  let heardUntil = from;
  let longest = 0;
  for (const { at, durationMs } of signs.sort((left, right) => left.at - right.at)) {
    longest = Math.max(longest, at - heardUntil);
    heardUntil = Math.max(heardUntil, at + durationMs);
  }
  return longest;
}

/** How long the app must be quiet before these taps' work can be taken as done. */
export function quietMsAfter(taps: Tap[]): number {
  const waits = taps.filter(({ tailMs }) => tailMs > 0).map(({ silenceMs }) => JOB_QUIET_MS + 1.5 * silenceMs);
  return Math.max(QUIET_MS, ...waits);
}

function tablesOf(commits: Transaction[]): string[] {
  return [...new Set(commits.flatMap(({ tables }) => tables))];
}

/** Taps on the same road run the same code, so trying one stands for the others. A `once` step stands for itself. */
export function roadOf({ exchange, prompt, step }: Tap): string {
  const writes = prompt.map(({ table, inserted, updated, deleted }) => [table, inserted > 0, updated > 0, deleted > 0]);
  return JSON.stringify([exchange.event.route, step.options.once ? step.title : null, writes.sort()]);
}
