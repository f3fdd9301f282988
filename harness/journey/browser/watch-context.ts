/** Listens to all that happens in a browser context. The reports are plain data, since a spec's context is in another process. */
import type { BrowserContext, Dialog, Page } from "playwright";
import type { BrowserEvent } from "../../model/events.ts";
import { CONTROLS_BINDING, type ControlsReport, reportControls } from "./controls-script.ts";
import { type Gesture, type PageReport, REPORT_BINDING, reportGestures } from "./page-scripts.ts";
import { PRESS_BINDING, type Press, reportPresses } from "./presses.ts";

export type ContextReport =
  | PageReport
  | { type: "controls"; report: ControlsReport }
  | { type: "press"; press: Press }
  | { type: "event"; event: Pick<BrowserEvent, "type" | "level" | "text"> };

/** `answer` gets the dialogs that nobody else listens for. */
export async function watchContext(
  context: BrowserContext,
  hear: (report: ContextReport) => void,
  answer: (dialog: Dialog) => Promise<void>,
): Promise<void> {
  const note = (type: BrowserEvent["type"], level: BrowserEvent["level"], text: string): void =>
    hear({ type: "event", event: { type, level, text } });
  const watchPage = (page: Page): void => {
    page.on("download", (download) => note("download", "info", download.suggestedFilename()));
    page.on("popup", (popup) => note("popup", "info", popup.url()));
  };
  for (const page of context.pages()) watchPage(page);
  context.on("page", watchPage);
  context.on("dialog", (dialog) => {
    note("dialog", "info", `${dialog.type()}: ${dialog.message()}`);
    if (dialogListeners(dialog.page()) === 0 && dialogListeners(context) === 1) answer(dialog).catch(() => {});
  });
  context.on("weberror", (failure) => note("page-error", "error", failure.error().message));
  context.on("console", (message) => {
    const type = message.type();
    // The browser logs every 4xx, a missing favicon included, and the requests already show those.
    if (message.text().startsWith("Failed to load resource")) return;
    note("console", type === "error" || type === "warning" ? type : "info", message.text());
  });
  await Promise.all([
    context.exposeFunction(CONTROLS_BINDING, (report: ControlsReport) => hear({ type: "controls", report })),
    context.addInitScript(reportControls, CONTROLS_BINDING),
    context.exposeFunction(REPORT_BINDING, (report: PageReport) => hear(report)),
    context.addInitScript(reportGestures, REPORT_BINDING),
    context.exposeFunction(PRESS_BINDING, (press: Press) => hear({ type: "press", press })),
    context.addInitScript(reportPresses, PRESS_BINDING),
  ]);
}

export function makeGesture(page: Page, gesture: Gesture): Promise<void> {
  return gesture.type === "click" ? page.mouse.click(gesture.x, gesture.y) : page.keyboard.press("Enter");
}

function dialogListeners(emitter: object | null): number {
  return (emitter as NodeJS.EventEmitter | null)?.listenerCount("dialog") ?? 0;
}
