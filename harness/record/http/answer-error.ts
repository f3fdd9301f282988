/**
 * GraphQL, tRPC and JSON-RPC report an error inside an answer whose status says success. Most such errors are the
 * app saying no on purpose. One is unexpected only when the answer shows an exception that nobody meant to throw.
 */
import type { AnswerError, RequestEvent } from "../../model/events.ts";
import { isWriteRequest } from "../../model/route.ts";
import { clip } from "../../support/text/words.ts";
import { dig, isObject, jsonIn } from "./body.ts";

const MAX_MESSAGE_CHARS = 300;
const MAX_STREAM_DEPTH = 6;
const JSON_RPC_INTERNAL_ERROR = -32603;
/** What servers put in place of an exception that they hide. */
const MASKED = /^(unexpected (execution )?error|internal (server )?error|INTERNAL_ERROR for )[.\s\w-]{0,40}$/i;
/** What runtimes and executors say, and no author of a refusal does. */
const EXCEPTION =
  /^Cannot (read propert|set propert|destructure|return null for non-nullable)|^[\w$.]+ is not (a function|iterable)$|^'\w+' object has no attribute|^undefined method [`']|\bNullPointerException\b|^(TypeError|ReferenceError):|\bECONNREFUSED\b/;

export function errorInAnswer(event: RequestEvent, answer: string): AnswerError | undefined {
  if (event.status === null || event.status >= 300) return undefined;
  const errors = errorsIn(event, answer).map((error): AnswerError => {
    const said = typeof error === "string" ? error : dig(error, "message");
    const message = clip(typeof said === "string" ? said : "(no message)", MAX_MESSAGE_CHARS);
    return { message, unexpected: event.protocol !== undefined && isUnexpected(error, message) };
  });
  return errors.find(({ unexpected }) => unexpected) ?? errors[0];
}

function errorsIn(event: RequestEvent, answer: string): unknown[] {
  const json = jsonIn(answer);
  const results = [json].flat();
  switch (event.protocol) {
    case "trpc":
      return (json ? [json] : answer.split("\n").map(jsonIn)).flatMap((line) => trpcErrors(line, 0));
    case "json-rpc":
      return results.map((result) => dig(result, "error")).filter(Boolean);
    case "graphql":
      return results.flatMap((result) => [...listAt(result, "errors"), ...refusalsInData(event, result)]);
    default:
      // A read may well list errors as its data.
      return isWriteRequest(event) ? listAt(json, "errors") : [];
  }
}

/** A streamed batch wraps each result in a few arrays. */
function trpcErrors(value: unknown, depth: number): unknown[] {
  if (!isObject(value) || depth > MAX_STREAM_DEPTH || "result" in value) return [];
  const error = dig(value, "error", "json") ?? dig(value, "error");
  if (typeof dig(error, "code") === "number") return [error];
  return Object.values(value).flatMap((inner) => trpcErrors(inner, depth + 1));
}

/** Schemas often give a mutation's refusal as its result: a list of errors, or an error type of a union. */
function refusalsInData(event: RequestEvent, result: unknown): unknown[] {
  const data = dig(result, "data");
  if (!isObject(data) || !isWriteRequest(event)) return [];
  return Object.values(data).flatMap((payload) => {
    const type = dig(payload, "__typename");
    const isError = Boolean(dig(payload, "errorCode")) || (typeof type === "string" && type.endsWith("Error"));
    return isError ? [payload] : [...listAt(payload, "errors"), ...listAt(payload, "userErrors")];
  });
}

/** The code INTERNAL_SERVER_ERROR shows nothing: Apollo gives it to `throw new Error("Sold out")` too. */
function isUnexpected(error: unknown, message: string): boolean {
  const stack = dig(error, "extensions", "stacktrace", "0") ?? dig(error, "extensions", "exception", "stacktrace", "0");
  return (
    dig(error, "code") === JSON_RPC_INTERNAL_ERROR ||
    MASKED.test(message) ||
    [message, stack].some((text) => typeof text === "string" && EXCEPTION.test(text))
  );
}

function listAt(value: unknown, key: string): unknown[] {
  const list = dig(value, key);
  return Array.isArray(list) ? list : [];
}
