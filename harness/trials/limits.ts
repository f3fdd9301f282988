/**
 * Many races show only when there is room for one request and not for two, and seed data is rarely that tight. So the
 * rewound state is made tight: a stock or a balance is left with one portion, or a limit is lowered to the last place.
 */
import pg from "pg";
import { targetOf } from "../model/references.ts";
import type { RowImage, TableShape } from "../model/tables.ts";
import { isEpoch, isWholeNumberType, numberColumns } from "../model/values.ts";
import type { RawRequest } from "../record/http/exchange.ts";
import { type Place, readRow, setAmount } from "../stores/postgres/faults/nudge.ts";
import { uniqueBy } from "../support/group.ts";
import type { Effect } from "./effects/effect.ts";
import { inTurn, type Replayer, type Serial } from "./replayer.ts";

const MAX_PLACES = 12;
const MAX_LIMITS_TRIED = 10;
const MAX_TIGHT_LIMITS = 3;

export interface TightLimit {
  /** `table.column` */
  name: string;
  /** Leaves room for just one of the two requests. */
  prepare(): Promise<void>;
}

interface Limit {
  place: Place;
  column: string;
  value: number;
}

/** Those of the rows that both requests write or point at, and of these rows' parents. */
export async function tightLimitsOf(
  replayer: Replayer,
  [first, second]: readonly [RawRequest, RawRequest],
  isWanted: (table: string) => boolean = () => true,
): Promise<TightLimit[]> {
  const { rig, comparer } = replayer;
  const shapes = rig.state.shapes();
  const [alone, theirs] = [await replayer.serial([first]), await replayer.serial([second])];
  const both = await replayer.serial([first, second]);
  // Where the second adds nothing, there is room for only one already.
  if (comparer.areAlike(alone.effect, both.effect)) return [];
  const reached = new Set(placesOf(theirs.effect, shapes).map(nameOf));
  const common = placesOf(alone.effect, shapes)
    .filter((place) => reached.has(nameOf(place)) && isWanted(place.table.name))
    .slice(0, MAX_PLACES);

  const tight = common.flatMap((place) => suppliesAt(replayer, place, alone.effect));
  const limits = (await limitsAround(replayer, common)).filter((limit) => !isWritten(limit, alone.effect));
  const isHinted = ({ column }: Limit): number => Number(rig.hints.suggests("limit", column));
  const likeliest = limits.toSorted((left, right) => isHinted(right) - isHinted(left)).slice(0, MAX_LIMITS_TRIED);
  for (const { place, column, value } of likeliest) {
    const lowerTo = (amount: number) => () => setAmount(rig.sandbox.pool, place, column, String(amount));
    const lastPlace = await findLastPlace(value, {
      fitsOne: (amount) => goesAsUsual(replayer, alone, { place, column }, lowerTo(amount)),
      fitsBoth: (amount) => goesAsUsual(replayer, both, { place, column }, lowerTo(amount)),
    });
    if (lastPlace !== undefined) tight.push({ name: `${place.table.name}.${column}`, prepare: lowerTo(lastPlace) });
  }
  return uniqueBy(tight, ({ name }) => name).slice(0, MAX_TIGHT_LIMITS);
}

/** The value of a limit at which one request fits and two do not. The app is asked, since only it knows what counts. */
export async function findLastPlace(
  value: number,
  { fitsOne, fitsBoth }: Record<"fitsOne" | "fitsBoth", (amount: number) => Promise<boolean>>,
): Promise<number | undefined> {
  // A number that nothing depends on bears any value, and one that goes into the outcome, as a price does, bears none.
  if ((await fitsBoth(1)) || !(await fitsOne(value - 1))) return undefined;
  let [tight, roomy] = [1, value];
  while (roomy - tight > 1) {
    // The last place usually lies near the bottom, however high the limit is.
    const between = Math.min(tight * 2, Math.floor((tight + roomy) / 2));
    if (await fitsBoth(between)) roomy = between;
    else tight = between;
  }
  return (await fitsOne(tight)) ? tight : undefined;
}

/** A constraint may refuse the lower limit, and then nothing fits under it. */
async function goesAsUsual(
  replayer: Replayer,
  usual: Serial,
  { place, column }: Omit<Limit, "value">,
  prepare: () => Promise<void>,
): Promise<boolean> {
  const lowered = replayer.variant({ prepare });
  lowered.comparer.ignore(place.table.name, column);
  const attempt = await unlessRefused(lowered.attempt(inTurn(...usual.order)));
  return attempt !== undefined && lowered.comparer.areAlike(usual.effect, attempt.effect);
}

