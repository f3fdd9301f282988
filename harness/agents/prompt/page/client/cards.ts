/** The result column: a prompt, a reply that could not be read, or a self-test. */
import type { Check, SelfTest } from "../../server/self-test.ts";
import type { Written } from "../../write-prompt.ts";
import { button, byId, element } from "./dom.ts";

function card(title: string, ...paragraphs: Array<string | null>): HTMLElement {
  const texts = paragraphs.flatMap((text) => (text ? [element("p", "text", text)] : []));
  return element("article", "card", element("h2", "", title), ...texts);
}

async function copy(block: HTMLElement, pressed: HTMLElement): Promise<void> {
  try {
    await navigator.clipboard.writeText(block.textContent ?? "");
    pressed.textContent = "Copied";
  } catch {
    // Browsers withhold the clipboard API from plain HTTP beyond localhost.
    getSelection()?.selectAllChildren(block);
    pressed.textContent = document.execCommand("copy") ? "Copied" : "Selected: copy it by hand";
  }
}

function copyableCard(title: string, text: string): HTMLElement {
  const block = element("pre", "", text);
  const copyButton = button("Copy", (pressed) => copy(block, pressed));
  return element("article", "card", element("header", "", element("h2", "", title), copyButton), block);
}

export function showUnreadable(raw: string): void {
  byId("cards").replaceChildren(copyableCard("The model's reply was not in the expected form", raw));
}

export function showWritten({ bar, why, prompt, notes, raw }: Written): void {
  if (prompt === null) showUnreadable(raw);
  else
    byId("cards").replaceChildren(
      ...(bar ? [card("The bar", bar, why)] : []),
      Object.assign(copyableCard("The prompt", prompt), { id: "prompt" }),
      card("Notes", notes),
    );
}

export function markPromptOld(isOld: boolean): void {
  byId("cards").classList.toggle("old", isOld);
  document.querySelector("#prompt h2")?.replaceChildren(isOld ? "The old prompt" : "The prompt");
  document.querySelector("#prompt button")?.replaceChildren(isOld ? "Copy the old prompt" : "Copy");
}

export function showSelfTest({ code, code_ok, live, live_ok }: SelfTest): void {
  const lines = (checks: Check[]): string[] =>
    checks.map(({ ok, name, detail }) => `${ok ? "✓" : "✗"} ${name}: ${detail}`);
  byId("cards").replaceChildren(
    card(`Code: ${code_ok ? "passed" : "failed"}`, ...lines(code)),
    card(`Model: ${live_ok ? "passed" : "not ready"}`, ...lines(live)),
  );
}
