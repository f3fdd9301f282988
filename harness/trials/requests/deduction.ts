/**
 * A deduction is a fixed amount that a request takes from a row which the user names, such as a gift card, and takes off a
 * total. Where the journey's own row holds a percentage, the other rows of its table are searched for one.
 */
import type { RowImage, TableShape } from "../../model/tables.ts";
import { isEpoch } from "../../model/values.ts";
import type { RawRequest } from "../../record/http/exchange.ts";
import { whyUneditable, withFields } from "../../record/requests/fields.ts";
import { readRows, setValues } from "../../stores/postgres/faults/nudge.ts";
import { uniqueBy } from "../../support/group.ts";
import { amountsIn, isSameAmount, type Move, movesIn, rounded } from "../effects/amounts.ts";
import { insertsTo } from "../effects/effect.ts";
import { acceptedIn, numbersSentIn } from "../effects/receipts.ts";
import type { Subject } from "../trial.ts";
import { formOf } from "./form.ts";
import { type ParentRow, parentRowsOf, withNumbers } from "./parent-rows.ts";
import { sendUnwelcome } from "./send-unwelcome.ts";
import type { WriteRequest } from "./write-request.ts";

const ROWS_READ = 50;
const MAX_ROWS_TRIED = 4;
/** Smaller numbers are equal by chance too often. */
const MIN_TELLING_AMOUNT = 5;

export interface Deduction {
  /** The `table.column` that the amount comes from, and what `prepare` raises it to. */
  source: string;
  amount: number;
  /** The request, naming that row. */
  request: RawRequest;
  prepare(): Promise<void>;
  /** The later request of the journey that passes the total on, to a new row or to a provider. */
  charge?: WriteRequest;
}

/** `lowered` are the numbers that the request lowers. */
export async function deductionOf(subject: Subject, lowered: Move[]): Promise<Deduction | undefined> {
  const { replayer } = subject;
  const { comparer, rig } = replayer;
  const largest = Math.max(...lowered.map(({ to, by }) => to - by));
  for (const { request, named } of await choicesOf(subject)) {
    const moves = movesIn((await replayer.attempt(sendUnwelcome(request))).effect, comparer);
    // The row notes the deduction beside the total that it lowers, which a price that is paid from a balance does not.
    const isBesideTotal = ({ table, key, by }: Move): boolean =>
      by > 0 && moves.some((one) => one.by < 0 && one.table === table && one.key === key);
    const noted = moves.filter(isBesideTotal);
    const [column, value] =
      [...named.numbers].find(
        ([, one]) => one >= MIN_TELLING_AMOUNT && noted.some(({ by }) => isSameAmount(by, one)),
      ) ?? [];
    const by = noted.find((move) => isSameAmount(move.by, value ?? 0))?.by;
    if (!column || !value || !by) continue;

    // A number that is no smaller may be the least that has to be spent, so it grows too.
    const times = Math.ceil((2 * largest) / by);
    const raised = [...named.numbers].filter(([, one]) => one >= value && !isEpoch(String(one)));
    const place = { table: named.table, key: named.table.key.map((name) => named.row[name] as string) };
    const values = Object.fromEntries(raised.map(([name, one]) => [name, String(rounded(one * times))]));
    return {
      source: `${named.table.name}.${column}`,
      amount: rounded(value * times),
      request,
      prepare: () => setValues(rig.sandbox.pool, place, values),
      charge: chargeOf(subject, lowered),
    };
  }
  return undefined;
}

/** The request as it was, and with each other sort of row from the table that one of its fields names. */
async function choicesOf(subject: Subject): Promise<{ request: RawRequest; named: ParentRow }[]> {
  const { request, replayer } = subject;
  const raw = request.exchange.request;
  const fields = formOf(subject).fields.filter(
    ({ kind, control }) => kind === "input" || (kind === "id" && control?.options),
  );
  if (fields.length === 0 || whyUneditable(raw)) return [];
  await replayer.rewind();
  for (const own of await parentRowsOf(replayer, request.prompt)) {
    for (const field of fields) {
      const column = Object.keys(own.row).find(
        (name) => !own.numbers.has(name) && own.row[name]?.toLowerCase() === field.value.trim().toLowerCase(),
      );
      if (!column || own.numbers.size === 0) continue;
      const shapes = replayer.rig.state.shapes();
      const others = await readRows(replayer.rig.sandbox.pool, own.table, ROWS_READ);
      const kinds = categoriesIn(own.table, others);
      const sortOf = ({ row, numbers }: ParentRow): string =>
        String([...numbers.keys(), ...kinds.map((name) => row[name])]);
      return uniqueBy([own, ...others.map((row) => withNumbers(own.table, row, shapes))], sortOf)
        .slice(0, MAX_ROWS_TRIED)
        .map((named) => ({
          named,
          request: named === own ? raw : withFields(raw, { [field.id]: named.row[column] ?? "" }),
        }));
    }
  }
  return [];
}

/** The columns in which several rows share a value, as they do their type. */
function categoriesIn({ columns }: TableShape, rows: RowImage[]): string[] {
  const isShared = (name: string): boolean => new Set(rows.map((row) => row[name])).size < rows.length;
  return columns
    .filter(({ name, type }) => !/int|numeric|time|date/.test(type) && isShared(name))
    .map(({ name }) => name);
}

function chargeOf({ request, journey, replayer: { comparer } }: Subject, lowered: Move[]): WriteRequest | undefined {
  const isTotal = (amount: number): boolean => lowered.some(({ to }) => to > 1 && isSameAmount(to, amount));
  return journey
    .slice(journey.findIndex(({ exchange }) => exchange === request.exchange) + 1)
    .find(({ prompt, step }) => {
      const stored = prompt.flatMap(({ table }) =>
        insertsTo(table, prompt).flatMap((row) => amountsIn(table, row, comparer)),
      );
      return [...stored, ...acceptedIn(step.events).flatMap(numbersSentIn)].some(isTotal);
    });
}
