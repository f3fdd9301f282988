/** A provider's receipts say how often money moved, whatever the app's own rows say. */

import type { HistoryEvent, OutboundEvent } from "../../model/events.ts";
import type { NameHints } from "../../model/name-hints.ts";
import { jsonSlots, pairSlots } from "../../record/requests/slots.ts";
import { amountsIn, isSameAmount } from "./amounts.ts";
import type { EffectComparer } from "./comparer.ts";
import { type Effect, isAccepted, isReceiptStored, pathOf, receiptOf } from "./effect.ts";

/** A call that was sent an amount which the written rows hold, and whose receipt the app stored. */
export interface Payment {
  call: OutboundEvent;
  receipt: string;
  amount: number;
}

export function paymentsIn(events: HistoryEvent[], effect: Effect, comparer: EffectComparer): Payment[] {
  const held = effect.flatMap(({ table, rows }) =>
    rows.flatMap(({ after }) => (after ? amountsIn(table, after, comparer) : [])),
  );
  return acceptedIn(events).flatMap((call) => {
    const amount = numbersSentIn(call).find((sent) => held.some((one) => isSameAmount(one, sent)));
    const receipt = receiptOf(call);
    return amount !== undefined && receipt && isReceiptStored(call, effect) ? [{ call, receipt, amount }] : [];
  });
}

export function numbersSentIn({ body }: OutboundEvent): number[] {
  const slots = /^\s*[[{]/.test(body) ? jsonSlots(body) : pairSlots(body);
  return slots.flatMap(({ value }) => (/^-?\d+(\.\d+)?$/.test(value) ? Number(value) : []));
}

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
  payments: Payment[] = [],
): MovedTwice | undefined {
  const [usualCalls, calls] = [acceptedIn(usualEvents), acceptedIn(events)];
  // A call of another sort may have taken the money back.
  if (calls.some((call) => !usualCalls.some((usual) => isSameCall(usual, call)))) return undefined;
  const movesMoney = (call: OutboundEvent): boolean =>
    (payments.some((payment) => isSameCall(payment.call, call)) || hints.suggests("providerPayment", pathOf(call))) &&
    !hints.suggests("providerPreparation", pathOf(call));
  for (const call of calls.filter(movesMoney)) {
    const receipts = receiptsFor(call, calls);
    const usual = receiptsFor(call, usualCalls).length;
    if (usual > 0 && receipts.length > usual) return { call, receipts, usual };
  }
  return undefined;
}

export function acceptedIn(events: HistoryEvent[]): OutboundEvent[] {
  return events.filter((event) => event.kind === "outbound").filter(isAccepted);
}

export function isSameCall(one: OutboundEvent, other: OutboundEvent): boolean {
  return one.provider === other.provider && one.method === other.method && pathOf(one) === pathOf(other);
}

function receiptsFor(call: OutboundEvent, calls: OutboundEvent[]): string[] {
  const alike = calls.filter((other) => isSameCall(call, other));
  return [...new Set(alike.flatMap((other) => receiptOf(other) ?? []))];
}
