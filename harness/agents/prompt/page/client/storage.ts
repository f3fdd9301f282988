/** What the page keeps in this browser. The format's version is in the key, so no release misreads another's data. */

const PREFIX = "gauntlet.prompt.v1.";

export function recall<Value>(name: string, fallback: Value): Value {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + name) ?? "null") ?? fallback;
  } catch {
    return fallback;
  }
}

export function remember(name: string, value: unknown): void {
  try {
    localStorage.setItem(PREFIX + name, JSON.stringify(value));
  } catch (error) {
    // Full or disabled storage must not cost the user the result on screen.
    console.warn(`Could not keep ${name} in this browser.`, error);
  }
}
