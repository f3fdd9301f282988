/**
 * A provider took no call, and the user is told of success. That is sound where the rows say that the payment is still
 * due. It is not where they are those of a payment that was made, and only the provider's receipt is missing.
 */
import type { OutboundEvent } from "../../model/events.ts";
import { cellsOf, placeOf, wasWritten } from "../../record/requests/cells.ts";
import { quoted } from "../effects/changes.ts";
import { isProviderTable, pathOf } from "../effects/effect.ts";
import { acceptedIn, isSameCall, paymentsIn } from "../effects/receipts.ts";
import type { Attempt } from "../replayer.ts";
import type { Evidence, Symptom } from "../trial.ts";

export function symptomOfUnpaid({ attempt, serials, comparer }: Evidence): Symptom | undefined {
  const once = serials[0] as Attempt;
  // An id that the app made up and sent along is no receipt, and is stored whether or not the call goes through.
  const payment = paymentsIn(once.events, once.effect, comparer).find(
    ({ call, receipt }) => !`${call.path} ${call.body}`.includes(receipt),
  );
  if (!payment || attempt.told?.tone !== "success") return undefined;
  const { call, receipt, amount } = payment;
  // Another call may have taken its place.
  if (acceptedIn(attempt.events).some((other) => isSameCall(other, call) || !isUsual(other, once))) return undefined;

  const homes = cellsOf(once.effect).filter((cell) => wasWritten(cell) && cell.after === receipt);
  const lenient = comparer.copy();
  for (const { table, column } of homes) lenient.ignore(table, column, { evenIfNull: true });
  const differs = lenient.differences(once.effect, attempt.effect).some((table) => !isProviderTable(table));
  const hasNote = attempt.effect.some(({ table }) => !once.effect.some((usual) => usual.table === table));
  const cell = cellsOf(attempt.effect).find((one) => homes.some((home) => placeOf(home) === placeOf(one)));
  if (differs || hasNote || !cell) return undefined;

  const { table, column, row, after } = cell;
  const key = comparer.keyOf(table, row.after ?? {});
  return {
    reality:
      `the user was told of success, and the rows say that ${amount} was paid, although the provider never took ` +
      `${call.method} ${pathOf(call)}. ${placeOf(cell)} holds ${quoted(after)} in place of a receipt.`,
    samples: [{ problem: "extra", table, key, expected: null, actual: { [column]: after } }],
    tables: [table],
    // An empty receipt may be what a later job looks for.
    question: after ? undefined : `Is the call made again later, where ${placeOf(cell)} is empty?`,
  };
}

function isUsual(call: OutboundEvent, once: Attempt): boolean {
  return acceptedIn(once.events).some((usual) => isSameCall(usual, call));
}
