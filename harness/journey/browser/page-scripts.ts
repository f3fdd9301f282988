/** These functions run inside the page, so they may use nothing from outside themselves. */

export const REPORT_BINDING = "__gauntletReport";

/** What the actor last did with their hands. */
export type Gesture = { type: "click"; x: number; y: number } | { type: "enter" };
export type PageReport = Gesture | { type: "password"; value: string };

export function reportGestures(binding: string): void {
  const send = (report: PageReport): void => {
    (Reflect.get(window, binding) as ((report: PageReport) => Promise<void>) | undefined)?.(report).catch(() => {});
  };
  const sendPasswords = (): void => {
    for (const { value } of document.querySelectorAll<HTMLInputElement>("input[type=password]")) {
      if (value) send({ type: "password", value });
    }
  };
  addEventListener("change", sendPasswords, true);
  addEventListener("submit", sendPasswords, true);
  addEventListener("keydown", (event) => event.key === "Enter" && send({ type: "enter" }), true);
  addEventListener(
    "click",
    (event) => {
      sendPasswords();
      // A click that the Enter key made up has no place on the screen, and a frame has coordinates of its own.
      if (event.detail > 0 && window === window.top) send({ type: "click", x: event.clientX, y: event.clientY });
    },
    true,
  );
}

export interface PageReading {
  title: string;
  text: string;
  messages: string[];
  /** Something on the page says that it is still working. */
  busy: boolean;
  /** Where the page's forms would post to. */
  forms: string[];
  /** What is typed into its fields, which a screenshot shows and `text` does not. */
  typed: string[];
}

export function readPage(): PageReading {
  const visible = <E extends HTMLElement>(selector: string): E[] =>
    [...document.querySelectorAll<E>(selector)].filter((element) => element.getClientRects().length > 0);
  const notices = visible("[role=alert], [role=status], [aria-live], .alert, .flash, .toast, .error, .notice");
  const spinners = visible("[aria-busy=true], .spinner, .loading, [role=progressbar]:not([aria-valuenow])");
  return {
    title: document.title,
    text: document.body?.innerText ?? "",
    messages: [...new Set(notices.map((notice) => notice.innerText.trim()).filter(Boolean))],
    busy: spinners.some((spinner) => getComputedStyle(spinner).visibility === "visible"),
    // The attribute is read, because a field named "action" hides the form's own property.
    forms: visible("form[method=post i]").map(
      (form) => new URL(form.getAttribute("action") ?? "", document.baseURI).href,
    ),
    typed: visible<HTMLInputElement>("input:not([type=password]), textarea").map((field) => field.value),
  };
}
