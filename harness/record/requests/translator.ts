/** Turns one actor's recorded requests into a second actor's, from what both have been answered so far. */
import { randomUUID } from "node:crypto";
import querystring from "node:querystring";
import type { Exchange, RawRequest } from "../http/exchange.ts";
import { controlOf } from "./classify.ts";
import { Correlation } from "./correlation.ts";
import { type Field, mapFields, whyUneditable } from "./fields.ts";
import { cookiesOf, tokenHeadersOf, unconditional, withCookies, withHeaders } from "./headers.ts";
import { isOpaque, namesId, namesIdempotencyKey, UUID } from "./hints.ts";
import type { Session } from "./session.ts";

/** The first actor's values and the second's in their place: an email, a name, a password, a row's id. */
export type Substitutions = ReadonlyMap<string, string>;

export interface Obstacle {
  reason: "value-missing" | "credential-missing" | "uneditable";
  detail: string;
}

export type Translation = { request: RawRequest; obstacle?: undefined } | { request?: undefined; obstacle: Obstacle };

/** A shorter value is replaced only where it is a field's whole value. */
const MIN_EMBEDDED_CHARS = 6;

export class Translator {
  readonly session: Session;
  readonly #substitutions: Substitutions;
  readonly #correlation: Correlation;
  readonly #idempotencyKeys = new Map<string, string>();

  constructor(recording: readonly Exchange[], substitutions: Substitutions, session: Session) {
    this.#correlation = new Correlation(recording);
    this.#substitutions = substitutions;
    this.session = session;
  }

  learn(recorded: Exchange, played: Exchange): void {
    this.#correlation.add(recorded, played);
    this.session.learn(played);
  }

  translate(recorded: Exchange): Translation {
    const obstacles: Obstacle[] = [];
    const edited = mapFields(recorded.request, (field) => this.#valueFor(field, recorded, obstacles));
    const isChanged = edited.url !== recorded.request.url || !edited.body.equals(recorded.request.body);
    const sealed = isChanged && whyUneditable(recorded.request);
    if (sealed) obstacles.push({ reason: "uneditable", detail: `It is ${sealed.reason} (${sealed.by}).` });
    const request = this.#withOwnCookies(this.#withOwnHeaders(unconditional(edited), obstacles));
    return obstacles[0] ? { obstacle: obstacles[0] } : { request };
  }

  /** `text` with the given substitutions made, each once and the longest first. */
  substitute(text: string): string {
    const whole = this.#substitutions.get(text);
    if (whole !== undefined) return whole;
    const olds = [...this.#substitutions.keys()].filter(
      (old) => old.length >= MIN_EMBEDDED_CHARS && text.includes(old),
    );
    if (olds.length === 0) return text;
    const patterns = olds
      .sort((left, right) => right.length - left.length)
      .map((old) => old.replace(/[^\w\s]/g, "\\$&"));
    return text.replace(new RegExp(patterns.join("|"), "g"), (old) => this.#substitutions.get(old) ?? old);
  }

  #valueFor(field: Field, recorded: Exchange, obstacles: Obstacle[]): string {
    const { name, value, place } = field;
    const inPath = place === "path";
    const isShortNumber = /^\d{1,5}$/.test(value);
    if (this.#substitutions.has(value) && (!isShortNumber || inPath || namesId(name))) return this.substitute(value);
    if (namesIdempotencyKey(name) && isOpaque(value)) return this.#ownKey(value);
    const control = controlOf(field, recorded.controls ?? []);
    const wasTyped = control?.touched && !control.options;
    const owner = `${field.path.at(-2) ?? ""} ${recorded.event.route}`;
    // A typed value is the actor's own, unless they copied it from an answer.
    const match = wasTyped && !isOpaque(value) ? undefined : this.#correlation.find({ name, value, inPath, owner });
    if (match && match.value === undefined && !wasTyped && (inPath || namesId(name) || isOpaque(value))) {
      const detail = `${field.id} came from the answer to ${match.source.event.route}, which held none this time.`;
      obstacles.push({ reason: "value-missing", detail });
    }
    if (match?.value !== undefined && match.value !== value) return match.value;
    return isShortNumber ? value : this.substitute(value);
  }

  #withOwnHeaders(request: RawRequest, obstacles: Obstacle[]): RawRequest {
    const changes: Record<string, string> = {};
    for (const { name, scheme, value } of tokenHeadersOf(request)) {
      const own =
        this.#substitutions.get(value) ??
        this.#correlation.find({ name, value })?.value ??
        this.session.tokenFrom([`sent ${name}`]);
      if (own !== undefined) changes[name] = scheme + own;
      // Any other header that no answer gave is the same for everybody, as a public API key is.
      else if (name === "authorization" || this.#correlation.find({ name, value })) {
        obstacles.push({
          reason: "credential-missing",
          detail: `No answer gave the second actor a value for ${name}.`,
        });
      }
    }
    for (const [name, value] of Object.entries(request.headers)) {
      if (namesIdempotencyKey(name)) changes[name] = this.#ownKey(String(value));
    }
    const { referer, "if-match": version } = request.headers;
    if (version) changes["if-match"] = this.#correlation.find({ name: "etag", value: version })?.value ?? version;
    if (referer && URL.canParse(referer)) changes.referer = this.#ownUrl(referer);
    return withHeaders(request, changes);
  }

  /** Apps send a person back to the page that they came from. */
  #ownUrl(url: string): string {
    const page = { method: "GET", url, headers: {}, body: Buffer.alloc(0) };
    const own = ({ name, value, place }: Field): string | undefined =>
      this.#correlation.find({ name, value, inPath: place === "path" })?.value ?? this.substitute(value);
    return mapFields(page, own).url;
  }

  /** None of the first actor's cookies is passed on. One that a script made from an answer is made again. */
  #withOwnCookies(request: RawRequest): RawRequest {
    if (!request.headers.cookie) return request;
    const own = cookiesOf(withHeaders(request, { cookie: this.session.cookiesFor(request.url) }));
    const scripted = cookiesOf(request).flatMap(({ name, value: encoded }) => {
      const value = querystring.unescape(encoded);
      if (!isOpaque(value) || own.some((cookie) => cookie.name === name)) return [];
      const twin = this.#correlation.find({ name, value })?.value;
      return twin === undefined || twin === value ? [] : [{ name, value: encodeURIComponent(twin) }];
    });
    return withCookies(request, [...own, ...scripted]);
  }

  /** With the first actor's key, the app would answer that the work is done already. */
  #ownKey(key: string): string {
    const own = this.#idempotencyKeys.get(key) ?? (UUID.test(key) ? randomUUID() : randomUUID().replaceAll("-", ""));
    this.#idempotencyKeys.set(key, own);
    return own;
  }
}
