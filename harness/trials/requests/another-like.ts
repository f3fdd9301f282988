/** Another value for a field, which the app will take as it took the first. */
const DAY_CHARS = "2030-05-06".length;
const FIVE_WEEKS_MS = 35 * 24 * 3600 * 1000;

/** A day, with or without a time. */
export function isDay(text: string): boolean {
  return /^\d{4}-\d\d-\d\d/.test(text) && !Number.isNaN(Date.parse(text.slice(0, DAY_CHARS)));
}

/** The same length and form, so that it passes the same validation: the first letter is another, or the week is. */
export function anotherLike(text: string): string {
  if (isDay(text)) {
    const later = new Date(Date.parse(text.slice(0, DAY_CHARS)) + FIVE_WEEKS_MS);
    return later.toISOString().slice(0, DAY_CHARS) + text.slice(DAY_CHARS);
  }
  return text.replace(/\p{L}/u, (letter) => {
    const other = letter.toLowerCase() === "q" ? "z" : "q";
    return letter === letter.toLowerCase() ? other : other.toUpperCase();
  });
}
