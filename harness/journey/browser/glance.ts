/** A glance is what the actor can see at one moment. */
import type { Frame, Locator, Page } from "playwright";
import type { Secrets } from "../../secrets/secrets.ts";
import { escapeRegExp } from "../../support/text/escape.ts";
import { clip } from "../../support/text/words.ts";
import { readShownText, selectHolders } from "./hidden-text-scripts.ts";
import { type PageReading, readPage } from "./page-scripts.ts";

const MAX_TEXT_CHARS = 20_000;
const MAX_FRAMES = 10;
const READ_TIMEOUT_MS = 1_000;
const SCREENSHOT_TIMEOUT_MS = 5_000;
const BLANK: PageReading = { title: "", text: "", messages: [], busy: false, forms: [], typed: [] };

export interface Glance extends PageReading {
  url: string;
}

export const BLANK_GLANCE: Glance = { ...BLANK, url: "about:blank" };

/** Learns from all that is `shown`, and gives what redaction hides in each of the `texts`. */
export type FindHidden = (shown: string, texts: string[]) => string[][] | Promise<string[][]>;

export function findHiddenBy(secrets: Secrets): FindHidden {
  return (shown, texts) => {
    secrets.learnShown(shown);
    return texts.map((text) => secrets.hiddenIn(text));
  };
}

export async function glanceAt(page: Page): Promise<Glance> {
  if (page.isClosed() || page.url() === "about:blank") return { ...BLANK, url: page.url() };
  // A navigation that lands in the middle of the reading destroys it, and the next reading gets the new page.
  const reading = await page
    .evaluate(readPage)
    .catch(() => page.evaluate(readPage))
    .catch(() => BLANK);
  return { ...reading, text: clip(reading.text, MAX_TEXT_CHARS), url: page.url() };
}

/** A JPEG of the viewport, with whatever redaction hides painted over. A page that cannot be drawn has none. */
export async function photograph(page: Page, glance: Glance, findHidden: FindHidden): Promise<Buffer | undefined> {
  if (page.isClosed() || glance.url === "about:blank") return undefined;
  const typed = glance.typed.join("\n");
  // The whole text is read again, because a glance keeps only its start, and nothing of the page's frames.
  const frames = await Promise.all(
    page
      .frames()
      .slice(0, MAX_FRAMES)
      .map(async (frame) => {
        const text = await frame
          .locator("html > body")
          .evaluate(readShownText, undefined, { timeout: READ_TIMEOUT_MS })
          .catch(() => "");
        return { frame, text };
      }),
  );
  const texts = [typed, ...frames.map(({ text }) => text || glance.text)];
  const [inTyped = [], ...inFrames] = await findHidden([glance.text, ...texts].join("\n"), texts);
  try {
    const masks = await Promise.all(frames.map(({ frame }, index) => holdersOf(frame, inFrames[index] ?? [])));
    const mask = masks.flat();
    if (inTyped.length > 0) mask.push(page.locator("input, textarea"));
    const timeout = SCREENSHOT_TIMEOUT_MS;
    return await page.screenshot({ type: "jpeg", quality: 60, scale: "css", caret: "initial", mask, timeout });
  } catch {
    return undefined;
  }
}

async function holdersOf(frame: Frame, hidden: string[]): Promise<Locator[]> {
  // Each line or cell of a secret may be an element of its own, and a space may be a gap between two elements.
  const pieces = new Set(hidden.flatMap((secret) => secret.split(/[\n\t]/)));
  const longestFirst = [...pieces].sort((left, right) => right.length - left.length);
  const patterns = longestFirst.map((piece) => escapeRegExp(piece.trim()).replace(/\s+/g, "\\s*")).filter(Boolean);
  if (patterns.length === 0) return [];
  const body = frame.locator("html > body");
  const selectors = await body.evaluate(selectHolders, patterns.join("|"), { timeout: READ_TIMEOUT_MS });
  return selectors.map((selector) => frame.locator(selector));
}
