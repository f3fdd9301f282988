/** The last ten prompts, and whether the one on screen is old. */
import type { Written } from "../../write-prompt.ts";
import { markPromptOld, showWritten } from "./cards.ts";
import { button, byId, element, revealOutput, showError } from "./dom.ts";
import { type FormState, readForm, restoreForm } from "./form.ts";
import { recall, remember } from "./storage.ts";

interface Result {
  form: FormState;
  written: Written;
  /** When it was written, in milliseconds since 1970. Release 0.1.0 kept no time. */
  at?: number;
}

const KEPT_RESULTS = 10;
const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

let onScreen: Result | undefined;
/** A newer prompt has been asked for, and has not come. */
let superseded = false;

const isSame = (left: unknown, right: unknown): boolean => JSON.stringify(left) === JSON.stringify(right);
const history = (): Result[] => recall<Result[]>("history", []);

export function showStaleness(): void {
  const formChanged = !isSame(onScreen?.form, readForm());
  const isOld = Boolean(onScreen?.written.prompt) && (formChanged || superseded);
  byId("stale").hidden = !isOld;
  byId("stale-reason").textContent = formChanged
    ? "The prompt below is old: the form has changed since."
    : "The prompt below is old: it is from an earlier try.";
  markPromptOld(isOld);
}

export function supersedeResult(): void {
  superseded = true;
  showStaleness();
}

/** With no argument, notes that the cards now show something other than a prompt. */
export function showResult(result?: Result): void {
  onScreen = result;
  superseded = false;
  byId("unfinished").hidden = true;
  if (result) showWritten(result.written);
  showStaleness();
}

function reopen(result: Result): void {
  const isSaved = history().some(({ form }) => isSame(form, readForm()));
  restoreForm(result.form, isSaved);
  showError();
  byId("status").textContent = "";
  byId("thinking").hidden = true;
  showResult(result);
  revealOutput();
}

function keepHistory(results: Result[]): void {
  remember("history", results.slice(0, KEPT_RESULTS));
  showHistory();
}

function forget(result: Result): void {
  const results = history();
  const place = results.findIndex((other) => isSame(other, result));
  keepHistory(results.filter((_, index) => index !== place));
  (document.querySelector<HTMLElement>("#history button") ?? byId("output")).focus({ preventScroll: true });
}

function entryOf(result: Result): HTMLElement {
  const title = `${result.form.harness} · ${result.form.goal}`;
  const open = button(title, () => reopen(result));
  const remove = Object.assign(
    button("Delete", () => forget(result)),
    { title },
  );
  return element("li", "", open, element("time", "hint", result.at ? TIME.format(result.at) : ""), remove);
}

export function showHistory(): void {
  const results = history();
  byId("recent").hidden = results.length === 0;
  byId("history").replaceChildren(...results.map(entryOf));
}

export function keepResult(form: FormState, written: Written): void {
  const result = { form, written, at: Date.now() };
  showResult(result);
  if (written.prompt !== null) keepHistory([result, ...history()]);
}
