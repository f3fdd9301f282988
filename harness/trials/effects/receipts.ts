/** A provider's receipts say how often money moved, whatever the app's own rows say. */
import type { HistoryEvent, OutboundEvent } from "../../model/events.ts";
import { isAccepted } from "./effect.ts";

const MOVES_MONEY = /charge|pay|capture|refund|transfer|debit/i;
const ONLY_PREPARES = /quote|estimate|verif|status|search|token|method|intent|session/i;
const RECEIPT = /"(?:id|(?:charge|payment|payout|transaction|refund|transfer)_?id)"\s*:\s*"?([^",}\s]+)/i;

export interface MovedTwice {
  call: OutboundEvent;
  receipts: string[];
  usual: number;
}

/** A call that got more receipts than usual. A provider that knows a repeat gives the first receipt again. */
export function movedTwice(usualEvents: HistoryEvent[], events: HistoryEvent[]): MovedTwice | undefined {
  const [usualCalls, calls] = [acceptedIn(usualEvents), acceptedIn(events)];
  // A call of another sort may have taken the money back.
  if (calls.some((call) => !usualCalls.some((usual) => isSameCall(usual, call)))) return undefined;
  for (const call of calls.filter(({ path }) => MOVES_MONEY.test(path) && !ONLY_PREPARES.test(path))) {
    const receipts = receiptsFor(call, calls);
    const usual = receiptsFor(call, usualCalls).length;
    if (usual > 0 && receipts.length > usual) return { call, receipts, usual };
  }
  return undefined;
}

function acceptedIn(events: HistoryEvent[]): OutboundEvent[] {
  return events.filter((event) => event.kind === "outbound").filter(isAccepted);
}

function isSameCall(one: OutboundEvent, other: OutboundEvent): boolean {
  return one.provider === other.provider && one.method === other.method && pathOf(one) === pathOf(other);
}

export function pathOf({ path }: OutboundEvent): string {
  return path.replace(/\?.*/s, "");
}

function receiptsFor(call: OutboundEvent, calls: OutboundEvent[]): string[] {
  const alike = calls.filter((other) => isSameCall(call, other));
  return [...new Set(alike.flatMap(({ response }) => RECEIPT.exec(response)?.[1] ?? []))];
}
