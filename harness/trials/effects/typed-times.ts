/** Most times differ from run to run, and are not compared. The start of a booking is data like any other. */
import { isTimeType } from "../../model/values.ts";
import { cellsOf, wasWritten } from "../../record/requests/cells.ts";
import { fieldsOf } from "../../record/requests/fields.ts";
import type { WriteRequest } from "../requests/write-request.ts";
import type { EffectComparer } from "./comparer.ts";

const MOMENT = /^\d{4}-\d\d-\d\d/;
/** A time that is this close to the present may be the clock's, whoever sent it. */
const NEAR_MS = 2 * 24 * 3600 * 1000;

export function keepTypedTimesInView(comparer: EffectComparer, { exchange, prompt }: WriteRequest): void {
  const sent = fieldsOf(exchange.request)
    .filter(({ value }) => MOMENT.test(value) && Math.abs(Date.parse(value) - Date.now()) > NEAR_MS)
    .map(({ value }) => value);
  if (sent.length === 0) return;
  const wasSent = (stored: string): boolean =>
    sent.some(
      (value) => stored.startsWith(value.replace("T", " ").slice(0, 16)) || Date.parse(stored) === Date.parse(value),
    );
  for (const { table, column, after } of cellsOf(prompt).filter(wasWritten)) {
    const type = comparer.columnsOf(table).find(({ name }) => name === column)?.type ?? "";
    if (after && isTimeType(type) && wasSent(after)) comparer.keepTime(table, column);
  }
}
