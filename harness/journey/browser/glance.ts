/** A glance is what the actor can see at one moment. */
import type { Locator, Page } from "playwright";
import type { Secrets } from "../../secrets/secrets.ts";
import { clip } from "../../support/text/words.ts";
import { type PageReading, readPage } from "./page-scripts.ts";

const MAX_TEXT_CHARS = 20_000;
const SCREENSHOT_TIMEOUT_MS = 5_000;
const BLANK: PageReading = { title: "", text: "", messages: [], busy: false, forms: [], typed: [] };

export interface Glance extends PageReading {
  url: string;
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

/** A JPEG of the viewport, with known secrets painted over. A page that cannot be drawn has none. */
export async function photograph(page: Page, glance: Glance, secrets: Secrets): Promise<Buffer | undefined> {
  if (page.isClosed() || glance.url === "about:blank") return undefined;
  const mask: Locator[] = secrets.foundIn(glance.text).map((secret) => page.getByText(secret));
  if (secrets.foundIn(glance.typed.join("\n")).length > 0) mask.push(page.locator("input, textarea"));
  return page
    .screenshot({ type: "jpeg", quality: 60, scale: "css", caret: "initial", mask, timeout: SCREENSHOT_TIMEOUT_MS })
    .catch(() => undefined);
}