/** Nothing where the database says no, as it may to a guess. */
function unlessRefused<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error: unknown) => {
    if (error instanceof pg.DatabaseError) return undefined;
    throw error;
  });
}

/** The numbers that the request took from without emptying them, such as a stock or a balance. */
function suppliesAt({ rig, comparer }: Replayer, place: Place, effect: Effect): TightLimit[] {
  const { before, after } = updateAt(place, effect) ?? {};
  if (!before || !after) return [];
  const wasLowered = (column: string): boolean =>
    Number(after[column]) > 0 && Number(after[column]) < Number(before[column]);
  return comparer
    .numbersOf(place.table.name)
    .filter(wasLowered)
    .map((column) => ({
      name: `${place.table.name}.${column}`,
      prepare: () => setAmount(rig.sandbox.pool, place, column, before[column] as string, after[column] as string),
    }));
}

/** A limit may lie a step further off: a booking points at a slot, and the slot's room has the capacity. */
async function limitsAround(replayer: Replayer, places: Place[]): Promise<Limit[]> {
  const { pool } = replayer.rig.sandbox;
  const shapes = replayer.rig.state.shapes();
  await replayer.rewind();
  const read = async (some: Place[]): Promise<{ place: Place; row: RowImage }[]> =>
    Promise.all(some.map(async (place) => ({ place, row: (await unlessRefused(readRow(pool, place))) ?? {} })));
  const near = await read(places);
  const far = await read(near.flatMap(({ place, row }) => parentRowsOf(place.table, row, shapes)).slice(0, MAX_PLACES));
  return uniqueBy([...near, ...far], ({ place }) => nameOf(place)).flatMap(({ place, row }) =>
    possibleLimits(place.table, row, shapes).map((column) => ({ place, column, value: Number(row[column]) })),
  );
}

/** The whole numbers that leave room to be lowered. Only trying them can tell which is a limit. */
export function possibleLimits(table: TableShape, row: RowImage, shapes: Map<string, TableShape>): string[] {
  const hasRoom = (value: string): boolean =>
    Number.isSafeInteger(Number(value)) && Number(value) > 1 && !isEpoch(value);
  return numberColumns(table, shapes)
    .filter(({ name, type }) => isWholeNumberType(type) && hasRoom(row[name] ?? ""))
    .map(({ name }) => name);
}

function isWritten({ place, column }: Limit, effect: Effect): boolean {
  const update = updateAt(place, effect);
  return update?.before?.[column] !== update?.after?.[column];
}

function updateAt(place: Place, effect: Effect): Effect[number]["rows"][number] | undefined {
  const rows = effect.find(({ table }) => table === place.table.name)?.rows ?? [];
  return rows.find(({ before }) => before && nameOf(placeOf(place.table, before)) === nameOf(place));
}

/** The rows that an effect updated, and then those that it points at. */
function placesOf(effect: Effect, shapes: Map<string, TableShape>): Place[] {
  const written = effect.flatMap(({ table: name, rows }) => {
    const table = shapes.get(name);
    return rows.flatMap(({ before, after }) => (table && after ? [{ table, before, after }] : []));
  });
  const updated = written.flatMap(({ table, before }) =>
    before && table.key.length > 0 ? placeOf(table, before) : [],
  );
  return uniqueBy([...updated, ...written.flatMap(({ table, after }) => parentRowsOf(table, after, shapes))], nameOf);
}

function parentRowsOf(table: TableShape, row: RowImage, shapes: Map<string, TableShape>): Place[] {
  return table.columns.flatMap(({ name, type }) => {
    const parent = shapes.get(targetOf(table, name, shapes) ?? "");
    const keyType = parent?.columns.find((column) => column.name === parent.key[0])?.type ?? "";
    // A link that is guessed from a name, or that goes to another column than the key, may not even have its type.
    const fits = keyType === type || [keyType, type].every((one) => /int/.test(one));
    const value = row[name];
    return parent?.key.length === 1 && fits && value ? [{ table: parent, key: [value] }] : [];
  });
}

function placeOf(table: TableShape, row: RowImage): Place {
  return { table, key: table.key.map((name) => row[name] as string) };
}

function nameOf({ table, key }: Place): string {
  return JSON.stringify([table.name, key]);
}
