/** What a script makes of an API's data only a browser can tell. It may decode the text, or show it as it came. */
import { glanceAt } from "../../journey/browser/glance.ts";
import { findPressable, press } from "../../journey/browser/presses.ts";
import type { Shown } from "../../record/requests/shown.ts";
import { poll } from "../../support/process/poll.ts";
import type { Replayer } from "../replayer.ts";

const PATIENCE_MS = 1_500;
const POLL_MS = 50;

/** A page, and the labels to press there. */
export interface Place {
  url: string;
  labels: string[];
}

/** The fields and lines of the page that `isWanted`, in the actor's browser. None if the page does not show one in time. */
export async function drawnAt(
  { rig, options }: Replayer,
  { url, labels }: Place,
  isWanted: (text: string) => boolean,
): Promise<Shown[]> {
  const { page } = options.journeyRun.browserSession;
  let shown: Shown[] = [];
  const isDrawn = async (): Promise<boolean> => {
    const { typed, text } = await glanceAt(page);
    shown = [
      ...typed.map((value): Shown => ({ where: "control", name: "", value })),
      ...text.split("\n").map((value): Shown => ({ where: "text", name: "", value })),
    ].filter(({ value }) => isWanted(value));
    return shown.length > 0;
  };
  try {
    await page.goto("about:blank");
    await page.goto(url);
    for (const label of labels) {
      const control = (await findPressable(page, label, PATIENCE_MS)).at(-1);
      if (control) await press(control, [], PATIENCE_MS);
    }
    await rig.quiet.settle(POLL_MS);
    await poll(isDrawn, { timeoutMs: PATIENCE_MS, everyMs: POLL_MS, signal: rig.signal });
  } catch {
    // The page did not load, which says nothing of what it shows.
    rig.signal.throwIfAborted();
  } finally {
    await page.goto("about:blank").catch(() => null);
  }
  return shown;
}
