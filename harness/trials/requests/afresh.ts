/**
 * A recorded request is spent: the app has seen its one-time key, and its row has moved past the version that it names.
 * Here it is made into what a freshly loaded form would send in the present state.
 */
import type { RawRequest } from "../../record/http/exchange.ts";
import { cellsOf } from "../../record/requests/cells.ts";
import type { ClassifiedField } from "../../record/requests/classify.ts";
import { type Edits, whyUneditable, withFields } from "../../record/requests/fields.ts";
import { withHeaders } from "../../record/requests/headers.ts";
import { isOpaque, namesId, namesIdempotencyKey, shareSubject } from "../../record/requests/hints.ts";
import { readRow } from "../../stores/postgres/faults/nudge.ts";
import { insertsTo } from "../effects/effect.ts";
import { fieldsIn } from "../offers/own-rows.ts";
import type { Play, Replayer } from "../replayer.ts";
import { anotherId } from "./replay-journey.ts";
import { sendUnwelcome } from "./send-unwelcome.ts";
import type { WriteRequest } from "./write-request.ts";

const MIN_KEY_CHARS = 16;

/** A request of the journey, with other values for some of its fields. */
export type Resent = [request: WriteRequest, edits?: Edits];

export function sendAfresh(...all: Resent[]): Play {
  return async (player) => {
    const answers = [];
    for (const [request, edits] of all)
      answers.push(...(await sendUnwelcome(await afresh(player, request, edits))(player)));
    return answers;
  };
}

export function hasOneTimeKey({ options }: Replayer, request: WriteRequest): boolean {
  return (
    Object.keys(request.exchange.request.headers).some(namesIdempotencyKey) ||
    fieldsIn(options.journeyRun, request).some((field) => isOneTimeKey(field, request))
  );
}

async function afresh(player: Replayer, request: WriteRequest, edits: Edits = {}): Promise<RawRequest> {
  const raw = request.exchange.request;
  if (whyUneditable(raw)) return raw;
  const fresh: Record<string, string> = {};
  for (const field of fieldsIn(player.options.journeyRun, request)) {
    const value = isOneTimeKey(field, request) ? anotherId(field.value) : await versionNow(player, request, field);
    if (value) fresh[field.id] = value;
  }
  const keys = Object.entries(raw.headers).filter(([name]) => namesIdempotencyKey(name));
  const headers = Object.fromEntries(keys.map(([name, value]) => [name, anotherId(String(value))]));
  return withHeaders(withFields(raw, { ...fresh, ...edits }), headers);
}

/** It is named as one, or is a long random value that the page sent by itself and that only the new rows hold. */
function isOneTimeKey({ name, value, kind, place, storedIn }: ClassifiedField, { prompt }: WriteRequest): boolean {
  if (place === "path" || !isOpaque(value)) return false;
  if (namesIdempotencyKey(name)) return true;
  const isOwn = ({ table, column, identifies }: ClassifiedField["storedIn"][number]): boolean =>
    insertsTo(table, prompt).some((row) => row[column] === value) &&
    (identifies ? identifies === table : !namesId(name));
  const isByPage = kind !== "input" && kind !== "credential";
  return isByPage && value.length >= MIN_KEY_CHARS && storedIn.length > 0 && storedIn.every(isOwn);
}

/** For a field that names the number which its request then raises by one. */
async function versionNow(
  { rig, comparer }: Replayer,
  { prompt }: WriteRequest,
  { name, value, kind }: ClassifiedField,
): Promise<string | undefined> {
  if (kind !== "hidden" || !/^\d+$/.test(value)) return undefined;
  const cell = cellsOf(prompt).find(
    ({ column, before, after }) =>
      before === value && after === String(Number(value) + 1) && shareSubject(name, column),
  );
  const table = cell && rig.state.shapes().get(cell.table);
  if (!cell?.row.before || !table?.key.length) return undefined;
  const key = Object.values(comparer.keyOf(cell.table, cell.row.before)) as string[];
  return (await readRow(rig.sandbox.pool, { table, key }))?.[cell.column] ?? undefined;
}
