/** A route is a method and a path with its ids taken out, so that two requests for the same road look alike. */
import type { RowImage } from "./tables.ts";

const NAMING_COLUMN = /(slug|permalink|handle|code|number|ref|reference|token|uid|(^|_)id|Id)$/;
const ID_LIKE = [
  /^(\d+|[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]{12,})$/,
  /^(?=.*[\dA-Z].*[\dA-Z])[\w.~=-]{20,}$/,
  // References such as INV-0007, ord_12, cus_9fK2xQ1a and K7Q2ZP.
  /^(?:[A-Z]{1,8}[-_]\d[\d-]*|[a-z]{1,8}_\d+|[a-z]{1,8}-\d{3}[\d-]*)$/,
  /^[a-z]{1,8}_(?=.*\d)[a-zA-Z\d]{8,}$/,
  /^(?=.*\d)[A-Z\d]{6,}$/,
];

export function routeOf(method: string, url: string, isIdentity: (text: string) => boolean): string {
  const segments = new URL(url).pathname.split("/").map((segment) => {
    const words = new URLSearchParams(`=${segment}`).get("") ?? segment;
    if (isIdentity(words) || segment.split(/[-_]/).some(isIdentity)) return ":actor";
    return ID_LIKE.some((pattern) => pattern.test(segment)) ? ":id" : segment;
  });
  return `${method} ${segments.join("/")}`;
}

/** A slug or a reference that the app made up looks like any word. The rows that hold it give it away. */
export function namesIn(row: RowImage): string[] {
  return Object.entries(row).flatMap(([column, value]) =>
    NAMING_COLUMN.test(column) && value !== null ? [value] : [],
  );
}

export function withoutOwnNames(route: string, names: ReadonlySet<string>): string {
  return route.replace(/(?<=\/)[^/]+/g, (segment) => (names.has(segment) ? ":id" : segment));
}

/** Whether `route` is `general` with some of its ids left in. */
export function isOnRoute(general: string, route: string): boolean {
  const [wanted, given] = [general.split("/"), route.split("/")];
  return (
    wanted.length === given.length && wanted.every((segment, index) => segment === ":id" || segment === given[index])
  );
}

/** `pattern` is a station's: `POST /orders/:id`, `/admin/*`. With no method it matches any. */
export function matchesRoute(pattern: string, method: string, url: string): boolean {
  const [wantedPath = "", wantedMethod = method] = pattern.split(" ").reverse();
  if (wantedMethod !== method) return false;
  const wanted = segmentsOf(wantedPath);
  const given = segmentsOf(new URL(url).pathname);
  for (const [index, segment] of wanted.entries()) {
    if (segment === "*") return true;
    if (given[index] === undefined || (!segment.startsWith(":") && segment !== given[index])) return false;
  }
  return wanted.length === given.length;
}

/** Whether a method is one that asks for a change. */
export function isWrite(method: string): boolean {
  return !["GET", "HEAD", "OPTIONS"].includes(method);
}

function segmentsOf(path: string): string[] {
  return path.split("/").filter(Boolean);
}
