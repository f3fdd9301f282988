/** Tells whether a line of a log reports a database error. A line that only quotes one, or a notice, does not. */
import type { SqlError } from "../../model/events.ts";
import { findKnownMessage, inferCode } from "./known-messages.ts";

const SQLSTATE = /(?:\d[\dA-Z]|P0|XX|F0|HV)[\dA-Z]{3}/.source;
const IS_FAILURE = /^(?:ERROR|FATAL|PANIC)$/;
const SEVERITY = "ERROR|FATAL|PANIC|WARNING|NOTICE|INFO|LOG|DEBUG\\d?";

/** Postgres puts two spaces after the severity, which an app's own logger hardly ever does. */
const STDERR_LINE = new RegExp(`\\b(${SEVERITY}|STATEMENT|DETAIL|HINT|CONTEXT|QUERY): {2}(?:(${SQLSTATE}): )?(.*)`);
const CSV_LINE = new RegExp(`,(${SEVERITY}),(${SQLSTATE}),"((?:[^"]|"")*)`);
/** `%e` in log_line_prefix. A process id has five digits too, so only the classes that apps run into are taken. */
const CODE_IN_PREFIX = /[\s:[]((?:0[8A]|2[2358]|3[DF]|4[02]|5[3457]|P0)(?:[0-9P]\d\d))\]?[\s:]*$/;

const STATED_CODE = new RegExp(
  `(?:SQL ?STATE|Postgrex\\.Error\\) ERROR|PostgresException[^:]{0,20})["':=[ ]{1,4}(${SQLSTATE})\\b`,
  "i",
);
const DRIVER_PREFIX =
  /(?:\bpq|PG::\w+|(?:psycopg2?|asyncpg)\.[\w.]{1,80}|PSQLException|PostgresError|QueryFailedError|SequelizeDatabaseError|error returned from database)[:)] (?:ERROR: +)?(.+)/;

function reported(code: string | undefined, text: string): SqlError {
  const message = text.replace(/ at character \d+$/, "").trim();
  return { code: code ?? inferCode(message), message };
}

function jsonLogEntry(line: string): [severity: string, code: string | undefined, message: string] | undefined {
  if (!line.includes('"error_severity"')) return undefined;
  const field = (name: string): string | undefined =>
    new RegExp(`"${name}": ?"((?:[^"\\\\]|\\\\.)*)"`).exec(line)?.[1]?.replace(/\\(["\\])/g, "$1");
  return [field("error_severity") ?? "", field("(?:sql_)?state_code"), field("message") ?? ""];
}

/** For Postgres's own log, as stderr, csvlog or jsonlog. */
export function errorInPostgresLog(line: string): SqlError | undefined {
  const stderr = STDERR_LINE.exec(line);
  const csv = CSV_LINE.exec(line);
  let entry = /^[^"]*\{"/.test(line) && !(stderr && stderr.index < line.indexOf("{")) ? jsonLogEntry(line) : undefined;
  if (!entry && csv && (!stderr || csv.index < stderr.index)) {
    entry = [csv[1] ?? "", csv[2], (csv[3] ?? "").replaceAll('""', '"')];
  } else if (!entry && stderr) {
    const message = stderr[3] ?? "";
    const prefixed = CODE_IN_PREFIX.exec(line.slice(0, stderr.index).replace(/\[\d+\]/, ""))?.[1];
    entry = [stderr[1] ?? "", stderr[2] ?? inferCode(message) ?? prefixed, message];
  }
  return entry && IS_FAILURE.test(entry[0]) ? reported(entry[1], entry[2]) : undefined;
}

export function errorInAppLog(escapedLine: string): SqlError | undefined {
  const line = escapedLine.replace(/\\{1,7}"/g, '"');
  if (/\b(?:NOTICE|STATEMENT): /.test(line)) return undefined;
  const stated = STATED_CODE.exec(line)?.[1];
  // Classes 00 to 02 are success, warnings and "no data".
  if (stated && /^0[0-2]/.test(stated)) return undefined;
  const known = findKnownMessage(line);
  if (known) return { code: stated ?? known.code, message: known.message };
  const fromDriver = DRIVER_PREFIX.exec(line)?.[1];
  if (fromDriver) return reported(stated, fromDriver);
  if (stated) return reported(stated, line);
  return /\berror: deadlock detected/i.test(line) ? reported(undefined, "deadlock detected") : undefined;
}
