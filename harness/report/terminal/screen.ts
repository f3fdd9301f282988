/** Text on a terminal. It is wrapped, and what has no room is left out whole, so that no sentence stops half-way. */
import cliTruncate from "cli-truncate";
import type picocolors from "picocolors";
import wrapAnsi from "wrap-ansi";
import { oneLine } from "../../support/text/escape.ts";
import { clip } from "../../support/text/words.ts";

export interface Screen {
  paint: ReturnType<typeof picocolors.createColors>;
  width: number;
}

/** More than any screen shows, so that a huge text is cut before it is measured. */
const MAX_TEXT_LENGTH = 4000;
const MORE = "(more in the report)";

/** The user's text, safe to print and no wider than `width`. */
export function fit(text: string, width: number): string {
  return cliTruncate(oneLine(clip(text, MAX_TEXT_LENGTH)), Math.max(1, width));
}

export function wrap(text: string, width: number): string[] {
  return wrapAnsi(oneLine(clip(text, MAX_TEXT_LENGTH)), width, { hard: true })
    .split("\n")
    .filter(Boolean);
}

/** As many whole sentences or list items as fit in `maxLines`, and a word that there are more. */
export function wrapWithin(text: string, width: number, maxLines: number): string[] {
  // Twice what could fit is enough to know that it does not.
  const whole = wrap(oneLine(text).slice(0, 2 * width * (maxLines + 1)), width);
  if (whole.length <= maxLines) return whole;
  const start = oneLine(text.slice(0, width * maxLines));
  const ends = [...start.matchAll(/[.;:,] /g)].map(({ index }) => index).reverse();
  for (const end of ends) {
    const lines = wrap(`${start.slice(0, end)} ${MORE}`, width);
    if (lines.length <= maxLines) return lines;
  }
  return [fit("See the report.", width)];
}
