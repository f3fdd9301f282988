import type { IncomingHttpHeaders } from "node:http";
import type { RequestEvent } from "../../model/events.ts";

/** A request as it was on the wire, so that it can be sent again byte for byte. */
export interface RawRequest {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** One request and its answer. */
export interface Exchange {
  request: RawRequest;
  event: RequestEvent;
  /** The start of a text answer. */
  answer: string;
  /** Where a redirect pointed. */
  location?: string;
  /** The answer's Set-Cookie headers. */
  cookies?: string[];
  /** The answer's headers, once it has come. */
  answerHeaders?: IncomingHttpHeaders;
  /** Which of a spec's people sent it, where it has more than one. */
  sender?: number;
  /** For a write from a page: its form controls as the actor left them, those nearest to the click first. */
  controls?: FormControl[];
}

export type Send = (request: RawRequest) => Promise<Exchange>;

/** An input, a select, a text area, an editable element, or a whole group of radio buttons. */
export interface FormControl {
  name: string;
  label: string;
  /** An input's type, or `select`, `textarea` or `editable`. */
  type: string;
  /** What the page had put there before the actor touched it. */
  loaded: string;
  /** Empty for a box that is not ticked. The choices of a multiple select are on a line each. */
  value: string;
  touched: boolean;
  hidden: boolean;
  /** Disabled or read-only. */
  locked: boolean;
  /** In the form that the actor last used or, where there is no form, in the closest group of controls. */
  near: boolean;
  /** It is near because it belongs to the very form that was used. */
  isInForm?: boolean;
  required?: boolean;
  min?: string;
  max?: string;
  step?: string;
  maxLength?: number;
  options?: string[];
}

/** The app did not do what was asked: no answer, a 4xx or 5xx, or an error inside a 200. */
export function wasRefused({ event }: Pick<Exchange, "event">): boolean {
  return event.status === null || event.status >= 400 || event.error !== undefined;
}

/** The tab itself is going there. Browsers send Sec-Fetch-Dest only to loopback and HTTPS origins. */
export function isNavigation({ headers }: RawRequest): boolean {
  const destination = headers["sec-fetch-dest"];
  return destination ? destination === "document" : headers["upgrade-insecure-requests"] === "1";
}

/** Pages make requests with one of these headers, and Playwright's `request` makes them with none. */
export function isFromPage(request: RawRequest): boolean {
  return Boolean(request.headers["sec-fetch-mode"] ?? request.headers.referer) || isNavigation(request);
}

/** The browser's own errands, such as asking its maker about a form. No page and no journey asked for them. */
export function isBrowsersOwn(request: RawRequest): boolean {
  return request.headers["sec-fetch-site"] === "none" && request.headers["sec-fetch-dest"] === "empty";
}

const ASSET_PATH = /\.(m?js|css|map|png|jpe?g|gif|svg|webp|avif|ico|woff2?|ttf|webmanifest)$/i;
const ASSET_DESTINATIONS = new Set(["script", "style", "image", "font", "manifest", "audio", "video"]);

export function isAsset({ method, url, headers }: RawRequest): boolean {
  if (method !== "GET") return false;
  return ASSET_DESTINATIONS.has(String(headers["sec-fetch-dest"])) || ASSET_PATH.test(new URL(url).pathname);
}
