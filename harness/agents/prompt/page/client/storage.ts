/**
 * What the page keeps in this browser. The format's version is in the key, so no release misreads another's data.
 * Tabs share localStorage, so what is being typed is also kept in the tab's own sessionStorage, which wins on a reload.
 */

const PREFIX = "gauntlet.prompt.v1.";

type Place = "localStorage" | "sessionStorage";

export function recall<Value>(name: string, fallback: Value, place: Place = "localStorage"): Value {
  try {
    return JSON.parse(window[place].getItem(PREFIX + name) ?? "null") ?? fallback;
  } catch {
    return fallback;
  }
}

export function remember(name: string, value: unknown, place: Place = "localStorage"): void {
  try {
    window[place].setItem(PREFIX + name, JSON.stringify(value));
  } catch (error) {
    // Full or disabled storage must not cost the user the result on screen.
    console.warn(`Could not keep ${name} in this browser.`, error);
  }
}

/** What this tab had, or for a new tab what any tab had last. */
export function recallTyped<Value>(name: string, fallback: Value): Value {
  return recall(name, recall(name, fallback), "sessionStorage");
}

/** Changes only these entries of a stored record, so that another tab's stay. */
export function rememberEntries(name: string, entries: object): void {
  remember(name, { ...recall(name, {}), ...entries });
}
