/** Text reaches the page only as text nodes. Nothing in the client writes HTML. */

export function byId<Found extends HTMLElement = HTMLElement>(id: string): Found {
  const found = document.querySelector<Found>(`#${id}`);
  if (!found) throw new Error(`The page has no #${id}.`);
  return found;
}

/** A text box, a select or a checkbox: the client needs only what they share. */
export function control(id: string): HTMLInputElement {
  return byId(id);
}

export function valuesOf(ids: readonly string[]): Record<string, string> {
  return Object.fromEntries(ids.map((id) => [id, control(id).value]));
}

export function element(tag: string, className: string, ...children: Array<Node | string>): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export function button(label: string, onClick: (pressed: HTMLElement) => void): HTMLElement {
  const made = element("button", "", label);
  made.addEventListener("click", () => onClick(made));
  return made;
}

export function chosenOption(id: string): HTMLOptionElement | undefined {
  return byId<HTMLSelectElement>(id).selectedOptions[0];
}

export function labelOf(id: string): string {
  return control(id).labels?.[0]?.textContent ?? id;
}

/** Offers another value under a field, and leaves the choice to the user. With no offer, takes the last one away. */
export function showOffer(id: string, offer?: { text: string; choices: Record<string, () => void> }): void {
  const line = byId(`${id}-offer`);
  line.hidden = !offer;
  line.replaceChildren();
  if (!offer) return;
  const buttons = Object.entries(offer.choices).map(([label, choose]) =>
    button(label, () => {
      choose();
      control(id).focus();
    }),
  );
  line.append(element("span", "", offer.text), ...buttons);
}

/** Scrolls to the top of the result column. It takes the focus too, unless the user has gone on typing. */
export function revealOutput(): void {
  const output = byId("output");
  const { top } = output.getBoundingClientRect();
  if (top < 0 || top > innerHeight / 3) output.scrollIntoView();
  if (!document.activeElement?.matches("input, textarea, select")) output.focus({ preventScroll: true });
}

/** Shows what went wrong, or with no argument clears it. */
export function showError(error?: unknown): void {
  byId("error").hidden = error === undefined;
  byId("error").textContent = error instanceof Error ? error.message : String(error ?? "");
  if (error !== undefined) revealOutput();
}
