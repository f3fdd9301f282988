/** What an answer says about the rows that its request made: the key of what it created, and the secrets that it handed over. */
import { createHash } from "node:crypto";
import { unescape as percentDecode } from "node:querystring";
import { isWriteRequest } from "../../model/route.ts";
import { looksRandom, suspicionOf } from "../../secrets/names.ts";
import type { AnswerNote } from "../../stores/postgres/journal/journal.ts";
import { keyedValue } from "../../support/text/fingerprint.ts";
import { isObject, jsonIn } from "../http/body.ts";
import { type Exchange, wasRefused } from "../http/exchange.ts";
import { fieldsOf } from "./fields.ts";

const MAX_WRAPPERS = 3;
const MAX_VALUES = 50;
const MIN_SECRET_LENGTH = 16;
const ALL_WENT_WELL = /^"?(ok|true|success|saved|done|)(\\n)?"?$/i;
const BARE_KEY = /^"?([\w-]+)"?\s*$/;

export function answerNoteOf(exchange: Exchange): AnswerNote {
  const { event, answer, location } = exchange;
  const isWrite = isWriteRequest(event);
  const json = isWrite ? (jsonIn(answer) ?? { id: BARE_KEY.exec(answer)?.[1] }) : undefined;
  const keys = isWrite ? [...keysInPath(location ?? ""), ...keysInJson(json, "id", 0)] : [];
  return {
    refused: event.status !== null && wasRefused(exchange),
    created: event.status === 201,
    acknowledgement: isWrite && event.status !== null ? acknowledgementOf(exchange, json) : undefined,
    keys: keys.slice(0, MAX_VALUES),
    secrets: secretsIn(exchange, json).slice(0, MAX_VALUES).flatMap(storedForms),
  };
}

/** A search that redirects has its words in the address. */
function acknowledgementOf({ request, answer, location }: Exchange, json: unknown): AnswerNote["acknowledgement"] {
  if (location === undefined) {
    const said =
      isObject(json) && !Array.isArray(json) && answer.trim().startsWith("{") ? Object.values(json) : [answer];
    return said.every((value) => ALL_WENT_WELL.test(JSON.stringify(value))) ? "bare" : undefined;
  }
  const query = [...new URLSearchParams(location.split("?")[1]).values()];
  return fieldsOf(request).some(({ place, value }) => place === "body" && query.includes(value))
    ? undefined
    : "redirect";
}

/** `/orders/7/thanks` may name order 7. */
function keysInPath(location: string): string[] {
  const segments = (location.split(/[?#]/)[0] ?? "").split("/").filter(Boolean);
  return segments.slice(1).map((value, index) => keyedValue(segments[index] ?? "", value));
}

/** The id of the thing that the answer is about, and of nothing that this thing holds or lists. */
function keysInJson(json: unknown, name: string, depth: number): string[] {
  if (!isObject(json) || Array.isArray(json) || depth > MAX_WRAPPERS) return [];
  if (isKey(json.id)) return [name, "id"].map((noun) => keyedValue(noun, String(json.id)));
  return Object.entries(json).flatMap(([field, value]) =>
    isKey(value) && /(_i|I)d$/.test(field) ? keyedValue(field, String(value)) : keysInJson(value, field, depth + 1),
  );
}

function isKey(value: unknown): value is string | number {
  return typeof value === "string" || typeof value === "number";
}

/** New cookies, whole and without their signatures, and the tokens in the answer to a password. */
function secretsIn({ request, cookies = [] }: Exchange, json: unknown): string[] {
  const values = cookies.map((cookie) => /=([^;]*)/.exec(cookie)?.[1] ?? "");
  const fresh = values.filter((value) => !request.headers.cookie?.includes(value)).map((value) => percentDecode(value));
  const isSecret = (name: string): boolean => suspicionOf(name) === "always";
  const signsIn = isObject(json) && fieldsOf(request).some(({ name }) => isSecret(name));
  const tokens = Object.entries(signsIn ? json : {}).flatMap(([name, value]) =>
    typeof value === "string" && suspicionOf(name) !== "never" ? value : [],
  );
  const pieces = [...fresh, ...tokens].flatMap((value) => [value, ...value.split(/[.:|"]/)]);
  return [...new Set(pieces)].filter((piece) => piece.length >= MIN_SECRET_LENGTH && looksRandom(piece));
}

/** Apps store a secret as it is, or its SHA-256. */
function storedForms(secret: string): string[] {
  const hash = createHash("sha256").update(secret).digest();
  return [
    secret,
    hash.toString("hex"),
    `\\x${hash.toString("hex")}`,
    hash.toString("base64"),
    hash.toString("base64url"),
  ];
}
