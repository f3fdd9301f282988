/**
 * Many apps serve all that they do on one path, and name the operation somewhere else in the request. Each function
 * here reads one such convention. A batch names several operations.
 */
import type { Protocol } from "../../model/events.ts";
import { isWrite } from "../../model/route.ts";
import { dig, formOf, jsonIn, mediaTypeOf } from "./body.ts";
import type { RawRequest } from "./exchange.ts";
import { graphqlIn, topFieldsOf } from "./graphql.ts";

export interface Operation {
  names: string[];
  protocol?: Protocol;
  /** The request says that it only reads, whatever its method. */
  readsOnly?: boolean;
}

interface Contents {
  request: RawRequest;
  url: URL;
  form: URLSearchParams;
  json: unknown;
}

const MAX_NAMES = 20;
const ACTION_ID_CHARS = 10;
const NAME = /^[A-Za-z_$][\w$./:-]{0,99}$/;
const GRAPHQL_KEYS = new Set(["query", "variables", "operationName", "extensions", "id", "documentId"]);
const BODY_KEYS = ["action", "_action", "intent", "_intent", "op", "cmd"];
/** In a body these are as likely to hold something that the user typed. */
const QUERY_KEYS = [...BODY_KEYS, "do", "act", "task", "route"];

export function operationOf(request: RawRequest): Operation | undefined {
  const json = jsonIn(request.body.toString());
  const contents: Contents = { request, url: new URL(request.url), form: formOf(request), json };
  for (const read of [trpc, serverAction, graphql, jsonRpc, formAction, namedAction, methodOverride]) {
    const operation = read(contents);
    const names = [...new Set(operation?.names)].filter((name) => NAME.test(name)).slice(0, MAX_NAMES);
    if (names.length > 0) return { ...operation, names };
  }
  return undefined;
}

function trpc({ url }: Contents): Operation | undefined {
  const [last = "", parent] = url.pathname.split("/").reverse();
  const isBatch = url.searchParams.get("batch") === "1" && last.includes(".") && !/\.(php|aspx?|jsp|json)$/.test(last);
  return parent === "trpc" || isBatch ? { protocol: "trpc", names: last.split(/,|%2C/i) } : undefined;
}

/** Next.js sends only a hash: in a header, or among the fields when the form is posted before its scripts load. */
function serverAction({ request, form }: Contents): Operation | undefined {
  const keys = [...form.keys()];
  const suffixOf = (prefix: string): string | undefined =>
    keys.findLast((key) => key.startsWith(prefix))?.slice(prefix.length);
  const bound = jsonIn(form.get(`$ACTION_${suffixOf("$ACTION_REF_")}:0`) ?? "");
  const id = request.headers["next-action"] ?? suffixOf("$ACTION_ID_") ?? dig(bound, "id");
  if (typeof id !== "string") return undefined;
  return { protocol: "server-action", names: [`action-${id.slice(0, ACTION_ID_CHARS)}`] };
}

function graphql({ request, url, form, json }: Contents): Operation | undefined {
  const isBare = mediaTypeOf(request)?.essence === "application/graphql";
  const fields = Object.fromEntries(form.size > 0 ? form : url.searchParams);
  const sent = isBare ? { query: request.body.toString() } : (json ?? jsonIn(form.get("operations") ?? "") ?? fields);
  const calls = [sent].flat().map((call) => {
    const [query, name] = [dig(call, "query"), dig(call, "operationName")];
    const operationName = typeof name === "string" && name ? name : undefined;
    // A persisted query sends no text, so nothing says that it only reads.
    if (typeof query !== "string") return isPersisted(call) && { names: [operationName ?? ""], isMutation: true };
    const document = graphqlIn(query);
    return document && topFieldsOf(document, operationName);
  });
  const known = calls.filter((call) => !!call);
  if (known.length < calls.length) return undefined;
  // A form that saves a query, as an API console does, carries more than a GraphQL call can.
  const isCall = (call: unknown): boolean => Object.keys(call as object).every((key) => GRAPHQL_KEYS.has(key));
  if (!/graphql|gql/i.test(url.pathname) && isWrite(request.method) && ![sent].flat().every(isCall)) return undefined;
  const readsOnly = known.every(({ isMutation }) => !isMutation);
  return { protocol: "graphql", names: known.flatMap(({ names }) => names), readsOnly };
}

function isPersisted(call: unknown): boolean {
  return ["extensions", "documentId", "variables"].some((key) => dig(call, key) !== undefined);
}

function jsonRpc({ json }: Contents): Operation {
  const calls = [json].flat().filter((call) => dig(call, "jsonrpc") !== undefined);
  return { protocol: "json-rpc", names: calls.map((call) => dig(call, "method")).filter(isText) };
}

/** SvelteKit posts to `?/name`. */
function formAction({ url }: Contents): Operation {
  return { names: [...url.searchParams.keys()].filter((key) => key.startsWith("/")).map((key) => key.slice(1)) };
}

function namedAction({ url, form, json }: Contents): Operation {
  const values = [
    ...QUERY_KEYS.map((key) => url.searchParams.get(key)),
    ...BODY_KEYS.map((key) => form.get(key) ?? dig(json, key)),
  ];
  // An id has more digits than a name has.
  const names = values.filter(isText).filter((value) => NAME.test(value) && value.replace(/\D/g, "").length <= 2);
  return { names: names.slice(0, 1) };
}

function methodOverride({ request, url, form }: Contents): Operation {
  const given = form.get("_method") ?? url.searchParams.get("_method") ?? request.headers["x-http-method-override"];
  const method = String(given).toUpperCase();
  return { names: request.method === "POST" && ["PUT", "PATCH", "DELETE"].includes(method) ? [method] : [] };
}

function isText(value: unknown): value is string {
  return typeof value === "string";
}
