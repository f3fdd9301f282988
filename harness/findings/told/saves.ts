/** A save is a write request of the plain journey that the app took, with what the user entered and what they were told. */
import { isWriteRequest } from "../../model/route.ts";
import type { TableShape } from "../../model/tables.ts";
import type { PlayedStep } from "../../record/attribution/played-step.ts";
import { type Exchange, type FormControl, isNavigation, wasRefused } from "../../record/http/exchange.ts";
import { type Cell, cellsOf, essenceOf, isSameName, isWords } from "../../record/requests/cells.ts";
import { type ClassifiedField, classify } from "../../record/requests/classify.ts";
import { isRead, shownBy } from "../../record/requests/shown.ts";

export type Step = Pick<PlayedStep, "title" | "options" | "seen" | "changes" | "events" | "failure"> & {
  sends: { exchange: Exchange }[];
};

/** One value that the user changed or, with no page, one that the journey sent. */
export interface Entry {
  name: string;
  label: string;
  typed: string;
  /** What the form held before. */
  old: string;
  /** Free text can be known again wherever it is stored. A number, a day or a choice cannot. */
  isText: boolean;
  /** It was picked from a list, or ticked. */
  isChoice: boolean;
  /** False when the request left it out. */
  wasSent: boolean;
}

/** `saved` was said in so many words, or by a PUT or PATCH. `changed` is weaker: a filter is "updated" too. */
export type Tone = "saved" | "changed" | "accepted";

export interface Save {
  step: Step;
  exchange: Exchange;
  fields: ClassifiedField[];
  entries: Entry[];
  tone: Tone;
  /** The page's own words for it. */
  message?: string;
  /** Of all the rows that its step wrote. */
  cells: Cell[];
  /** The reads before it, and those after it until a later step writes. */
  reads: { before: Exchange[]; after: Exchange[] };
}

const MAX_MESSAGE_CHARS = 120;
const SAYS_SAVED =
  /\bsaved\b|gespeichert|enregistré|guardad|salvat[oaie]|\bsalv[oa]s?\b|opgeslagen|zapisan|сохранен|保存しました|已保存/i;
const SAYS_CHANGED = /\b(updated|changed|added|created|published|posted)\b/i;
const SAYS_FAILED =
  /\b(errors?|fail(ed|ure)?|invalid|sorry|cannot|unable|must|required|already|taken|wrong|denied|(not|nothing( was)?) (be |been )?(saved|changed|updated))\b|n['’]t\b/i;
const ANSWERS_FAILED =
  /"(ok|success|valid|saved)":\s*false|"errors?":\s*("[^"]|\{\s*"|true)|"status":\s*"(error|fail)/i;
const NAMES_A_SAVE = /\s(PUT|PATCH)$|\s(\w+\.)?(save|update|edit)\w*$/;
const NEVER_STORED = ["password", "file", "search", "hidden"];

export function savesIn(steps: readonly Step[], shapes: readonly TableShape[]): Save[] {
  const sent = steps.flatMap((step) => step.sends.map(({ exchange }) => ({ step, exchange })));
  return sent.flatMap(({ step, exchange }, index): Save[] => {
    if (!isWriteRequest(exchange.event) || wasRefused(exchange) || step.options.by === "world") return [];
    const told = toldOf(exchange, step, steps[steps.indexOf(step) - 1]);
    if (!told) return [];
    const earlier = sent.slice(0, index).map((one) => one.exchange);
    const later = sent.slice(index + 1);
    const next = later.findIndex((one) => one.step !== step && isWriteRequest(one.exchange.event));
    const after = later.slice(0, next < 0 ? undefined : next).map((one) => one.exchange);
    const reads = { before: earlier.filter(isRead), after: after.filter(isRead) };
    const fields = classify(exchange, { earlier, changes: step.changes, shapes });
    const entries = exchange.controls ? typedInto(exchange.controls, fields) : sentIn(exchange, fields, reads);
    return [{ step, exchange, fields, entries, ...told, cells: cellsOf(step.changes), reads }];
  });
}

/** Nothing when the user was told that it failed. */
function toldOf(exchange: Exchange, { seen }: Step, previous?: Step): Pick<Save, "tone" | "message"> | undefined {
  const { request, event, answer, location = "" } = exchange;
  const known = new Set(previous?.seen.text.split("\n"));
  // A page that was not loaded anew may still show the last step's message.
  const messages = seen.messages.filter((one) => isNavigation(request) || !previous?.seen.messages.includes(one));
  const appeared = seen.text.split("\n").filter((line) => !known.has(line) && line.length <= MAX_MESSAGE_CHARS);
  const said = seen.messages.length > 0 ? messages : appeared;
  if (ANSWERS_FAILED.test(answer) || [...said, location].some((line) => SAYS_FAILED.test(line))) return undefined;

  // Outside a place for messages, "Saved items" is a link and "Updated 3 May" a date.
  const notices = seen.messages.length > 0 ? said : said.filter((line) => /(ed|ly)[.!]?$|[.!]$/.test(line.trim()));
  const saved = notices.find((line) => SAYS_SAVED.test(line));
  const changed = notices.find((line) => SAYS_CHANGED.test(line));
  // A form that is drawn again in answer to itself has usually been turned away.
  const isSave = (/^(PUT|PATCH)$/.test(request.method) || NAMES_A_SAVE.test(event.route)) && !/^\s*</.test(answer);
  return { tone: saved || isSave ? "saved" : changed ? "changed" : "accepted", message: saved ?? changed };
}

function typedInto(controls: FormControl[], fields: ClassifiedField[]): Entry[] {
  const sendsTheForm = fields.some(({ control }) => control?.near);
  return controls.flatMap((control): Entry[] => {
    const { touched, value, loaded, type, near, options } = control;
    if (!touched || essenceOf(value) === essenceOf(loaded) || NEVER_STORED.includes(type)) return [];
    const field = fields.find((one) => one.control === control);
    if (!field && !(near && sendsTheForm)) return [];
    const name = field?.name ?? control.name;
    const isChoice = options !== undefined || type === "checkbox";
    const isText = !isChoice && isWords(value);
    return [
      { name, label: control.label || name, typed: value, old: loaded, isText, isChoice, wasSent: field !== undefined },
    ];
  });
}

/** With no form, the old value is the one that the same address gives under the same name. */
function sentIn({ request }: Exchange, fields: ClassifiedField[], { before, after }: Save["reads"]): Entry[] {
  const own = [...before.toReversed(), ...after].filter((read) => read.request.url === request.url);
  const isValue = ({ place, kind, type }: ClassifiedField): boolean =>
    place === "body" && type !== "null" && (kind === "input" || kind === "hidden");
  return fields.filter(isValue).flatMap(({ name, value, type }): Entry[] => {
    const old = own.map((read) => shownUnder(name, read)).find((values) => values.length === 1)?.[0];
    const isText = type === "string" && isWords(value);
    const wasShownBefore = before.some((read) => shownUnder(name, read).includes(value));
    return wasShownBefore
      ? []
      : [{ name, label: name, typed: value, old: old ?? "", isText, isChoice: type === "boolean", wasSent: true }];
  });
}

export function shownUnder(name: string, read: Exchange): string[] {
  return shownBy(read).flatMap((shown) => (isSameName(shown.name, name) ? [shown.value] : []));
}

/** `"Saved"`, or the status where the page said nothing. */
export function sayTold({ message, exchange }: Save): string {
  return message ? `The page said "${message}"` : `${exchange.event.route} answered ${exchange.event.status}`;
}
