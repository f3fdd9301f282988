/**
 * Which other requests of the journey are worth racing against a request. Two can meet when one changes a row that the
 * other changes too, or adds a row under. Each request gets a few partners at most, so the work grows with the journey.
 * A request also stands for later ones of its kind, so it is raced against one that edits other columns of its row.
 */

import type { JourneyRun } from "../../journey/journey-run.ts";
import type { TableChange, TableShape } from "../../model/tables.ts";
import { namedRowsIn, pointedAt, rowNames } from "../../record/attribution/row-links.ts";
import type { RawRequest } from "../../record/http/exchange.ts";
import type { ClassifiedField } from "../../record/requests/classify.ts";
import { whyUneditable, withFields } from "../../record/requests/fields.ts";
import { uniqueBy } from "../../support/group.ts";
import { fieldsIn } from "../offers/own-rows.ts";
import { kindOf, type WriteRequest } from "./write-request.ts";

/** Higher goes first. */
const LIKELIHOOD = { addsUnderChangedRow: 3, changesSameRow: 2, sameKindOfThing: 1 };

export interface Partner {
  request: WriteRequest;
  /** As it is sent: with its id swapped, where the journey did it to another thing of the same kind. */
  raw: RawRequest;
}

export function partnersOf(request: WriteRequest, journey: readonly WriteRequest[], journeyRun: JourneyRun): Partner[] {
  const shapes = journeyRun.rig.state.shapes();
  const own = rowsOf(request, shapes);
  const others = journey.filter(({ step: { options } }) => options.by !== "world" && options.trials !== false);
  const nearestFirst = others.filter(({ exchange }) => exchange.event.at < request.exchange.event.at).toReversed();
  const rated = nearestFirst.flatMap((other) => {
    const theirs = rowsOf(other, shapes);
    const raw = other.exchange.request;
    if (meet(own.changed, theirs.addedUnder) || meet(theirs.changed, own.addedUnder))
      return [{ request: other, raw, likelihood: LIKELIHOOD.addsUnderChangedRow }];
    if (meet(own.changed, theirs.changed)) return [{ request: other, raw, likelihood: LIKELIHOOD.changesSameRow }];
    const aimed = other.route === request.route ? undefined : aimedAt(request, other, journeyRun);
    return aimed ? [{ request: other, raw: aimed, likelihood: LIKELIHOOD.sameKindOfThing }] : [];
  });
  const isRepeat = ({ raw }: Partner): boolean =>
    raw.url === request.exchange.request.url && raw.body.equals(request.exchange.request.body);
  const likeliest = rated
    .filter((partner) => !isRepeat(partner))
    .sort((left, right) => right.likelihood - left.likelihood);
  const nextEdit = others
    .filter((other) => other.exchange.event.at > request.exchange.event.at && kindOf(other) === kindOf(request))
    .map((other) => ({ request: other, raw: other.exchange.request }))
    .find((partner) => !isRepeat(partner) && editsOtherColumns(request, partner.request, shapes));
  return [...uniqueBy(likeliest, (partner) => partner.request.route), ...(nextEdit ? [nextEdit] : [])];
}

/** An app that saves the whole row as it had read it loses one of two such edits. */
function editsOtherColumns(request: WriteRequest, other: WriteRequest, shapes: Map<string, TableShape>): boolean {
  const editsOf = ({ prompt }: WriteRequest): { name: string; columns: string[] }[] =>
    namedRowsIn(prompt, shapes).flatMap(({ name, before, after }) =>
      before && after ? { name, columns: Object.keys(after).filter((column) => after[column] !== before[column]) } : [],
    );
  const own = new Map(editsOf(request).map(({ name, columns }) => [name, columns]));
  return editsOf(other).some(({ name, columns }) =>
    columns.some((column) => own.get(name)?.includes(column) === false),
  );
}

function rowsOf(
  { prompt, tables }: WriteRequest,
  shapes: Map<string, TableShape>,
): Record<"changed" | "addedUnder", string[]> {
  const only = (areNew: boolean): TableChange[] =>
    prompt
      .filter(({ table }) => tables.includes(table))
      .map((change) => ({ ...change, rows: change.rows.filter(({ before }) => !before === areNew) }));
  return {
    changed: only(false).flatMap((change) => rowNames(change, shapes)),
    addedUnder: only(true).flatMap((change) => pointedAt(change, shapes)),
  };
}

function meet(some: string[], others: string[]): boolean {
  const names = new Set(some);
  return others.some((name) => names.has(name));
}

/** `other`, done to the thing that `request` is done to: the journey paid one invoice, and cancelled another. */
function aimedAt(request: WriteRequest, other: WriteRequest, journeyRun: JourneyRun): RawRequest | undefined {
  const changes = ({ prompt }: WriteRequest, table: string | undefined): boolean =>
    prompt.some((change) => change.table === table && change.updated + change.deleted > 0);
  const idsOf = (one: WriteRequest): ClassifiedField[] => fieldsIn(journeyRun, one).filter(({ table }) => table);
  const shared = [...request.tables, ...other.tables].some((table) => changes(request, table) || changes(other, table));
  if (!shared || whyUneditable(other.exchange.request)) return undefined;
  const ours = idsOf(request);
  for (const theirs of ours.length > 0 ? idsOf(other) : []) {
    const target = ours.find(({ table, value }) => table === theirs.table && value !== theirs.value);
    if (target && (changes(request, target.table) || changes(other, target.table)))
      return withFields(other.exchange.request, { [theirs.id]: target.value });
  }
  return undefined;
}
