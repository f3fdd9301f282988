/** What an action is called when it names a step. A title has to be the same in every run, so made-up values are left out. */
import { clip } from "../../../support/text/words.ts";

const MAX_NAME_CHARS = 50;
/** A time, a random tag or an id: a long number, or a word of both letters and digits. */
const MADE_UP = /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\d{5,}|\b(?=[a-z\d]*\d[a-z]+\d)[a-z\d]{6,}\b/gi;
/** The value in `internal:role=button[name="Pay"i]`, `internal:text="Pay"s` or `internal:label=/pay/i`. */
const NAMED = /^(?:internal:(?!has|and|or|chain|control)|text=)[^"/]*(?:"((?:[^"\\]|\\.)*)"|\/((?:[^/\\]|\\.)+)\/)/;
const PART = /(?:"(?:[^"\\]|\\.)*"|(?! >> ).)+/g;

export function withoutMadeUp(text: string): string {
  return text.replace(MADE_UP, "#");
}

/** The element that one of Playwright's selectors ends in, without the row or the frame that it is in. */
export function nameOfSelector(selector: string): string {
  const parts = (selector.match(PART) ?? []).map((part) => part.replace(/^>> /, "").trim());
  const last = parts.findLast((part) => !/^(nth=|visible=|internal:(has|and|or|chain|describe))/.test(part)) ?? "";
  const [, quoted, pattern] = NAMED.exec(last) ?? [];
  const name = (quoted ?? pattern)?.replace(/\\(.)/g, "$1").replace(/^\^|\$$/g, "");
  return clip(withoutMadeUp(name ?? last.replace(/^internal:\w+=/, "")), MAX_NAME_CHARS);
}

/** The path, with no part that has a digit in it, since that may be a row's id. */
export function nameOfUrl(url: string): string {
  const path = URL.canParse(url, "http://app") ? new URL(url, "http://app").pathname : url;
  const segments = path
    .split("/")
    .map((segment) => (/\d|^.{20,}$/.test(segment) && !/^v\d$/.test(segment) ? ":id" : segment));
  return clip(segments.join("/"), 2 * MAX_NAME_CHARS);
}
