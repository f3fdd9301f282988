/** Each provider that the request calls fails, acts and then drops the connection, answers slowly, or is down. */
import type { HistoryEvent, ProviderFault } from "../../model/events.ts";
import { DUPLICATE, TORN_WRITE } from "../defects.ts";
import { pathOf, providerTable } from "../effects/effect.ts";
import { type MovedTwice, movedTwice, paymentsIn } from "../effects/receipts.ts";
import { type Fault, playFault } from "../faults.ts";
import { type FaultCase, judgeFault } from "../judges/fault.ts";
import { symptomOfUnpaid } from "../judges/unpaid.ts";
import type { Attempt } from "../replayer.ts";
import { isOnce } from "../requests/write-request.ts";
import type { Subject, Symptom, Trial } from "../trial.ts";

interface Mishap {
  what: string;
  fault: ProviderFault;
  /** How many calls it strikes. An app that retries comes through one, so only an outage shows what it does in the end. */
  strikes: number;
}

const MISHAPS: Mishap[] = [
  { what: "failed", fault: "fails", strikes: 1 },
  { what: "acted, and its answer was lost", fault: "lost", strikes: 1 },
  { what: "answered slowly", fault: "slow", strikes: 1 },
  { what: "was down", fault: "fails", strikes: 20 },
];

export const providerFault: Trial<FaultCase> = {
  kind: "provider-fault",
  name: "provider fault",
  round: "faults",
  defect: TORN_WRITE,

  applies: ({ once }) => providersIn(once.events).length > 0,

  async play(subject, run) {
    for (const provider of providersIn(subject.once.events)) {
      for (const mishap of MISHAPS) {
        const { candidate } = await playFault(subject, run, faultOf(subject, provider, mishap));
        if (candidate?.finding.class === "confirmed" && !subject.recipe) return;
      }
    }
  },

  judge(evidence, played) {
    const { attempt, serials, request, hints, comparer } = evidence;
    const once = serials[0] as Attempt;
    // Where a repeat is allowed, so is a second payment.
    const mayPayAgain = played.isRetried && !isOnce(request);
    const payments = paymentsIn(once.events, once.effect, comparer);
    const twice = mayPayAgain ? undefined : movedTwice(once.events, attempt.events, hints, payments);
    if (twice) return { verdict: "broken", reason: "paid-twice", symptom: symptomOf(twice) };
    const unpaid = played.strike() === "request" ? symptomOfUnpaid(evidence) : undefined;
    return unpaid ? { verdict: "broken", reason: "never-paid", symptom: unpaid } : judgeFault(evidence, played);
  },
};

export function providersIn(events: HistoryEvent[]): string[] {
  return [...new Set(events.flatMap((event) => (event.kind === "outbound" ? [event.provider] : [])))];
}

function faultOf({ request, replayer: { rig } }: Subject, provider: string, mishap: Mishap): Fault {
  let struck = 0;
  let heal = (): void => {};
  let stopListening = (): void => {};
  return {
    describe: () => `The provider ${provider} ${mishap.what}`,
    retry: mishap.fault === "lost" && isOnce(request) ? "always" : undefined,
    arm() {
      struck = 0;
      heal = rig.observers.injectProviderFault(provider, mishap.fault);
      stopListening = rig.events.listen((event) => {
        if (event.kind === "outbound" && event.fault && ++struck === mishap.strikes) heal();
      });
    },
    hasFired: () => struck > 0,
    disarm() {
      stopListening();
      heal();
    },
  };
}

function symptomOf({ call, receipts, usual }: MovedTwice): Symptom {
  const table = providerTable(call.provider);
  return {
    defect: DUPLICATE,
    reality: `it accepted ${call.method} ${pathOf(call)} under ${receipts.length} receipts, where one request takes ${usual}.`,
    samples: receipts
      .slice(usual)
      .map((id) => ({ problem: "extra", table, key: { id }, expected: null, actual: { id } })),
    tables: [table],
  };
}
