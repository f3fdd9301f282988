/**
 * A request's fields are the single values in its path, query and body. Formats nest: a form field may hold JSON, and a
 * JSON string a GraphQL document. An edit gives a new request, in which all that lies outside the edited values is the
 * same, byte for byte. Only a value that holds the edited one is encoded anew.
 */
import { isUtf8 } from "node:buffer";
import { dig, jsonIn, mediaTypeOf } from "../http/body.ts";
import type { RawRequest } from "../http/exchange.ts";
import { argumentsByVariable, graphqlIn } from "../http/graphql.ts";
import { operationOf } from "../http/operation.ts";
import {
  graphqlSlots,
  jsonSlots,
  multipartSlots,
  pairSlots,
  pathSlots,
  type Slot,
  serverActionSlots,
  type ValueType,
} from "./slots.ts";

export interface Field {
  /** Unique in its request: `path.2`, `query.page`, `body.items.0.price`, and `body.tag#2` for a second `tag`. */
  id: string;
  place: "path" | "query" | "body";
  /** The keys that lead to it. */
  path: string[];
  /** Its last key that is no index. For a path segment the one before it, and for a GraphQL variable its argument. */
  name: string;
  /** As text, so that no digit of a big number is lost. */
  value: string;
  type: ValueType;
}

/** New values by field id. A value takes its field's type if it can be read as one, and is a string otherwise. */
export type Edits = Readonly<Record<string, string | number | bigint | boolean>>;

export interface Uneditable {
  reason: "signed" | "compressed";
  /** The header or field that shows it. */
  by: string;
}

const MAX_NESTED_FORMATS = 4;
const SIGNATURE_NAME = /signature|hmac|checksum|(^|[-_])(sig|sign|digest|md5)$/i;
const DIGEST = /[A-Za-z\d+/_-]{22,}/;
const SIGNING_SCHEME = /^(AWS4-HMAC|Signature |HMAC|Hawk |OAuth .*oauth_signature)/i;

export function fieldsOf(request: RawRequest): Field[] {
  const fields: Field[] = [];
  mapFields(request, (field) => void fields.push(field));
  return fields;
}

/** Throws when a field does not exist or `whyUneditable` has a reason, since the result would test nothing. */
export function withFields(request: RawRequest, edits: Edits): RawRequest {
  const left = new Map(Object.entries(edits));
  const obstacle = left.size > 0 && whyUneditable(request);
  if (obstacle) throw new Error(`The request cannot be edited: it is ${obstacle.reason} (${obstacle.by}).`);
  const edited = mapFields(request, ({ id }) => {
    const value = left.get(id);
    left.delete(id);
    return value?.toString();
  });
  if (left.size > 0) throw new Error(`The request has no field ${[...left.keys()].join(", ")}.`);
  return edited;
}

export function whyUneditable(request: RawRequest): Uneditable | undefined {
  const { headers } = request;
  if ((headers["content-encoding"] ?? "identity") !== "identity")
    return { reason: "compressed", by: "content-encoding" };
  if (SIGNING_SCHEME.test(headers.authorization ?? "")) return { reason: "signed", by: "authorization" };
  const header = Object.keys(headers).find((name) => SIGNATURE_NAME.test(name));
  // The signature under a forum post is words, and a drawn one is a long data URL.
  const isSignature = ({ place, name, value }: Field): boolean =>
    place !== "path" && SIGNATURE_NAME.test(name) && DIGEST.test(value) && !/\s|^data:|:\/\//.test(value);
  const by = header ?? fieldsOf(request).find(isSignature)?.id;
  return by === undefined ? undefined : { reason: "signed", by };
}

/** A new request in which each field has the value that `edit` gives for it, if any. It heeds no signature. */
export function mapFields(request: RawRequest, edit: (field: Field) => string | undefined): RawRequest {
  const protocol = operationOf(request)?.protocol;
  const jsonOf = protocol === "server-action" ? serverActionSlots : jsonSlots;
  const [, origin = "", path = "", query] = /^([^/]*\/\/[^/?]*)([^?]*)(?:\?(.*))?$/s.exec(request.url) ?? [];
  const segments = pathSlots(path);
  const argumentNames = protocol === "graphql" ? argumentNamesIn(request) : undefined;
  const uses = new Map<string, number>();

  const fieldAt = (place: Field["place"], keys: string[], { value, type }: Slot): Field => {
    const plain = [place, ...keys].join(".").replaceAll("#", "##");
    const use = (uses.get(plain) ?? 0) + 1;
    uses.set(plain, use);
    const key = place === "path" ? segments[Number(keys[0]) - 2]?.value : keys.findLast((one) => !/^\d+$/.test(one));
    const argument = keys[keys.lastIndexOf(key ?? "") - 1] === "variables" ? argumentNames?.get(key ?? "") : undefined;
    // React puts the argument's number before the names of a form's fields.
    const name = protocol === "server-action" ? key?.replace(/^_?\d+_/, "") : (argument ?? key);
    return { id: use > 1 ? `${plain}#${use}` : plain, place, path: keys, name: name ?? "", value, type };
  };
  const slotsInside = ({ path: keys, type, value }: Slot): Slot[] | undefined => {
    if (type !== "string") return undefined;
    const inner = jsonOf(value);
    if (inner.length > 0) return inner;
    return protocol === "graphql" && keys.at(-1) === "query" ? graphqlSlots(value) : undefined;
  };
  const rewrite = (place: Field["place"], text: string, slots: Slot[], outer: string[] = [], depth = 0): string => {
    let [result, copiedTo] = ["", 0];
    for (const slot of slots) {
      const keys = [...outer, ...slot.path];
      const inner = place !== "path" && depth < MAX_NESTED_FORMATS ? slotsInside(slot) : undefined;
      const value = inner ? rewrite(place, slot.value, inner, keys, depth + 1) : edit(fieldAt(place, keys, slot));
      if (value === undefined || value === slot.value) continue;
      result += text.slice(copiedTo, slot.start) + slot.encode(value);
      copiedTo = slot.end;
    }
    return result + text.slice(copiedTo);
  };

  const newPath = rewrite("path", path, segments);
  const newQuery = query === undefined ? "" : `?${rewrite("query", query, pairSlots(query))}`;
  const encoding = mediaTypeOf(request)?.essence === "multipart/form-data" || !isUtf8(request.body) ? "latin1" : "utf8";
  const text = request.body.toString(encoding);
  const body = Buffer.from(rewrite("body", text, bodySlots(request, text, jsonOf)), encoding);
  const headers = { ...request.headers };
  if (headers["content-length"] !== undefined) headers["content-length"] = String(body.length);
  return { method: request.method, url: origin + newPath + newQuery, headers, body };
}

function argumentNamesIn({ body }: RawRequest): Map<string, string> {
  const documents = [jsonIn(body.toString())].flat().map((call) => dig(call, "query"));
  const parsed = documents.map((text) => (typeof text === "string" ? graphqlIn(text) : undefined));
  return new Map(parsed.flatMap((document) => (document ? [...argumentsByVariable(document)] : [])));
}

/** JSON is known by its look, because pages send it under any content type. */
function bodySlots(request: RawRequest, text: string, jsonOf: (text: string) => Slot[]): Slot[] {
  const type = mediaTypeOf(request)?.essence;
  if (type === "multipart/form-data") return multipartSlots(request);
  const isText = isUtf8(request.body);
  if (isText && type === "application/graphql") return graphqlSlots(text) ?? [];
  const json = isText ? jsonOf(text) : [];
  return json.length === 0 && type === "application/x-www-form-urlencoded" ? pairSlots(text) : json;
}
