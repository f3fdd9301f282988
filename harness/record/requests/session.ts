/**
 * A session is what makes requests one person's: their cookies, the headers that identify them, and the tokens that the
 * app gave them. It is learned from their exchanges. A row's id is no part of it, so a request that is sent with
 * another session still aims at the same rows.
 */
import { Cookie, CookieJar } from "tough-cookie";
import type { Exchange, RawRequest } from "../http/exchange.ts";
import { type Carried, carriedBy } from "./carried.ts";
import { type Field, fieldsOf, mapFields } from "./fields.ts";
import { cookiesOf, tokenHeadersOf, withCookies, withHeaders } from "./headers.ts";
import { isOpaque, namesCredential, namesForgeryToken, namesId, namesToken, UUID } from "./hints.ts";

const MIN_UNNAMED_TOKEN_CHARS = 32;

export class Session {
  // Browsers send Secure cookies to loopback addresses too, and so does this jar.
  readonly #jar = new CookieJar(undefined, { rejectPublicSuffixes: false, allowSecureOnLocal: true });
  readonly #setByAnswers = new Set<string>();
  /** The newest token from each source, such as `meta csrf-token` or `sent authorization`. */
  readonly #newest = new Map<string, string>();
  /** Every token that this person has held, with its sources. */
  readonly #sources = new Map<string, Set<string>>();

  static of(exchanges: readonly Exchange[]): Session {
    const session = new Session();
    for (const exchange of exchanges) session.learn(exchange);
    return session;
  }

  learn(exchange: Exchange): void {
    const { request, event, cookies = [] } = exchange;
    if (event.asset) return;
    this.#learnSentCookies(request);
    for (const line of cookies) {
      const cookie = this.#jar.setCookieSync(line, request.url, { ignoreError: true });
      if (cookie) this.#setByAnswers.add(cookie.key);
    }
    for (const { name, value } of tokenHeadersOf(request)) this.#hold(`sent ${name}`, value);
    for (const { name, value } of fieldsOf(request).filter(isTokenField)) this.#hold(`sent ${name}`, value);
    for (const { where, name, value } of carriedBy(exchange).filter((one) => isPersonal(one, exchange))) {
      this.#hold(`${where} ${name}`, value);
    }
  }

  /** The Cookie header that a browser would send there. */
  cookiesFor(url: string): string {
    return this.#jar.getCookieStringSync(url);
  }

  /** Where this person got a token from, or nothing if it is none of theirs. The app's own sources come first. */
  sourcesOf(token: string): string[] {
    const isSent = (source: string): number => Number(source.startsWith("sent "));
    return [...(this.#sources.get(token) ?? [])].sort((left, right) => isSent(left) - isSent(right));
  }

  /** This person's newest token from the first of the sources that gave them one. */
  tokenFrom(sources: string[]): string | undefined {
    return sources.map((source) => this.#newest.get(source)).find((token) => token !== undefined);
  }

  #hold(source: string, token: string): void {
    this.#newest.set(source, token);
    this.#sources.set(token, (this.#sources.get(token) ?? new Set<string>()).add(source));
  }

  /** A script or a stored sign-in sets cookies that no answer shows. One that an answer has replaced is stale. */
  #learnSentCookies(request: RawRequest): void {
    for (const { name, value } of cookiesOf(request)) {
      if (this.#setByAnswers.has(name)) continue;
      const cookie = new Cookie({ key: name, value, path: "/", secure: /^__(Host|Secure)-/.test(name) });
      this.#jar.setCookieSync(cookie, request.url, { ignoreError: true });
    }
  }
}

/** The request as `to` would send it, with their cookies, credentials and tokens in place of those of `from`. */
export function asSession(request: RawRequest, from: Session, to: Session): RawRequest {
  const edited = mapFields(request, (field) => {
    const sources = sourcesOfField(field, from);
    return sources.length === 0 ? undefined : (to.tokenFrom(sources) ?? "");
  });
  const headers = tokenHeadersOf(request).map(({ name, scheme, value }) => {
    const token = to.tokenFrom([...from.sourcesOf(value), `sent ${name}`]);
    return [name, token && scheme + token];
  });
  // A page that works with a bearer token may leave its cookies out on purpose.
  const omitsCookies = !request.headers.cookie && from.cookiesFor(request.url) !== "" && headers.length > 0;
  const cookie = omitsCookies ? undefined : to.cookiesFor(request.url);
  return withHeaders(edited, { ...Object.fromEntries(headers), cookie });
}

/** The headers and fields that `asSession` leaves empty. With any of them, a refusal says nothing of who may do what. */
export function missingTokens(request: RawRequest, from: Session, to: Session): string[] {
  const needs = [
    ...tokenHeadersOf(request).map(({ name, value }) => ({
      name,
      sources: [...from.sourcesOf(value), `sent ${name}`],
    })),
    ...fieldsOf(request).map((field) => ({ name: field.id, sources: sourcesOfField(field, from) })),
  ];
  return needs
    .filter(({ sources }) => sources.length > 0 && to.tokenFrom(sources) === undefined)
    .map(({ name }) => name);
}

/** The request from nobody. Tokens against forgery stay, so that the app has to refuse it for the lack of a person. */
export function anonymous(request: RawRequest): RawRequest {
  const identifying = tokenHeadersOf(request).filter(({ name }) => !namesForgeryToken(name));
  const edited = mapFields(request, (field) => (isCredentialField(field) ? "" : undefined));
  const bare = withHeaders(edited, Object.fromEntries(identifying.map(({ name }) => [name, undefined])));
  return withCookies(
    bare,
    cookiesOf(request).filter(({ name }) => namesForgeryToken(name)),
  );
}

function sourcesOfField(field: Field, from: Session): string[] {
  if (field.place === "path" || (namesId(field.name) && !isCredentialField(field))) return [];
  return isOpaque(field.value) ? from.sourcesOf(field.value) : [];
}

function isTokenField(field: Field): boolean {
  return isCredentialField(field) || (field.place !== "path" && namesToken(field.name) && isOpaque(field.value));
}

function isCredentialField({ place, name, value }: Field): boolean {
  return place !== "path" && namesCredential(name) && isOpaque(value);
}

function isPersonal({ where, name, value }: Carried, { request }: Exchange): boolean {
  if (!isOpaque(value) || where === "path") return false;
  if (namesToken(name) || namesCredential(name) || ["cookie", "header", "meta"].includes(where)) return true;
  if (where === "body") return request.method === "GET";
  return where === "input" && value.length >= MIN_UNNAMED_TOKEN_CHARS && !UUID.test(value);
}
