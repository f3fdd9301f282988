/** The last ten prompts, and whether the one on screen still matches the form. */
import type { Written } from "../../write-prompt.ts";
import { showWritten } from "./cards.ts";
import { button, byId, element } from "./dom.ts";
import { type FormState, readForm } from "./form.ts";
import { recall, remember } from "./storage.ts";

interface Result {
  form: FormState;
  written: Written;
}

const KEPT_RESULTS = 10;
let onScreen: Result | undefined;

export function showStaleness(): void {
  byId("stale").hidden = !onScreen || JSON.stringify(onScreen.form) === JSON.stringify(readForm());
}

/** With no argument, notes that the cards now show something other than a prompt. */
export function showResult(result?: Result): void {
  onScreen = result;
  if (result) showWritten(result.written);
  showStaleness();
}

export function showHistory(): void {
  const results = recall<Result[]>("history", []);
  const entry = (result: Result): HTMLElement =>
    element(
      "li",
      "",
      button(`${result.form.harness} · ${result.form.goal}`, () => showResult(result)),
    );
  byId("recent").hidden = results.length === 0;
  byId("history").replaceChildren(...results.map(entry));
}

export function keepResult(result: Result): void {
  showResult(result);
  if (result.written.prompt === null) return;
  remember("history", [result, ...recall<Result[]>("history", [])].slice(0, KEPT_RESULTS));
  showHistory();
}
