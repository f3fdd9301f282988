/** The secrets that travel in URLs, headers, bodies and the environment. */
import type { IncomingHttpHeaders } from "node:http";
import { unescape as percentDecode } from "node:querystring";
import { isSecret, looksRandom, suspicionOf, suspicionOfParameter } from "./names.ts";

const URL_CREDENTIALS = /^[\w+:.-]+:\/\/([^:/?#]*)(?::([^/?#]*))?@[^/?#]*\/?([^?#]*)/;
const ONE_TIME_PATH =
  /\/[\w-]{0,30}(?:verif|confirm|reset|invit|activat|magic|token|unsubscribe)[\w-]{0,30}\/([^?#]+)/i;
const MULTIPART_FIELD = /; name="([^"]+)"\r\n(?:[\w-]+: .*\r\n)*\r\n(.*)/g;
const JSON_FIELD = /"([^"\\]{1,100})"\s*:\s*("(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*")/gu;
/** A JSON answer puts validation messages and translations under a field's own name. */
const FIELD_MESSAGE =
  /^(?=\S+ )(?=.*\b(?:password|must|should|required|invalid|incorrect|too|blank|match|characters)\b)[\w ,.'?!()-]+$/i;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;

export function* secretsInUrl(url: string): Generator<string> {
  const [, user = "", password, database] = URL_CREDENTIALS.exec(url) ?? [];
  // A development database often has one word for its user, its password and its name.
  if (password && password !== user && password !== database) yield percentDecode(password);
  if (!password && looksRandom(user)) yield percentDecode(user);
  yield* (ONE_TIME_PATH.exec(url)?.[1] ?? "").split("/").filter(looksRandom);
  for (const query of url.split(/[?#]/).slice(1)) yield* secretsInForm(query);
}

function* secretsInForm(form: string): Generator<string> {
  for (const [name, value] of new URLSearchParams(form)) if (isSecret(suspicionOfParameter(name), value)) yield value;
}

export function* secretsInEnvironment(env: Record<string, string | undefined>): Generator<string> {
  for (const [name, value] of Object.entries(env)) {
    if (!value || name === "PWD") continue;
    if (value.includes("://")) yield* secretsInUrl(value);
    else if (isSecret(name.endsWith("_KEY") ? "unless-ordinary" : suspicionOf(name), value)) yield value;
  }
}

function* secretsInCookie(cookie: string): Generator<string> {
  const [, name = "", quoted = ""] = /^\s*([^=]*)="?([^";]*)/.exec(cookie) ?? [];
  const value = percentDecode(quoted);
  const named = suspicionOf(name) !== "never" && isSecret("unless-ordinary", value);
  // A UUID in a cookie with an everyday name is the key of some row, such as a cart.
  if (named || (looksRandom(value) && !UUID.test(value))) yield value;
  const signedId = /^s:([^.]+)\./.exec(value)?.[1];
  if (signedId && looksRandom(signedId)) yield signedId;
}

function* secretsInAuthorization(header: string): Generator<string> {
  const credentials = header.replace(/^\w+ +/, "");
  yield credentials;
  if (!/^basic /i.test(header)) return;
  const [user = "", ...password] = Buffer.from(credentials, "base64").toString().split(":");
  yield password.join(":");
  if (looksRandom(user)) yield user;
}

export function* secretsInHeaders(headers: IncomingHttpHeaders): Generator<string> {
  for (const [spelledName, values] of Object.entries(headers)) {
    const name = spelledName.toLowerCase();
    for (const value of [values ?? []].flat()) {
      if (name === "cookie") for (const cookie of value.split(";")) yield* secretsInCookie(cookie);
      else if (name === "set-cookie") for (const cookie of value.split("\n")) yield* secretsInCookie(cookie);
      else if (name.endsWith("authorization")) yield* secretsInAuthorization(value);
      else if (name === "location" || name === "referer") yield* secretsInUrl(value);
      else if (isSecret(suspicionOf(name), value)) yield value;
    }
  }
}

/** Fields are picked out by pattern, not parsed, because the body may be only the start of one. */
export function* secretsInBody(contentType: string, text: string): Generator<string> {
  if (/multipart/i.test(contentType)) {
    for (const [, name = "", value = ""] of text.matchAll(MULTIPART_FIELD)) {
      if (isSecret(suspicionOf(name), value)) yield value;
    }
  } else if (/^\s*[[{]/.test(text)) {
    for (const [, name = "", quoted = '""'] of text.matchAll(JSON_FIELD)) {
      const suspicion = suspicionOf(name);
      if (suspicion === "never") continue;
      const value: string = JSON.parse(quoted);
      if (isSecret(suspicion, value) && !FIELD_MESSAGE.test(value)) yield value;
    }
  } else if (contentType === "" || /urlencoded/i.test(contentType)) {
    yield* secretsInForm(text);
  }
}
