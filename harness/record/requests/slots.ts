/**
 * A slot is the place of one value in a text, with the way to write another value there. Each function here finds the
 * slots of one format, in the order of the text. Replacing a slot leaves every other character as it was.
 */
import querystring from "node:querystring";
import { type ASTNode, Kind, visit } from "graphql/language/index.js";
import { visit as visitJson } from "jsonc-parser";
import { jsonIn, partsOf } from "../http/body.ts";
import type { RawRequest } from "../http/exchange.ts";
import { graphqlIn } from "../http/graphql.ts";

export type ValueType = "string" | "number" | "boolean" | "null";

export interface Slot {
  path: string[];
  /** As text, so that no digit of a big number is lost. */
  value: string;
  type: ValueType;
  start: number;
  end: number;
  encode(value: string): string;
}

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;
const GRAPHQL_ENUM = /^[A-Za-z_]\w*$/;
const MAX_JSON_DEPTH = 200;

/** A path's slots are named by their place in it, from 1. */
export function pathSlots(path: string): Slot[] {
  return [...path.matchAll(/[^/]+/g)].map(({ 0: segment, index }, place) => ({
    path: [String(place + 1)],
    value: querystring.unescape(segment),
    type: "string",
    start: index,
    end: index + segment.length,
    encode: percentEncode,
  }));
}

/** For a query or a URL-encoded form. */
export function pairSlots(text: string): Slot[] {
  const decode = (encoded: string): string => querystring.unescape(encoded.replaceAll("+", " "));
  return [...text.matchAll(/(?<=^|&)([^&=]*)=([^&]*)/g)].map(({ 0: pair, 1: name = "", 2: value = "", index }) => ({
    path: [decode(name)],
    value: decode(value),
    type: "string",
    start: index + name.length + 1,
    end: index + pair.length,
    encode: percentEncode,
  }));
}

/** The places count bytes, so they fit the body read as Latin-1. Files have no slot. */
export function multipartSlots(request: RawRequest): Slot[] {
  const texts = partsOf(request).filter(({ isFile }) => !isFile);
  return texts.map(({ name, start, end }) => ({
    path: [name],
    value: request.body.toString("utf8", start, end),
    type: "string",
    start,
    end,
    encode: (value) => Buffer.from(value).toString("latin1"),
  }));
}

export function jsonSlots(text: string): Slot[] {
  if (jsonIn(text) === undefined) return [];
  const slots: Slot[] = [];
  let depth = 0;
  const enter = (): void => {
    if (++depth > MAX_JSON_DEPTH) throw new RangeError("JSON is nested too deeply");
  };
  const leave = (): void => void depth--;
  try {
    visitJson(text, {
      ...{ onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave },
      onLiteralValue(literal: unknown, start, length, _line, _column, pathOf) {
        const type = literal === null ? "null" : (typeof literal as ValueType);
        const end = start + length;
        const value = typeof literal === "string" ? literal : text.slice(start, end);
        slots.push({ path: pathOf().map(String), value, type, start, end, encode: (next) => literalOf(next, type) });
      },
    });
  } catch {
    return [];
  }
  return slots;
}

/** React marks a server action's special values with `$`. Numbers, dates and escaped text have slots, and references none. */
export function serverActionSlots(text: string): Slot[] {
  return jsonSlots(text).flatMap((slot) => {
    if (slot.type !== "string") return [slot];
    const mark = /^\$[nD]/.exec(slot.value)?.[0];
    if (mark) {
      const type = mark === "$n" ? "number" : "string";
      return [{ ...slot, type, value: slot.value.slice(2), encode: (value) => slot.encode(mark + value) }];
    }
    if (/^\$[^$]/.test(slot.value)) return [];
    const encode = (value: string): string => slot.encode(value.startsWith("$") ? `$${value}` : value);
    return [{ ...slot, value: slot.value.replace(/^\$\$/, "$"), encode }];
  });
}

/** The arguments that are written into a GraphQL document. Nothing when the text is no such document. */
export function graphqlSlots(text: string): Slot[] | undefined {
  const document = graphqlIn(text);
  if (!document) return undefined;
  const slots: Slot[] = [];
  const path: string[] = [];
  const named = {
    enter: (node: { name: { value: string } }): void => void path.push(node.name.value),
    leave: (): void => void path.pop(),
  };
  const add = ({ kind, loc }: ASTNode, key: unknown, value: string, type: ValueType): void => {
    const encode = (next: string): string =>
      kind === Kind.ENUM && GRAPHQL_ENUM.test(next) ? next : literalOf(next, type);
    const place = typeof key === "number" ? [...path, String(key)] : [...path];
    if (loc) slots.push({ path: place, value, type, start: loc.start, end: loc.end, encode });
  };
  visit(document, {
    ...{ Field: named, Argument: named, ObjectField: named },
    VariableDefinition: { enter: ({ variable }) => named.enter(variable), leave: named.leave },
    Directive: () => false,
    IntValue: (node, key) => add(node, key, node.value, "number"),
    FloatValue: (node, key) => add(node, key, node.value, "number"),
    StringValue: (node, key) => add(node, key, node.value, "string"),
    EnumValue: (node, key) => add(node, key, node.value, "string"),
    BooleanValue: (node, key) => add(node, key, String(node.value), "boolean"),
    NullValue: (node, key) => add(node, key, "null", "null"),
  });
  return slots;
}

/** A value keeps its slot's type if it can be read as one, and is a string otherwise. A null takes any type. */
function literalOf(value: string, type: ValueType): string {
  const fits = NUMBER.test(value) ? "number" : value === "true" || value === "false" ? "boolean" : "string";
  return fits !== "string" && (type === fits || type === "null") ? value : JSON.stringify(value);
}

/** The trip through bytes replaces half a surrogate pair, which cannot be encoded. */
function percentEncode(value: string): string {
  return encodeURIComponent(Buffer.from(value).toString());
}
