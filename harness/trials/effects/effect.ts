/** An effect is what one or more requests left behind: rows, and acts at providers. */
import type { OutboundEvent } from "../../model/events.ts";
import type { NameHints } from "../../model/name-hints.ts";
import { isWrite } from "../../model/route.ts";
import type { RowChange, RowImage, TableChange } from "../../model/tables.ts";
import { uniqueBy } from "../../support/group.ts";

export type Effect = TableChange[];

const RECEIPT = /"(?:id|(?:charge|payment|payout|transaction|refund|transfer)_?id)"\s*:\s*"?([^",}\s]+)/i;
const MIN_RECEIPT_CHARS = 4;

/**
 * Each provider's acts, as inserts into a table named after it. Providers take questions by POST too, such as a tax
 * quote. A call is an act when the app stores its receipt or its path names one. Calls that share an idempotency key
 * are one act.
 */
export function providerActs(calls: OutboundEvent[], rows: Effect, hints: NameHints): Effect {
  const accepted = calls.filter(isAccepted);
  const stored = new Set(accepted.filter((call) => isReceiptStored(call, rows)).map(pathOf));
  const isAct = (call: OutboundEvent): boolean =>
    stored.has(pathOf(call)) ||
    hints.suggests("providerPayment", pathOf(call)) ||
    hints.suggests("providerAct", pathOf(call));
  const acts = uniqueBy(accepted.filter(isAct), (call) => idempotencyKeyOf(call) ?? call);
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

export function isProviderTable(table: string): boolean {
  return table.startsWith(providerTable(""));
}

export function pathOf({ path }: OutboundEvent): string {
  return path.replace(/\?.*/s, "");
}

/** The id in a provider's answer. */
export function receiptOf({ response }: OutboundEvent): string | undefined {
  return RECEIPT.exec(response)?.[1];
}

export function isReceiptStored(call: OutboundEvent, effect: Effect): boolean {
  const receipt = receiptOf(call) ?? "";
  return receipt.length >= MIN_RECEIPT_CHARS && valuesIn(effect).has(receipt);
}

export function insertsTo(table: string, effect: Effect): RowImage[] {
  const rows = effect.find((change) => change.table === table)?.rows ?? [];
  return rows.flatMap(({ before, after }) => (after && !before ? [after] : []));
}

/** Every value that an effect put into a row. */
export function valuesIn(effect: Effect): Set<string> {
  const written = effect.flatMap(({ rows }) =>
    rows.flatMap(({ before, after }) =>
      Object.entries(after ?? {}).flatMap(([column, value]) =>
        value !== null && value !== before?.[column] ? value : [],
      ),
    ),
  );
  return new Set(written);
}

function idempotencyKeyOf({ provider, path, headers, body }: OutboundEvent): string | undefined {
  const inHeader = Object.entries(headers).find(([name]) => /idempoten/i.test(name))?.[1];
  const key = inHeader ?? /idempoten\w*["']?\s*[:=]\s*["']?([^"'&,}\s]+)/i.exec(body)?.[1];
  return key && `${provider} ${path} ${key}`;
}

/** `orders (2 inserted), products (1 updated)` */
export function describeEffect(effect: Effect): string {
  const parts = effect.map(({ table, inserted, updated, deleted }) => {
    const counts = Object.entries({ inserted, updated, deleted }).filter(([, amount]) => amount > 0);
    return `${table} (${counts.map(([verb, amount]) => `${amount} ${verb}`).join(", ")})`;
  });
  return parts.join(", ") || "nothing";
}

export function rowsOf(effect: Effect, table: string): RowChange[] {
  return effect.find((change) => change.table === table)?.rows ?? [];
}
