/** Each event as one line of text and its details. The page keeps these as data, and draws them only when asked. */

import { figure, sayDuration, withoutHex } from "../../findings/wording.ts";
import type { HistoryEvent, SqlEvent } from "../../model/events.ts";
import { oneLine, terminalText } from "../../support/text/escape.ts";
import { clip, count } from "../../support/text/words.ts";

export interface EventLine {
  /** The filter that it falls under. */
  kind: HistoryEvent["kind"];
  /** Since the step began. */
  atMs: number;
  durationMs: number;
  text: string;
  /** The status, rows and time. */
  outcome: string;
  error?: string;
  detail?: string;
  /** An asset, or polling and cron noise. */
  isNoise?: true;
}

interface Description {
  text: string;
  outcome?: (string | false | undefined)[];
  error?: string;
  details?: Record<string, string | undefined>;
}

const MAX_TEXT_LENGTH = 160;
const MAX_DETAIL_LENGTH = 4000;

export function eventLineOf(event: HistoryEvent, startedAt: number): EventLine {
  const { text, outcome = [], error, details = {} } = describe(event);
  const durationMs = "durationMs" in event ? event.durationMs : 0;
  const repeats = (event.repeats ?? 1) > 1 && `×${figure(event.repeats ?? 1)}`;
  const detailLines = Object.entries(details).flatMap(([label, value]) => (value ? [`${label}: ${value}`] : []));
  if (text.length > MAX_TEXT_LENGTH) detailLines.unshift(text);
  return {
    kind: event.kind,
    atMs: Math.round(event.at - startedAt),
    durationMs: Math.round(durationMs),
    text: oneLine(clip(text, MAX_TEXT_LENGTH)),
    outcome: [event.background && "background", repeats, ...outcome, durationMs > 0 && sayDuration(durationMs)]
      .filter(Boolean)
      .join(" · "),
    error: error && terminalText(clip(error, MAX_DETAIL_LENGTH)),
    detail: terminalText(clip(detailLines.join("\n"), MAX_DETAIL_LENGTH)) || undefined,
    isNoise: event.background || (event.kind === "request" && event.asset) ? true : undefined,
  };
}

export function sayParameters({ params }: SqlEvent, maxValueLength: number = MAX_TEXT_LENGTH): string {
  return params
    .map((value, index) => `$${index + 1} = ${clip(withoutHex(value ?? "NULL"), maxValueLength)}`)
    .join(", ");
}

function serverError(status: number | null): string | undefined {
  if (status === null) return "No answer came.";
  return status >= 500 ? `It answered ${status}.` : undefined;
}

function describe(event: HistoryEvent): Description {
  switch (event.kind) {
    case "request":
      return {
        text: `${event.method} ${event.url.replace(/^\w+:\/\/[^/]*/, "")}`,
        outcome: [event.status?.toString() ?? "no answer"],
        // Leaving a page cancels the assets and polls that it still had under way.
        error: event.asset || event.background ? undefined : (event.failure ?? serverError(event.status)),
        details: { URL: event.url, Body: event.body, Failure: event.failure },
      };
    case "sql":
      return {
        text: event.text,
        outcome: [event.rows !== null && count(event.rows, "row")],
        error: event.error && [event.error.code, event.error.message].filter(Boolean).join(" "),
        details: {
          Parameters: sayParameters(event, MAX_DETAIL_LENGTH),
          From: `${event.process}, connection ${event.connection}, transaction ${event.transaction}`,
        },
      };
    case "span":
      return {
        text: `${event.service}: ${event.name}`,
        error: event.error,
        details: Object.fromEntries(Object.entries(event.attributes).map(([name, value]) => [name, String(value)])),
      };
    case "outbound":
      return {
        text: `${event.provider}: ${event.method} ${event.path}`,
        outcome: [event.fault && `injected fault: ${event.fault}`, event.status?.toString()],
        error: serverError(event.status),
        details: { Sent: event.body, Answer: event.response },
      };
    case "mail":
      return { text: event.subject, details: { From: event.from, To: event.to.join(", "), Text: event.text } };
    case "job":
      return { text: [event.queue, event.name].filter(Boolean).join(": "), outcome: [`queued in ${event.library}`] };
    case "log":
      return { text: `${event.process}: ${event.text}`, error: event.error?.message };
    case "browser":
      return {
        text: `${event.type}: ${event.text}`,
        error: event.level === "error" ? "An error in the browser." : undefined,
      };
    case "exit":
      return { text: `${event.process} exited`, error: `Status ${event.status}`, details: { Log: event.logTail } };
  }
}
