/** A provider's receipts say how often money moved, whatever the app's own rows say. */

import type { HistoryEvent, OutboundEvent } from "../../model/events.ts";
import type { NameHints } from "../../model/name-hints.ts";
import { isAccepted, pathOf, receiptOf } from "./effect.ts";

export interface MovedTwice {
  call: OutboundEvent;
  receipts: string[];
  usual: number;
}

/** A call that got more receipts than usual. A provider that knows a repeat gives the first receipt again. */
export function movedTwice(
  usualEvents: HistoryEvent[],
  events: HistoryEvent[],
  hints: NameHints,
): MovedTwice | undefined {
  const [usualCalls, calls] = [acceptedIn(usualEvents), acceptedIn(events)];
  // A call of another sort may have taken the money back.
  if (calls.some((call) => !usualCalls.some((usual) => isSameCall(usual, call)))) return undefined;
  const movesMoney = (call: OutboundEvent): boolean =>
    hints.suggests("providerPayment", pathOf(call)) && !hints.suggests("providerPreparation", pathOf(call));
  for (const call of calls.filter(movesMoney)) {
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

function receiptsFor(call: OutboundEvent, calls: OutboundEvent[]): string[] {
  const alike = calls.filter((other) => isSameCall(call, other));
  return [...new Set(alike.flatMap((other) => receiptOf(other) ?? []))];
}
