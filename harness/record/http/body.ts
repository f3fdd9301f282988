/** Reads what a body holds. Nothing here throws on a body that is not what it claims to be. */
import { MIMEType } from "node:util";
import type { RawRequest } from "./exchange.ts";

/** One part of a multipart body. Its content is the bytes from `start` up to `end`. */
export interface Part {
  name: string;
  isFile: boolean;
  start: number;
  end: number;
}

const MAX_PARTS = 2_000;

export function mediaTypeOf({ headers }: Pick<RawRequest, "headers">): MIMEType | undefined {
  try {
    return new MIMEType(headers["content-type"] ?? "");
  } catch {
    return undefined;
  }
}

/** Multipart libraries give a part's content and not its place, which an edit needs to leave the rest alone. */
export function partsOf(request: RawRequest): Part[] {
  const type = mediaTypeOf(request);
  const boundary = type?.essence === "multipart/form-data" && type.params.get("boundary");
  if (!boundary) return [];
  const { body } = request;
  const parts: Part[] = [];
  let headAt = body.indexOf(`--${boundary}`);
  for (let count = 0; headAt >= 0 && count < MAX_PARTS; count++) {
    const headEnd = body.indexOf("\r\n\r\n", headAt);
    const end = headEnd < 0 ? -1 : body.indexOf(`\r\n--${boundary}`, headEnd + 4);
    if (end < 0) break;
    const disposition = /^content-disposition:.*$/im.exec(body.toString("utf8", headAt, headEnd))?.[0] ?? "";
    const [, quoted, bare] = /;\s*name=(?:"([^"]*)"|([^;\s]+))/i.exec(disposition) ?? [];
    const name = quoted ?? bare;
    if (name !== undefined)
      parts.push({ name, isFile: /;\s*filename\*?=/i.test(disposition), start: headEnd + 4, end });
    headAt = end + 2;
  }
  return parts;
}

/** The text fields of a form, whether it is URL-encoded or multipart. */
export function formOf(request: RawRequest): URLSearchParams {
  if (mediaTypeOf(request)?.essence === "application/x-www-form-urlencoded")
    return new URLSearchParams(request.body.toString());
  const texts = partsOf(request).filter(({ isFile }) => !isFile);
  return new URLSearchParams(texts.map(({ name, start, end }) => [name, request.body.toString("utf8", start, end)]));
}

/** The object or array that `text` spells, or nothing. */
export function jsonIn(text: string): unknown {
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** What lies at `path` inside parsed JSON, or nothing. */
export function dig(value: unknown, ...path: string[]): unknown {
  return path.reduce((inner, key) => (isObject(inner) && Object.hasOwn(inner, key) ? inner[key] : undefined), value);
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}
