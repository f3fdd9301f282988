/** The actor's rows are those that their steps made. A pointer is a field of a request that names one of them. */

import type { JourneyRun } from "../../journey/journey-run.ts";
import { exchangesOf } from "../../journey/journey-run.ts";
import { looksLikeId } from "../../model/route.ts";
import type { TableShape } from "../../model/tables.ts";
import { type NamedRow, namedRowsIn } from "../../record/attribution/row-links.ts";
import { type ClassifiedField, classify } from "../../record/requests/classify.ts";
import { isOpaque, shareSubject } from "../../record/requests/hints.ts";
import type { WriteRequest } from "../requests/write-request.ts";

export type Shapes = Map<string, TableShape>;

export interface Pointer extends ClassifiedField {
  /** The name of its row. An id that the app encodes has none. */
  row?: string;
  /** `counted` can be guessed. A `key` is a row's random primary key, and a `secret` is a random value beside the key. */
  form: "counted" | "key" | "secret";
}

const MIN_RANDOM_CHARS = 16;

/** What the world makes under one of the actor's rows, such as an invoice, is theirs too. */
export function ownRowsAt({ steps, rig }: JourneyRun, request: WriteRequest): Map<string, NamedRow> {
  const shapes = rig.state.shapes();
  const own = new Map<string, NamedRow>();
  for (const { changes, options } of steps.slice(0, steps.indexOf(request.step) + 1)) {
    for (const row of namedRowsIn(changes, shapes).filter(({ table }) => !rig.scratch.has(table))) {
      const isMade = !row.before && (options.by !== "world" || row.parents.some((parent) => own.has(parent)));
      if (isMade || own.has(row.name)) own.set(row.name, row);
    }
  }
  for (const { name, before } of namedRowsIn(request.prompt, shapes)) if (!before) own.delete(name);
  return own;
}

export function fieldsIn(journeyRun: JourneyRun, { exchange, prompt }: WriteRequest): ClassifiedField[] {
  const earlier = exchangesOf(journeyRun).filter(({ event }) => event.at < exchange.event.at);
  return classify(exchange, { earlier, changes: prompt, shapes: [...journeyRun.rig.state.shapes().values()] });
}

/** `rows` are the ones that count as the actor's. */
export function pointersIn(journeyRun: JourneyRun, request: WriteRequest, rows: Map<string, NamedRow>): Pointer[] {
  const shapes = journeyRun.rig.state.shapes();
  const touched = new Set(namedRowsIn(request.prompt, shapes).flatMap(({ name, parents }) => [name, ...parents]));
  const reached = [...rows.values()].filter(({ name }) => touched.has(name));
  const isKeyOf = ({ table, name }: NamedRow, value: string): boolean => name === `${table} ${value}`;

  return fieldsIn(journeyRun, request).flatMap((field): Pointer[] => {
    const { kind, value, name, place } = field;
    const isSentByPage = kind === "id" || kind === "hidden" || (kind === "route" && place === "path");
    if (!isSentByPage || value === "") return [];
    const holds = ({ image }: NamedRow): boolean => Object.values(image).includes(value);
    const isUnique = isOpaque(value) || journeyRun.rig.actors.isIdentity(value);
    const candidates = isUnique ? [...rows.values()] : kind === "id" ? reached : [];
    const isMeant = (row: NamedRow): boolean => row.table === field.table || shareSubject(name, row.table);
    // An id that points at somebody else's row, such as a product, is in the actor's rows too.
    const isParent = (row: NamedRow): boolean => row.parents.some((parent) => parent.endsWith(` ${value}`));
    const byKey = [...rows.values()].find(
      (row) => (kind === "id" || isUnique) && isKeyOf(row, value) && (isUnique || isMeant(row)),
    );
    const isOthers = !byKey && field.table !== undefined;
    const row = byKey ?? (isOthers ? undefined : candidates.find((one) => holds(one) && !isParent(one)));
    // An id that the app encodes is in no row.
    const isEncoded = kind === "id" && field.storedIn.length === 0 && looksEncoded(value) && reached.length > 0;
    if (!row && !isEncoded) return [];
    const isRandom = isOpaque(value) && value.length >= MIN_RANDOM_CHARS && !journeyRun.rig.actors.isIdentity(value);
    const form = !isRandom ? "counted" : byKey || !row ? "key" : "secret";
    return [{ ...field, table: row?.table, row: row?.name, form }];
  });
}

function looksEncoded(value: string): boolean {
  return !/^\d+$/.test(value) && (isOpaque(value) || looksLikeId(value) || value.startsWith("gid://"));
}
