import { stripVTControlCharacters } from "node:util";
import { now } from "../../model/clock.ts";
import type { LogEvent } from "../../model/events.ts";
import { clip } from "../../support/text/words.ts";
import { errorInAppLog, errorInPostgresLog } from "./database-error.ts";

const MAX_LINE_LENGTH = 4_000;
const MAX_MESSAGE_LENGTH = 500;

/** One line of output from `app`, a worker or `postgres`. */
export function logEvent(process: string, line: string): LogEvent {
  const plain = stripVTControlCharacters(line);
  const event: LogEvent = { kind: "log", at: now(), process, text: clip(plain, MAX_LINE_LENGTH) };
  const error = process === "postgres" ? errorInPostgresLog(plain) : errorInAppLog(plain);
  if (error) event.error = { code: error.code, message: clip(error.message, MAX_MESSAGE_LENGTH) };
  return event;
}
