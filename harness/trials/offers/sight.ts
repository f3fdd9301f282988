/**
 * What a stranger is shown of the actor's rows. They read their own pages and the actor's. A page whose address names one
 * of the actor's rows counts as theirs only once another of their pages has shown them that row.
 */

import { exchangesOf } from "../../journey/journey-run.ts";
import type { NamedRow } from "../../record/attribution/row-links.ts";
import { type Exchange, type RawRequest, wasRefused } from "../../record/http/exchange.ts";
import { type Field, fieldsOf } from "../../record/requests/fields.ts";
import { isOpaque } from "../../record/requests/hints.ts";
import { hasControlFor, showsId } from "../../record/requests/offers.ts";
import { asSession, Session } from "../../record/requests/session.ts";
import type { Replayer } from "../replayer.ts";
import { ownRowsAt, type Pointer } from "./own-rows.ts";
import { readsAmong } from "./pages.ts";
import { isInHtml } from "./still-offered.ts";

export type Sight =
  /** A page that they can reach has the control. */
  | "control"
  /** They are shown the row, and which buttons a script draws for it is not known. */
  | "row"
  /** Nothing leads them there, but the page opens for whoever has its address. */
  | "address"
  /** Their pages have no such control or row, where the actor's have. */
  | "nothing"
  /** As `nothing`, and the app refuses them the page that it shows the actor. */
  | "refused"
  /** Not even the actor's pages show it. */
  | "unknown";

export interface Viewer {
  /** One of the actor's reads, as this person would send it. */
  send(read: RawRequest): RawRequest;
  /** What they have read and sent themselves. */
  exchanges: readonly Exchange[];
}

/** `forged` is what they sent, and `pointers` are its fields that name the actor's rows. */
export async function sightOf(
  replayer: Replayer,
  viewer: Viewer,
  forged: RawRequest,
  pointers: readonly Pointer[],
): Promise<Sight> {
  const { journeyRun, request } = replayer.options;
  const { exchange } = request;
  const inHtml = isInHtml(replayer);
  const offers = (page: Exchange, sent: RawRequest): boolean =>
    inHtml ? hasControlFor(page, sent, pointers) : pointers.every((pointer) => showsId(page, pointer));
  const rows = [...ownRowsAt(journeyRun, request).values()];
  const actorsReads = readsAmong(exchangesOf(journeyRun, exchange), exchange.event.at).map((read) => ({
    read: read.request,
    needs: addressOf(read.request, rows, pointers),
  }));
  const ownReads = readsAmong(viewer.exchanges, Date.now()).map((read) => ({ read: read.request, needs: [] }));

  await replayer.rewind();
  const reached: Exchange[] = [];
  const waiting = new Set([...actorsReads, ...ownReads]);
  const isReachable = ({ needs }: { needs: Field[] }): boolean =>
    needs.every((field) => reached.some((page) => showsId(page, field)));
  for (let next = [...waiting].find(isReachable); next; next = [...waiting].find(isReachable)) {
    waiting.delete(next);
    const page = await replayer.send(viewer.send(next.read));
    if (offers(page, forged)) return inHtml ? "control" : "row";
    reached.push(page);
  }
  const refused = new Set<RawRequest>();
  for (const { read } of waiting) {
    const page = await replayer.send(viewer.send(read));
    // A script's page may be known by its address alone, and not repeat the id.
    const opens = !wasRefused(page) && !page.location;
    if (offers(page, forged) || (!inHtml && opens && isAbout(read, pointers) && holdsRow(page, rows))) return "address";
    if (!opens) refused.add(read);
  }

  const journey = Session.of(exchangesOf(journeyRun, exchange));
  const actor = Session.of(exchangesOf(journeyRun, exchange).filter(({ event }) => event.at <= exchange.event.at));
  const refusedFirst = actorsReads.toSorted(
    (left, right) => Number(refused.has(right.read)) - Number(refused.has(left.read)),
  );
  for (const { read } of refusedFirst) {
    const page = await replayer.send(asSession(read, journey, actor));
    if (offers(page, exchange.request)) return refused.has(read) ? "refused" : "nothing";
  }
  return "unknown";
}

/** The fields of a read that name the actor's rows, so that a stranger has to learn them somewhere. */
function addressOf(read: RawRequest, rows: NamedRow[], pointers: readonly Pointer[]): (Field & { table?: string })[] {
  return fieldsOf(read).flatMap((field) => {
    const { value } = field;
    const pointer = pointers.find((one) => one.value === value);
    const row = rows.find(({ table, name, image }) =>
      isOpaque(value) ? Object.values(image).includes(value) : name === `${table} ${value}`,
    );
    return pointer || row ? [{ ...field, table: pointer?.table ?? row?.table }] : [];
  });
}

function isAbout(read: RawRequest, pointers: readonly Pointer[]): boolean {
  const values = fieldsOf(read).map(({ value }) => value);
  return pointers.some(({ value }) => values.includes(value));
}

/** An app may answer a stranger with 200 and nothing in it. */
function holdsRow({ answer }: Exchange, rows: NamedRow[]): boolean {
  const isTelling = (value: string | null): value is string => /\p{L}{3}.*\s|\p{L}{6}/u.test(value ?? "");
  return rows.some(({ image }) => Object.values(image).some((value) => isTelling(value) && answer.includes(value)));
}
