/** Each provider that the tap calls fails, acts and then drops the connection, answers slowly, or is down. */

import type { HistoryEvent, ProviderFault } from "../model/events.ts";
import type { Play } from "./bench.ts";
import type { Controlled } from "./control.ts";
import { providerTable } from "./effects/effect.ts";
import { type MovedTwice, movedTwice, pathOf } from "./effects/receipts.ts";
import { probeFault } from "./fault.ts";
import type { Judge } from "./probe.ts";
import { type Report, type Symptom, together } from "./report.ts";

interface Mishap {
  what: string;
  fault: ProviderFault;
  /** How many calls it strikes. An app that retries comes through one, so only an outage shows what it does in the end. */
  strikes: number;
  /** The actor then tries again, which a `once` step has to bear. */
  isRetried?: boolean;
}

const MISHAPS: Mishap[] = [
  { what: "failed", fault: "fails", strikes: 1 },
  { what: "acted, and its answer was lost", fault: "lost", strikes: 1 },
  { what: "acted, its answer was lost, and the actor tried again", fault: "lost", strikes: 1, isRetried: true },
  { what: "answered slowly", fault: "slow", strikes: 1 },
  { what: "was down", fault: "fails", strikes: 20 },
];

export function providersIn(events: HistoryEvent[]): string[] {
  return [...new Set(events.flatMap((event) => (event.kind === "outbound" ? [event.provider] : [])))];
}

export async function breakProviders(controlled: Controlled): Promise<Report[]> {
  const mishaps = MISHAPS.filter(({ isRetried }) => !isRetried || controlled.bench.tap.step.options.once);
  const reports: Report[] = [];
  for (const provider of providersIn(controlled.once.events)) {
    for (const mishap of mishaps) {
      const report = await breakProvider(controlled, provider, mishap, reports);
      reports.push(report);
      if (report.sighting) return reports;
    }
  }
  return reports;
}

async function breakProvider(
  controlled: Controlled,
  provider: string,
  mishap: Mishap,
  earlier: Report[],
): Promise<Report> {
  const { bench, once } = controlled;
  const { observers, events } = bench.rig;
  let struck = 0;
  const play: Play = async () => {
    const heal = observers.injectProviderFault(provider, mishap.fault);
    struck = 0;
    const stopListening = events.listen((event) => {
      if (event.kind !== "outbound" || !event.fault) return;
      if (++struck === mishap.strikes) heal();
    });
    try {
      const answer = await bench.send();
      await bench.awaitJobs(() => struck > 0);
      await bench.settle();
      return [mishap.isRetried ? await bench.send() : answer];
    } finally {
      stopListening();
      heal();
    }
  };
  const trial = { kind: "provider-fault", what: `The provider ${provider} ${mishap.what}` } as const;
  const judge: Judge = async (attempt) => {
    // A check that a repeat breaks is the retry trial's to report.
    const broken = mishap.isRetried ? undefined : await bench.brokenCheck();
    const twice = movedTwice(once.events, attempt.events);
    return twice ? together(broken, symptomOf(twice)) : broken;
  };
  const report = await probeFault(controlled, { play, judge, earlier });
  return struck > 0 ? { ...trial, ...report } : { ...trial, verdict: "unverified", outcome: "The fault never fired." };
}

function symptomOf({ call, receipts, usual }: MovedTwice): Symptom {
  const table = providerTable(call.provider);
  return {
    kind: "duplicate",
    reality: `it accepted ${call.method} ${pathOf(call)} under ${receipts.length} receipts, where one request takes ${usual}.`,
    samples: receipts
      .slice(usual)
      .map((id) => ({ problem: "extra", table, key: { id }, expected: null, actual: { id } })),
    tables: [],
  };
}
