/** What an answer offers: a form or a link that would send a request, or the id that a script needs to send it. */
import { Parser } from "htmlparser2";
import { type Exchange, type RawRequest, wasRefused } from "../http/exchange.ts";
import { carriedBy } from "./carried.ts";
import { isRelated } from "./correlation.ts";
import { type Field, fieldsOf } from "./fields.ts";
import { isOpaque, shareSubject, subjectsOf } from "./hints.ts";

/** A form, one of its buttons, or a link. */
interface Control {
  method: string;
  url: string;
  /** The values that the page itself gives each field: hidden ones, options and buttons. */
  given: [name: string, value: string][];
}

const PLAIN_WORD = /^[a-z_-]{2,30}$/i;
const SCRIPTED_METHOD = /^(?:data-)?hx-(post|put|patch|delete)$/;
const GIVEN_TYPES = new Set(["hidden", "submit", "radio", "checkbox"]);

/** Whether the page's HTML has a control that sends `request`, for the rows that `ids` name. */
export function hasControlFor(page: Exchange, request: RawRequest, ids: readonly Field[]): boolean {
  if (wasRefused(page) || !page.answer.trimStart().startsWith("<")) return false;
  const fields = fieldsOf(request).filter(({ place }) => place !== "path");
  const isId = (field: Field): boolean => ids.some(({ id }) => id === field.id);
  const { pathname } = new URL(request.url);
  return controlsIn(page).some(({ method, url, given }) => {
    const target = new URL(url);
    if (method !== request.method || target.pathname !== pathname) return false;
    return fields.every((field) => {
      const values = [...given, ...target.searchParams].filter(([name]) => name === field.name);
      // One address may serve "close" and "reopen", and a word in the form tells which.
      const mustMatch = isId(field) || (values.length > 0 && PLAIN_WORD.test(field.value) && !isOpaque(field.value));
      return !mustMatch || values.some(([, value]) => value === field.value);
    });
  });
}

/** Whether the answer holds the id. A short one counts only under a name that is about the same thing. */
export function showsId(page: Exchange, { name, value, place, table = "" }: Field & { table?: string }): boolean {
  if (wasRefused(page)) return false;
  if (isOpaque(value) || !/^\d+$/.test(value)) return page.answer.includes(value);
  const sent = { name, value, inPath: place === "path" };
  return carriedBy(page).some((carried) => {
    if (carried.value !== value) return false;
    if (isRelated({ ...sent, name: `${table} id` }, carried)) return true;
    // Everything has an `id`, so a bare one has to belong to this kind of thing, where that is known.
    const isBare = subjectsOf(name).length === 0 && table !== "";
    return isRelated(sent, carried) && (!isBare || shareSubject(table, `${carried.owner} ${page.event.route}`));
  });
}

function controlsIn({ answer, request }: Exchange): Control[] {
  const controls: Control[] = [];
  let form: Control | undefined;
  let select = "";
  const add = (method: string, link: string, given: Control["given"] = []): Control | undefined => {
    if (!URL.canParse(link, request.url)) return undefined;
    controls.push({ method: method.toUpperCase(), url: new URL(link, request.url).href, given });
    return controls.at(-1);
  };
  const parser = new Parser({
    onopentag(tag, attributes) {
      const { name = "", value = "", type = "", href, action = "", method = "GET", formaction } = attributes;
      if (tag === "form") form = add(method, action);
      if ("disabled" in attributes) return;
      if (tag === "select") select = name;
      if (tag === "option" && "value" in attributes) form?.given.push([select, value]);
      if (name && (tag === "button" || GIVEN_TYPES.has(type))) form?.given.push([name, value]);
      if (formaction) add(attributes.formmethod ?? form?.method ?? "GET", formaction, form?.given);
      if (tag === "a" && href) add(attributes["data-turbo-method"] ?? attributes["data-method"] ?? "GET", href);
      for (const [key, link] of Object.entries(attributes)) {
        const scripted = SCRIPTED_METHOD.exec(key)?.[1];
        if (scripted) add(scripted, link, form?.given);
      }
    },
    onclosetag(tag) {
      if (tag === "form") form = undefined;
    },
  });
  parser.end(answer);
  return controls;
}
