/**
 * A route is a method and a path with its ids taken out, so that two requests for the same thing look alike. Where one
 * path serves many operations, the operation follows it: `POST /api addPayment`. A batch lists them with commas.
 */
import type { RequestEvent } from "./events.ts";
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

const TRPC_PATH = /\/trpc$/;

export function routeOf(
  method: string,
  url: string,
  isIdentity: (text: string) => boolean,
  operations: string[] = [],
): string {
  const segments = new URL(url).pathname.split("/").map((segment) => {
    const words = new URLSearchParams(`=${segment}`).get("") ?? segment;
    if (isIdentity(words) || segment.split(/[-_]/).some(isIdentity)) return ":actor";
    return withoutId(segment);
  });
  if (operations.length === 0) return `${method} ${segments.join("/")}`;
  // tRPC's last segment is the operation itself.
  if (segments.at(-2) === "trpc") segments.pop();
  return `${method} ${segments.join("/")} ${operations.join(",")}`;
}

/** The method and path alone. Repros and fingerprints from release 0.1.0 know a request by this. */
export function withoutOperation(route: string): string {
  const { method, path, operations } = partsOf(route);
  const procedures = operations.length > 0 && TRPC_PATH.test(path) ? `/${withoutId(operations.join(","))}` : "";
  return `${method} ${path}${procedures}`;
}

/** One route for each operation of a batch. */
export function routePerOperation(route: string): string[] {
  const { method, path, operations } = partsOf(route);
  return operations.length > 0 ? operations.map((operation) => `${method} ${path} ${operation}`) : [route];
}

/** A slug or a reference that the app made up looks like any word. The rows that hold it give it away. */
export function namesIn(row: RowImage): string[] {
  return Object.entries(row).flatMap(([column, value]) =>
    NAMING_COLUMN.test(column) && value !== null ? [value] : [],
  );
}

export function withoutOwnNames(route: string, names: ReadonlySet<string>): string {
  return route.replace(/ \/\S*/, (path) =>
    path.replace(/(?<=\/)[^/]+/g, (segment) => (names.has(segment) ? ":id" : segment)),
  );
}

/** Whether `route` is `general` with some of its ids left in. */
export function isOnRoute(general: string, route: string): boolean {
  const [wanted, given] = [general.split(/[ /]/), route.split(/[ /]/)];
  return (
    wanted.length === given.length && wanted.every((segment, index) => segment === ":id" || segment === given[index])
  );
}

/**
 * `pattern` is a station's: `POST /orders/:id`, `/admin/*`, `POST /api addPayment`. With no method it matches any
 * method, and with no operation any operation.
 */
export function matchesRoute(pattern: string, request: { route: string; url?: string }): boolean {
  const given = partsOf(request.route);
  const wanted = partsOf(pattern.startsWith("/") ? `${given.method} ${pattern}` : pattern);
  // A form that stands in for a DELETE has that method as its operation.
  if (wanted.method !== given.method && !given.operations.includes(wanted.method)) return false;
  if (!wanted.operations.every((operation) => given.operations.includes(operation))) return false;
  const paths = [request.url ? new URL(request.url).pathname : given.path];
  if (TRPC_PATH.test(given.path)) paths.push(given.path, ...given.operations.map((name) => `${given.path}/${name}`));
  return paths.some((path) => matchesPath(wanted.path, path));
}

/** Whether a method is one that asks for a change. For a request to the app, `isWriteRequest` knows better. */
export function isWrite(method: string): boolean {
  return !["GET", "HEAD", "OPTIONS"].includes(method);
}

/** Whether a request asks for a change. A GraphQL query does not, even when it is sent by POST. */
export function isWriteRequest({ method, readsOnly }: Pick<RequestEvent, "method" | "readsOnly">): boolean {
  return isWrite(method) && !readsOnly;
}

/** Whether the app broke on a request: a 5xx, or an exception reported inside a 200. */
export function isServerError({ status, error }: Pick<RequestEvent, "status" | "error">): boolean {
  return (status ?? 0) >= 500 || error?.unexpected === true;
}

export function looksLikeId(text: string): boolean {
  return ID_LIKE.some((pattern) => pattern.test(text));
}

function withoutId(segment: string): string {
  return looksLikeId(segment) ? ":id" : segment;
}

function partsOf(route: string): { method: string; path: string; operations: string[] } {
  const [method = "", path = "", operations] = route.split(" ");
  return { method, path, operations: operations?.split(",") ?? [] };
}

function matchesPath(pattern: string, path: string): boolean {
  const [wanted, given] = [segmentsOf(pattern), segmentsOf(path)];
  for (const [index, segment] of wanted.entries()) {
    if (segment === "*") return true;
    if (given[index] === undefined || (!segment.startsWith(":") && segment !== given[index])) return false;
  }
  return wanted.length === given.length;
}

function segmentsOf(path: string): string[] {
  return path.split("/").filter(Boolean);
}
