/**
 * Sends a request as its page would if the user had filled the form in differently. A script may send an empty field as
 * nothing, a null or a zero, and may work on a number first, so the page itself is asked wherever it can be reached.
 */
import { type Exchange, type FormControl, isNavigation, wasRefused } from "../../record/http/exchange.ts";
import { actorsWay, findWay, goThrough, type Passage, type Way } from "../offers/pages.ts";
import type { Play, Replayer } from "../replayer.ts";
import type { Subject } from "../trial.ts";
import { formOf, withValues } from "./form.ts";

export interface Entry {
  control: FormControl;
  /** Empty for a box that is not ticked. */
  value: string;
}

/** A play, with all that its page asked for the last time. */
export interface Refill {
  play: Play;
  exchanges(): Exchange[];
}

/** Which of the page's alike controls leads to the request, in each state that has been looked at. */
const places = new WeakMap<Replayer, number | undefined>();

/** Nothing when neither the page nor an edit of the request can send these entries. */
export async function refill(subject: Subject, replayer: Replayer, entries: Entry[]): Promise<Play | undefined> {
  const isPlainForm = isNavigation(subject.request.exchange.request);
  const edited = byEditing(subject, entries);
  if (edited && isPlainForm) return edited;
  const inPage = await throughPage(replayer, entries);
  return inPage?.play ?? (entries.every(({ value }) => value !== "") ? edited : undefined);
}

/** Nothing when the page, filled in as the actor did, does not send a request that the app takes. */
export async function throughPage(replayer: Replayer, entries: Entry[]): Promise<Refill | undefined> {
  const place = await placeOfForm(replayer);
  if (place === undefined) return undefined;
  let passage: Passage | undefined;
  return {
    exchanges: () => passage?.exchanges ?? [],
    async play(player) {
      passage = await goThrough(player.rig, player.options.journeyRun.browserSession, wayOf(player, entries), place);
      const sent = passage?.sent;
      await player.awaitJobs(() => !sent || wasRefused(sent));
      return sent ? [sent] : [];
    },
  };
}

async function placeOfForm(replayer: Replayer): Promise<number | undefined> {
  if (places.has(replayer)) return places.get(replayer);
  const { rig, options } = replayer;
  const found = await findWay(rig, options.journeyRun.browserSession, wayOf(replayer, []), async () => {
    await replayer.rewind();
    await options.journeyRun.resumeAt(replayer.request.step);
  });
  if (found && replayer.hasJobs) await replayer.settle();
  const place = found && !wasRefused(found.sent) ? found.place : undefined;
  places.set(replayer, place);
  return place;
}

/** A control that was touched in an earlier form may have the same name as one in this form. */
function wayOf(replayer: Replayer, entries: Entry[]): Way {
  const way = actorsWay(replayer);
  const filled = way.filled.flatMap((control) => {
    const entry = entries.find((one) => one.control === control);
    if (entry) return { ...control, touched: true, value: entry.value };
    return control.near ? control : [];
  });
  return { ...way, filled };
}

/** A form leaves out a box that is not ticked, which no edit of a value can do. */
function byEditing(subject: Subject, entries: Entry[]): Play | undefined {
  const { fields } = formOf(subject);
  const edits = entries.flatMap(({ control, value }) => {
    const field = fields.find((one) => one.control === control && control.type !== "checkbox");
    return field ? [[field.id, value] as const] : [];
  });
  return edits.length === entries.length ? withValues(Object.fromEntries(edits)) : undefined;
}
