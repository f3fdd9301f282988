/**
 * A press is a click on a button or a link, known by its label. A script-drawn page does not say what its buttons send, so
 * the way to learn whether it offers a request is to load it and press the same buttons again.
 */
import type { ElementHandle, JSHandle, Page } from "playwright";
import type { FormControl } from "../../record/http/exchange.ts";
import { LABEL_READER } from "./controls-script.ts";

export const PRESS_BINDING = "__gauntletPress";

export interface Press {
  label: string;
  /** The page's address at the time. */
  url: string;
  /** By the page's clock. */
  at: number;
}

/** Runs inside the page, so it may use nothing from outside itself. It also lends the page a way to find a label again. */
export function reportPresses(binding: string): void {
  const PRESSABLE =
    "button, a, summary, input[type=submit], input[type=button], input[type=checkbox], [role=button], [role=menuitem], [role=tab], [role=switch]";
  const MAX_LABEL_CHARS = 80;
  const labelOf = (element: HTMLElement): string => {
    const ofInput = element instanceof HTMLInputElement && (element.labels?.[0]?.innerText || element.value);
    const label = element.getAttribute("aria-label") || ofInput || element.innerText || element.title;
    // A count in a label, as in "Like (3)", differs from one load to the next.
    return (label ?? "").replace(/\d+/g, "#").replace(/\s+/g, " ").trim().slice(0, MAX_LABEL_CHARS);
  };
  const find = (label: string): HTMLElement[] =>
    [...document.querySelectorAll<HTMLElement>(PRESSABLE)].filter(
      (element) => element.getClientRects().length > 0 && labelOf(element) === label,
    );
  Object.defineProperty(window, `${binding}Find`, { value: find, configurable: true });
  addEventListener(
    "click",
    ({ target }) => {
      const pressed = target instanceof Element ? target.closest<HTMLElement>(PRESSABLE) : null;
      if (!pressed || window !== window.top) return;
      const send = Reflect.get(window, binding) as ((press: Press) => Promise<void>) | undefined;
      send?.({ label: labelOf(pressed), url: location.href, at: Date.now() }).catch(() => {});
    },
    true,
  );
}

/** The visible controls with that label, once there is one. None if the time runs out. */
export async function findPressable(page: Page, label: string, timeout: number): Promise<ElementHandle[]> {
  const found: JSHandle | undefined = await page
    .waitForFunction(
      ({ finder, label }) => {
        const elements = Reflect.get(window, finder)(label) as Element[];
        return elements.length > 0 && elements;
      },
      { finder: `${PRESS_BINDING}Find`, label },
      { timeout, polling: 20 },
    )
    .catch(() => undefined);
  return [...((await found?.getProperties())?.values() ?? [])].flatMap((handle) => handle.asElement() ?? []);
}

/** Fills the control's form as the actor did, and clicks. A control that cannot be clicked is left as it is. */
export async function press(control: ElementHandle, filled: readonly FormControl[], timeout: number): Promise<void> {
  const typed = filled.filter(({ touched, name, label }) => touched && (name || label));
  try {
    await control.evaluate(fillAround, { typed, labelReader: LABEL_READER });
    await control.click({ timeout });
  } catch {
    // It is disabled, covered or gone, and so it offers nothing.
  }
}

/** Runs inside the page. Frameworks hear only a value that is set through the prototype. */
function fillAround(control: Node, { typed, labelReader }: { typed: FormControl[]; labelReader: string }): void {
  const labelOf = Reflect.get(window, labelReader) as (field: Element) => string;
  const around = (control as Element).closest("form, dialog, [role=dialog]") ?? document;
  for (const field of around.querySelectorAll<HTMLInputElement>("input:not([type=file]), select, textarea")) {
    const named = typed.filter(({ name }) => name === (field.name || field.id));
    const own = named.find(({ label }) => label === labelOf(field));
    const value = (own ?? named.find(({ name }) => name))?.value;
    if (value === undefined || field === control) continue;
    if (field.type === "checkbox" || field.type === "radio") {
      const hasOwnBox = own && field.type === "checkbox";
      if (hasOwnBox ? field.checked !== (value !== "") : !field.checked && field.value === value) field.click();
      continue;
    }
    Object.getOwnPropertyDescriptor(Object.getPrototypeOf(field), "value")?.set?.call(field, value);
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
  }
}
