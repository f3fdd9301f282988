/** An effect is what one or more requests left behind: rows, and acts at providers. */
import type { OutboundEvent } from "../../model/events.ts";
import { isWrite } from "../../model/route.ts";
import type { TableChange } from "../../model/tables.ts";
import { uniqueBy } from "../../support/group.ts";

export type Effect = TableChange[];

/** Tables that note that a request was made, whatever came of it. */
const BOOKKEEPING =
  /(^|[._])(sessions?|logs?|audits?|attempts|rate_?limits?|throttles?|flash(es)?|cache|heartbeats?)($|_(logs?|trail|entries|store|events)$)/i;
/** Providers take questions by POST too, such as a tax quote. Only these are taken to do something. */
const ACTS = /charge|pay|refund|capture|transfer|order|send|message|sms|mail|ship|book|subscri|invoice/i;

export function isBookkeeping(table: string): boolean {
  return BOOKKEEPING.test(table);
}

/** The tables that say what a click did: all but the bookkeeping, unless that is all there is. */
export function tablesThatMatter(tables: string[]): string[] {
  const rest = tables.filter((table) => !isBookkeeping(table));
  return rest.length > 0 ? rest : tables;
}

/** Each provider's acts, as inserts into a table named after it. Calls that share an idempotency key are one act. */
export function providerActs(calls: OutboundEvent[]): Effect {
  const accepted = calls.filter((call) => isAccepted(call) && ACTS.test(call.path));
  const acts = uniqueBy(accepted, (call) => idempotencyKeyOf(call) ?? call);
  return [...new Set(acts.map(({ provider }) => provider))].map((provider) => {
    const rows = acts
      .filter((act) => act.provider === provider)
      .map(({ method }) => ({ before: null, after: { method } }));
    return { table: providerTable(provider), inserted: rows.length, updated: 0, deleted: 0, rows };
  });
}

/** A write that the provider took. */
export function isAccepted({ method, status }: OutboundEvent): boolean {
  return isWrite(method) && (status ?? 500) < 400;
}

export function providerTable(provider: string): string {
  return `provider ${provider}`;
}

function idempotencyKeyOf({ provider, path, headers, body }: OutboundEvent): string | undefined {
  const inHeader = Object.entries(headers).find(([name]) => /idempoten/i.test(name))?.[1];
  const key = inHeader ?? /idempoten\w*["']?\s*[:=]\s*["']?([^"'&,}\s]+)/i.exec(body)?.[1];
  return key && `${provider} ${path} ${key}`;
}

/** `+2 orders, ~1 products` */
export function describeEffect(effect: Effect): string {
  const parts = effect.map(({ table, inserted, updated, deleted }) => {
    const counts = Object.entries({ inserted, updated, deleted }).filter(([, amount]) => amount > 0);
    return `${table} (${counts.map(([verb, amount]) => `${amount} ${verb}`).join(", ")})`;
  });
  return parts.join(", ") || "nothing";
}
