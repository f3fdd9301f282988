const TRACEPARENT = /\b[\da-f]{2}-([\da-f]{32})-[\da-f]{16}-[\da-f]{2}\b/;

/** From a W3C `traceparent`, as a header or an sqlcommenter comment gives it. */
export function traceIdOf(traceparent: string | undefined): string | undefined {
  return TRACEPARENT.exec(traceparent ?? "")?.[1];
}
