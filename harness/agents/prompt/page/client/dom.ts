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

/** Shows what went wrong, or with no argument clears it. */
export function showError(error?: unknown): void {
  byId("error").hidden = error === undefined;
  byId("error").textContent = error instanceof Error ? error.message : String(error ?? "");
}
