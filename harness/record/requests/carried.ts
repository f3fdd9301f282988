/** The values that an answer hands to the client, which a later request may send back, each with where it stood. */
import querystring from "node:querystring";
import { Parser } from "htmlparser2";
import { Cookie } from "tough-cookie";
import type { Exchange } from "../http/exchange.ts";
import { isOpaque, namesId } from "./hints.ts";
import { jsonSlots, pairSlots, pathSlots } from "./slots.ts";

export interface Carried {
  where: "cookie" | "header" | "path" | "query" | "input" | "meta" | "attribute" | "json" | "script" | "text" | "body";
  /** Its key, or for a path segment the segment before it. */
  name: string;
  /** The key that holds its key, or else the last word of the path that was asked for. */
  owner: string;
  /** The same for this value and its counterpart in another answer of the same kind, and for all items of one list. */
  spot: string;
  value: string;
}

type Add = (where: Carried["where"], name: string, value: string, context?: string, owner?: string) => void;

const MAX_VALUES = 10_000;
const MAX_VALUE_CHARS = 16_384;
const PLAIN_HEADER = /^(set-cookie|location|date|expires|last-modified|content-.*|traceparent|x-request-id)$/;
const NAMED_STRING = /(?<![\w-])([\w-]{1,60})\\?["']?\s{0,3}[:=]\s{0,3}\\?["']([^"'\\\s]{1,4096})\\?["']/g;
/** Keys that only wrap what the answer is about, and those that may, unless the app has things of that name. */
const WRAPS = /^(data|json|result|items|edges|nodes?)$/;
const MAY_WRAP = /^(docs?|rows|records|results|children|props)$/;
/** React's server components send a page's data as numbered lines of JSON. */
const STREAMED_JSON = /^[\da-f]+:([[{].*)$/gm;
const URL_ATTRIBUTE = /^(href|action|formaction|hx-(get|post|put|patch|delete)|data-(url|href|link))$/;

const known = new WeakMap<Exchange, { answer: string; headers: unknown; carried: Carried[] }>();

export function carriedBy(exchange: Exchange): Carried[] {
  const { answer, answerHeaders: headers } = exchange;
  const last = known.get(exchange);
  if (last && last.answer === answer && last.headers === headers) return last.carried;
  const carried = read(exchange);
  known.set(exchange, { answer, headers, carried });
  return carried;
}

function read({ request, answer, answerHeaders = {}, cookies = [], location }: Exchange): Carried[] {
  const carried: Carried[] = [];
  const asked = pathSlots(new URL(request.url).pathname).findLast(({ value }) => !/\d/.test(value))?.value ?? "";
  const add: Add = (where, name, value, context = "", owner = asked) => {
    if (value === "" || value.length > MAX_VALUE_CHARS || carried.length >= MAX_VALUES) return;
    carried.push({ where, name, owner, spot: `${where} ${context} ${name}`, value });
  };
  for (const cookie of cookies.map((line) => Cookie.parse(line))) {
    if (cookie) add("cookie", cookie.key, querystring.unescape(cookie.value));
  }
  for (const [name, value] of Object.entries(answerHeaders)) {
    if (!PLAIN_HEADER.test(name)) add("header", name, String(value).replace(/^Bearer /i, ""));
  }
  if (location) readUrl(location, request.url, "location", add);

  const json = jsonSlots(answer);
  readJson(json, add);
  if (json.length > 0) return carried;
  if (answer.trimStart().startsWith("<")) readHtml(answer, request.url, add);
  else if (/^\S+$/.test(answer.trim())) add("body", "", answer.trim().replace(/^"(.*)"$/, "$1"));
  else {
    readScript(answer, add);
    const streamed = [...answer.matchAll(STREAMED_JSON)].flatMap(([, line = ""]) => jsonSlots(line));
    readJson(
      streamed.filter(({ path }) => namesId(path.at(-1) ?? "")),
      add,
    );
  }
  return carried;
}

function readJson(slots: ReturnType<typeof jsonSlots>, add: Add): void {
  for (const { path, value, type } of slots) {
    if (type !== "string" && type !== "number") continue;
    const keys = path.filter((key) => !/^\d+$/.test(key));
    const name = keys.at(-1) ?? "";
    const holders = keys.slice(0, -1).filter((key) => !WRAPS.test(key));
    const [owner, outer] = [holders.at(-1), holders.findLast((key) => !MAY_WRAP.test(key))];
    add("json", name, value, keys.join("."), owner);
    if (outer !== owner && namesId(name)) add("json", name, value, keys.join("."), outer);
  }
}

function readUrl(link: string, base: string, context: string, add: Add): void {
  if (!URL.canParse(link, base)) return;
  const { pathname, search } = new URL(link, base);
  const segments = pathSlots(pathname).map(({ value }) => value);
  const shapeWithout = (place: number): string =>
    segments.map((segment, index) => (index === place || /\d/.test(segment) ? "*" : segment)).join("/");
  for (const [index, segment] of segments.slice(0, 20).entries()) {
    add(
      "path",
      /\d/.test(segments[index - 1] ?? "") ? "" : (segments[index - 1] ?? ""),
      segment,
      `${context} ${index} ${shapeWithout(index)}`,
    );
  }
  for (const { path, value } of pairSlots(search.slice(1)))
    add("query", path.join(), value, `${context} ${shapeWithout(-1)}`);
}

function readHtml(html: string, base: string, add: Add): void {
  let [tag, form, select, text] = ["", "", "", ""];
  const flush = (): void => {
    if (tag === "script") readScript(text, add);
    else if (isOpaque(text.trim())) add("text", tag, text.trim());
    text = "";
  };
  const parser = new Parser({
    onopentag(name, attributes) {
      flush();
      tag = name;
      if (name === "form")
        form = (attributes.action ?? "").replace(/[^/?&=]+/g, (part) => (/\d/.test(part) ? "*" : part));
      if (name === "select") select = attributes.name ?? "";
      if (name === "meta") add("meta", attributes.name ?? "", attributes.content ?? "");
      const control = name === "option" ? select : (attributes.name ?? attributes.id);
      if (control && attributes.value) add("input", control, attributes.value, form);
      for (const [key, value] of Object.entries(attributes)) {
        if (URL_ATTRIBUTE.test(key)) readUrl(value, base, key, add);
        else if (value.startsWith("{")) readScript(value, add);
        else if (key.startsWith("data-")) add("attribute", key.slice("data-".length), value, name);
      }
    },
    ontext(more) {
      text += more;
    },
    onclosetag() {
      flush();
      tag = "";
    },
  });
  parser.end(html);
}

function readScript(source: string, add: Add): void {
  for (const [, name = "", value = ""] of source.matchAll(NAMED_STRING)) add("script", name, value);
}

/** What stands in `now` where `old` stood in `then`: the same value if it is still there, or nothing if none is. */
export function counterpartOf(old: Carried, then: Carried[], now: Carried[]): string | undefined {
  const [before, after] = [valuesAt(old.spot, then), valuesAt(old.spot, now)];
  if (after.has(old.value)) return old.value;
  const gone = [...before].filter((value) => !after.has(value));
  const come = [...after].filter((value) => !before.has(value));
  return come[gone.indexOf(old.value)];
}

export function valuesAt(spot: string, carried: Carried[]): Set<string> {
  return new Set(carried.filter((one) => one.spot === spot).map(({ value }) => value));
}
