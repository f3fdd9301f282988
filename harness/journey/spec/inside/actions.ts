/** Makes every action that could send a request stop first. A locator's actions all end up at its frame. */
import type { APIRequestContext, Page } from "playwright";
import type { Stop } from "../protocol.ts";
import type { Link } from "./link.ts";
import { nameOfSelector, nameOfUrl } from "./titles.ts";
import { wrapClass, wrapMethod } from "./wrap.ts";

type Titles = Record<string, [kind: Stop["kind"], title: (first: string, second: string) => string]>;

const on =
  (verb: string) =>
  (selector: string): string =>
    `${verb} ${nameOfSelector(selector)}`;

const OF_FRAMES: Titles = {
  goto: ["action", (url) => `Open ${nameOfUrl(url)}`],
  click: ["gesture", on("Click")],
  dblclick: ["gesture", on("Double-click")],
  tap: ["gesture", on("Tap")],
  check: ["gesture", on("Tick")],
  uncheck: ["gesture", on("Untick")],
  selectOption: ["gesture", on("Choose in")],
  setInputFiles: ["gesture", on("Upload to")],
  dragAndDrop: ["gesture", on("Drag")],
  dispatchEvent: ["gesture", (selector, type) => `Send ${type} to ${nameOfSelector(selector)}`],
  press: ["gesture", (selector, key) => `Press ${key} in ${nameOfSelector(selector)}`],
  fill: ["action", on("Fill in")],
  type: ["action", on("Type in")],
};
const OF_PAGES: Titles = {
  reload: ["action", () => "Reload the page"],
  goBack: ["action", () => "Go back"],
  goForward: ["action", () => "Go forward"],
};
const OF_KEYBOARD: Titles = { press: ["gesture", (key) => `Press ${key}`], type: ["action", () => "Type"] };
const OF_MOUSE: Titles = { click: ["gesture", () => "Click"], up: ["gesture", () => "Drop"] };

export function stopAtPageActions(link: Link, page: Page): void {
  const stopAt = <Self>(owner: object, titles: Titles, pageOf: (self: Self) => Page): void => {
    for (const [name, [kind, title]] of Object.entries(titles)) {
      wrapMethod<Self>(owner, name, (self, args, original) =>
        link.act(kind, title(String(args[0]), String(args[1])), () => {
          link.page = pageOf(self);
          return original(...args);
        }),
      );
    }
  };
  const frame = page.mainFrame();
  stopAt<typeof frame>(Object.getPrototypeOf(frame), OF_FRAMES, (self) => self.page());
  stopAt<Page>(Object.getPrototypeOf(page), OF_PAGES, (self) => self);
  stopAt(page.keyboard, OF_KEYBOARD, () => page);
  stopAt(page.mouse, OF_MOUSE, () => page);
  stopAtClose(link, page, "close");
}

export function stopAtRequests(link: Link, request: APIRequestContext): void {
  wrapClass(request, "fetch", (self, [target, options], original) => {
    const isUrl = typeof target === "string";
    const method = options?.method ?? (isUrl ? "GET" : target.method());
    return link.act("action", titleOfRequest(method, isUrl ? target : target.url()), () => {
      link.request = self;
      return original(target, options);
    });
  });
}

export function titleOfRequest(method: string, url: string): string {
  return `${method.toUpperCase()} ${nameOfUrl(url)}`;
}

/** This is the last moment at which the step's page and cookies can be read. */
export function stopAtClose(link: Link, closable: object, method: "close" | "dispose"): void {
  wrapMethod(closable, method, async (_, args, original) => {
    await link.stop("close", "");
    return original(...args);
  });
}
