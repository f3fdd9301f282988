/**
 * Runs inside the page, so it may use nothing from outside itself. It reports the form controls at each thing that the
 * actor does, before the app's own handlers run, because an app often empties a form before it sends it.
 */
import type { FormControl } from "../../record/http/exchange.ts";

export const CONTROLS_BINDING = "__gauntletControls";
/** The page is lent this function, so that a control with no name can be found again. */
export const LABEL_READER = `${CONTROLS_BINDING}Label`;

export interface ControlsReport {
  /** By the page's clock. */
  at: number;
  controls: FormControl[];
}

export function reportControls(binding: string): void {
  const SELECTOR =
    "input:not([type=submit], [type=button], [type=reset], [type=image]), select, textarea, [contenteditable=''], [contenteditable=true]";
  const MAX_CONTROLS = 300;
  const MAX_OPTIONS = 300;
  const MAX_LABEL_CHARS = 200;
  const loaded = new WeakMap<Element, string>();
  /** Kept after they leave the page, since a wizard sends its earlier pages at the end. */
  const touched = new Set<HTMLInputElement>();

  const controlsIn = (root: ParentNode): HTMLInputElement[] => [...root.querySelectorAll<HTMLInputElement>(SELECTOR)];
  const groupOf = (control: HTMLInputElement): HTMLInputElement[] => {
    if (control.type !== "radio" || !control.name || !control.isConnected) return [control];
    const named = (control.getRootNode() as ParentNode).querySelectorAll<HTMLInputElement>(
      `input[name="${CSS.escape(control.name)}"]`,
    );
    return [...named].filter(({ type, form }) => type === "radio" && form === control.form);
  };
  const valueIn = (control: HTMLElement): string => {
    if (control instanceof HTMLSelectElement) return [...control.selectedOptions].map(({ value }) => value).join("\n");
    if (control instanceof HTMLTextAreaElement) return control.value;
    if (!(control instanceof HTMLInputElement)) return control.innerText;
    if (control.type === "radio") return groupOf(control).find(({ checked }) => checked)?.value ?? "";
    return control.type === "checkbox" && !control.checked ? "" : control.value;
  };
  const remember = (controls: HTMLInputElement[]): void => {
    for (const control of controls) if (!touched.has(control)) loaded.set(control, valueIn(control));
  };
  const labelOf = (control: HTMLInputElement): string => {
    const label = control.labels?.[0]?.cloneNode(true) as Element | undefined;
    for (const inner of label ? controlsIn(label) : []) inner.remove();
    const named = document.getElementById(control.getAttribute("aria-labelledby") ?? "");
    const text = control.getAttribute("aria-label") ?? (named ?? label)?.textContent ?? control.placeholder ?? "";
    return text.trim().slice(0, MAX_LABEL_CHARS);
  };
  Object.defineProperty(window, `${binding}Label`, { value: labelOf, configurable: true });
  const optionsOf = (control: HTMLInputElement): string[] | undefined => {
    const choices =
      control instanceof HTMLSelectElement
        ? [...control.options]
        : control.type === "radio"
          ? groupOf(control)
          : undefined;
    return choices
      ?.filter(({ disabled }) => !disabled)
      .slice(0, MAX_OPTIONS)
      .map(({ value }) => value);
  };
  const describe = (control: HTMLInputElement, near: boolean, form?: HTMLFormElement | null): FormControl => ({
    name: control.name || control.id,
    label: labelOf(control),
    type: control.type?.replace(/^select-.*/, "select") ?? "editable",
    loaded: touched.has(control) ? (loaded.get(control) ?? control.defaultValue ?? "") : valueIn(control),
    value: valueIn(control),
    touched: touched.has(control),
    hidden: control.isConnected && control.getClientRects().length === 0,
    locked: control.matches(":disabled") || control.readOnly === true,
    near,
    isInForm: (near && Boolean(form)) || undefined,
    required: control.required || undefined,
    min: control.min || undefined,
    max: control.max || undefined,
    step: control.step || undefined,
    maxLength: control.maxLength >= 0 ? control.maxLength : undefined,
    options: optionsOf(control),
  });
  const formAround = (target: Element | undefined): HTMLFormElement | null | undefined =>
    (target?.closest("button, input") as HTMLButtonElement | null)?.form ?? target?.closest("form");
  const controlsNear = (target: Element | undefined): HTMLInputElement[] => {
    const form = formAround(target);
    if (form) return controlsIn(document).filter((control) => control.form === form || form.contains(control));
    let around = target;
    while (around && !around.querySelector(SELECTOR)) around = around.parentElement ?? undefined;
    return around ? controlsIn(around) : [];
  };
  const report = (target?: Element): void => {
    const at = Date.now();
    const near = new Set(controlsNear(target));
    const all = [...new Set([...near, ...[...touched].reverse(), ...controlsIn(document)])].slice(0, MAX_CONTROLS);
    remember(all);
    const controls = all
      .filter((control) => groupOf(control)[0] === control)
      .map((control) => describe(control, near.has(control), formAround(target)));
    const send = Reflect.get(window, binding) as ((report: ControlsReport) => Promise<void>) | undefined;
    send?.({ at, controls }).catch(() => {});
  };
  const hear = (event: Event): void => {
    const [target] = event.composedPath();
    if (!(target instanceof Element)) return;
    const control = target.closest<HTMLInputElement>(SELECTOR);
    if (event.type === "focusin" || event.type === "beforeinput") {
      if (control) remember(groupOf(control));
      return;
    }
    if (event instanceof KeyboardEvent && event.key !== "Enter") return;
    // A box is ticked already when its click is heard.
    const isTick = event.type === "click" && (control?.type === "checkbox" || control?.type === "radio");
    if (control && (isTick || event.type === "input")) for (const one of groupOf(control)) touched.add(one);
    report(target);
  };

  for (const type of ["focusin", "beforeinput", "input", "click", "keydown", "submit", "formdata"])
    addEventListener(type, hear, true);
  if (window === window.top) addEventListener("DOMContentLoaded", () => report());
  // A choice can be made without the focus, so what a select holds is noted as it is drawn.
  new MutationObserver(() =>
    remember([...document.querySelectorAll<HTMLInputElement>("select")].slice(0, MAX_CONTROLS)),
  ).observe(document, { childList: true, subtree: true });
}
