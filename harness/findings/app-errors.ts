/**
 * Errors that the app gave by itself: a failed statement, a 5xx, an exception inside a 200, an exit. They need no
 * station and no other control. A conflict that the app handled, or a statement that it retried with success, is
 * ordinary.
 */
import { decodeHTMLStrict } from "entities";
import type { ExitEvent, HistoryEvent, LogEvent, RequestEvent, SqlError, SqlEvent } from "../model/events.ts";
import type { Finding } from "../model/result.ts";
import { isServerError } from "../model/route.ts";
import type { Call } from "../record/attribution/played-step.ts";
import { wasRefused } from "../record/http/exchange.ts";
import { uniqueBy } from "../support/group.ts";
import { oneLine } from "../support/text/escape.ts";
import { clip } from "../support/text/words.ts";
import { type Control, draftFinding } from "./finding.ts";
import { refusedHostsIn } from "./refused-calls.ts";

export const OWN_CONTROL: Control = {
  verdict: "cleared",
  explanation: "The app itself gave the error, with no fault injected.",
};

/** Lost races, cancellations, dropped connections, and things that exist already. */
const ORDINARY = /^(23505|23P01|40|55P03|57|08|25P02|26000|42P0[3-7]|42701|42710|42723)/;
/** A rule said no, which is often how an app validates. */
const REFUSED_BY_RULE = /^(23503|23514|23001|P0|42501)/;
const BAD_DATA = /^(22|23)/;
const SOUNDS_LIKE_REJECTION =
  /\b(errors?|fail(ed|ure)?|invalid|sorry|cannot|can['’]t|couldn['’]t|not|no|unable|must|too|required|already|sold out|out of|insufficient|wrong|try again|rejected|denied)\b|"(ok|success)":\s*false/i;
const SOUNDS_LIKE_SUCCESS =
  /\b(saved|success(ful(ly)?)?|thanks?|done|created|placed|updated|added|sent|paid)\b|"ok":\s*true/i;

/** One stretch of a run: a step, or one action of a crowd. */
export interface Episode {
  events: HistoryEvent[];
  calls: Call[];
  /** What the user was newly told. */
  told: string;
}

type FailedEvent = (SqlEvent | LogEvent) & { error: SqlError };

export function appErrorsIn(episode: Episode): Finding[] {
  const failures = episode.events.filter(
    (event): event is FailedEvent => (event.kind === "sql" || event.kind === "log") && !!event.error,
  );
  const wasCutOff = refusedHostsIn(episode.events).length > 0;
  const broken = wasCutOff ? [] : serverErrors(episode.calls, failures);
  const exit = wasCutOff ? undefined : episode.events.find((event) => event.kind === "exit");
  const faults = uniqueBy(failures, ({ error }) => error.message).filter((failure) =>
    isFault(failure, episode, broken.length > 0),
  );

  // A failed statement is the cause of the 5xx or the exit that goes with it.
  if (faults.length > 0) return faults.map((fault) => databaseError(fault, broken[0], exit));
  if (exit) return [processExit(exit)];
  const answersARefusal = failures.some(
    ({ error }) => ORDINARY.test(error.code ?? "") || REFUSED_BY_RULE.test(error.code ?? ""),
  );
  return answersARefusal ? [] : broken.map(serverError);
}

/** The last answer on each route counts, so a 5xx that was retried with success does not. */
function serverErrors(calls: Call[], failures: FailedEvent[]): Call[] {
  const quotesPostgres = ({ error }: RequestEvent): boolean =>
    failures.some((failure) => error?.message.includes(failure.error.message));
  const foreground = calls.filter(({ event }) => !event.asset && !event.background);
  return uniqueBy(foreground.toReversed(), ({ event }) => event.route).filter(
    ({ event }) => isServerError(event) || quotesPostgres(event),
  );
}

function isFault(failure: FailedEvent, { events, calls, told }: Episode, serverBroke: boolean): boolean {
  const { code } = failure.error;
  if (code === null || ORDINARY.test(code) || wasRetried(failure, events)) return false;
  const refusedOpenly =
    SOUNDS_LIKE_REJECTION.test(told) ||
    calls.some((call) => !call.event.asset && call.event.status !== null && wasRefused(call));
  if (REFUSED_BY_RULE.test(code)) return !refusedOpenly && SOUNDS_LIKE_SUCCESS.test(told);
  if (BAD_DATA.test(code)) return serverBroke || !refusedOpenly;
  return true;
}

function wasRetried(failure: FailedEvent, events: HistoryEvent[]): boolean {
  if (failure.kind !== "sql") return false;
  const isSame = ({ text, params }: SqlEvent): boolean =>
    text === failure.text && String(params) === String(failure.params);
  return events.some((event) => event.kind === "sql" && event.at > failure.at && !event.error && isSame(event));
}

function databaseError(failure: FailedEvent, broken: Call | undefined, exit: ExitEvent | undefined): Finding {
  const { code, message } = failure.error;
  const statement = failure.kind === "sql" ? ` The statement: ${clip(oneLine(failure.text), 200)}` : "";
  const outcome = exit
    ? `${exit.process} then exited`
    : broken && `${broken.event.route} then answered ${statusOf(broken.event)}`;
  // Values in a message vary from run to run, and the names in it do not.
  const shape = message.replace(/: ".*$|\bat character \d+|\d+/g, "").trim();
  return draftFinding(["database error", code ?? "", shape], {
    kind: outcome ? "crash" : "hidden-error",
    process: failure.process,
    claim: outcome
      ? "The app's statements succeed."
      : "The app's statements succeed, or the user is told that they failed.",
    reality: `Postgres answered "${message}" (${code}), and ${outcome ?? "no request failed"}.${statement}`,
    blast: outcome
      ? "Everyone who takes this step."
      : "Whatever that statement was to read or write is missing, and no status code shows it.",
  });
}

function processExit({ process, status, logTail }: ExitEvent): Finding {
  return draftFinding(["exit", process], {
    kind: "crash",
    process,
    claim: `The ${process} process keeps running.`,
    reality: `It exited (${status}). Its log ends: ${clip(oneLine(logTail.slice(-400)), 400)}`,
    blast: "Everyone, until the process is started again.",
  });
}

function serverError({ event, answer }: Call): Finding {
  return draftFinding(["server error", event.route], {
    kind: "crash",
    claim: `${event.route} answers without a server error.`,
    reality: `It answered ${statusOf(event)}: ${clip(wordsOf(event.error?.message ?? answer).join(" "), 200) || "(no text)"}`,
    blast: "Everyone who takes this step.",
  });
}

function statusOf({ status, error }: RequestEvent): string {
  return error ? `${status} with an error` : String(status);
}

/** The lines of text in an answer, whether it is HTML or not. Good enough to quote, and never rendered as markup. */
export function wordsOf(answer: string): string[] {
  const text = answer
    .replace(/<(script|noscript|template|style|head)\b[\s\S]*?<\/\1>/gi, "")
    .replace(/<[^<>]*>/g, "\n");
  return text
    .split("\n")
    .map((line) => oneLine(decodeHTMLStrict(line)))
    .filter(Boolean);
}
