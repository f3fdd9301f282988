/** What an answer shows: the values in its form controls as a browser would load them, its JSON values, and its text. */
import { decodeHTML } from "entities";
import { Parser } from "htmlparser2";
import { isWriteRequest } from "../../model/route.ts";
import { type Exchange, wasRefused } from "../http/exchange.ts";
import { jsonSlots } from "./slots.ts";

export interface Shown {
  where: "control" | "json" | "text";
  /** Empty for text. */
  name: string;
  /** Empty for a null, and for a box that is not ticked. */
  value: string;
}

const MAX_VALUES = 10_000;
const known = new WeakMap<object, { answer: string; shown: Shown[] }>();

export function shownBy(exchange: Pick<Exchange, "answer">): Shown[] {
  const { answer } = exchange;
  const last = known.get(exchange);
  if (last?.answer === answer) return last.shown;
  const shown = (answer.trimStart().startsWith("<") ? inHtml(answer) : inJson(answer)).slice(0, MAX_VALUES);
  known.set(exchange, { answer, shown });
  return shown;
}

/** A page or some data that the app gave when it was asked. */
export function isRead(exchange: Exchange): boolean {
  return !exchange.event.asset && !isWriteRequest(exchange.event) && !wasRefused(exchange) && exchange.answer !== "";
}

function inJson(text: string): Shown[] {
  return jsonSlots(text).map(({ path, value, type }) => ({
    where: "json",
    name: path.findLast((key) => !/^\d+$/.test(key)) ?? "",
    value: type === "null" ? "" : value,
  }));
}

function inHtml(html: string): Shown[] {
  const shown: Shown[] = [];
  const addControl = (name: string, value: string): void => void shown.push({ where: "control", name, value });
  let [tag, control, text] = ["", "", ""];
  const flush = (): void => {
    // The parser gives a text area's content as it stands. A browser decodes it, and drops a line break at its start.
    if (tag === "textarea") addControl(control, decodeHTML(text.replace(/^\r?\n/, "")));
    else if (tag === "script") shown.push(...inJson(text).slice(0, MAX_VALUES));
    else if (tag !== "style" && text.trim()) shown.push({ where: "text", name: "", value: text.trim() });
    [tag, text] = ["", ""];
  };
  const parser = new Parser({
    onopentag(name, attributes) {
      flush();
      tag = name;
      const own = attributes.name ?? attributes.id ?? "";
      if (name === "select" || name === "textarea") control = own;
      if (name === "option" && "selected" in attributes) addControl(control, attributes.value ?? "");
      if (name !== "input") return;
      if (attributes.type !== "checkbox" && attributes.type !== "radio") addControl(own, attributes.value ?? "");
      else addControl(own, "checked" in attributes ? (attributes.value ?? "on") : "");
    },
    ontext(more) {
      text += more;
    },
    onclosetag: flush,
  });
  parser.end(html);
  flush();
  return shown;
}
