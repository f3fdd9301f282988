/** Postgres's own wording for common errors. It survives in nearly any log, while the SQLSTATE seldom does. */
import type { SqlError } from "../../model/events.ts";

const NAME = /(?:"[^"]{1,200}"|[\w."]{1,200})/.source;

/** `NAME` stands for an identifier. The narrower wording comes before the wider. */
const CODES_BY_WORDING: [code: string, wording: string][] = [
  ["42703", 'column (?:"[^"]{1,200}"(?: of relation NAME)?|\\w{1,63}\\.NAME) does not exist'],
  ["42703", "record NAME has no field NAME"],
  ["42703", "The column `[^`]{1,200}` does not exist in the current database"],
  ["42P01", 'relation "[^"]{1,200}" does not exist'],
  ["42P01", "missing FROM-clause entry for table NAME"],
  ["42P01", "The table `[^`]{1,200}` does not exist in the current database"],
  ["42883", "function NAME\\([^)]{0,500}\\) does not exist"],
  ["42883", 'operator does not exist: [^"\\\\(]{1,200}'],
  ["42704", 'type "[^"]{1,200}" does not exist'],
  ["3F000", 'schema "[^"]{1,200}" does not exist'],
  ["42702", "column reference NAME is ambiguous"],
  ["42803", "column NAME must appear in the GROUP BY clause"],
  ["42804", "column NAME is of type [\\w ]{1,60} but expression is of type \\w+"],
  ["42601", 'syntax error at (?:or near "[^"]{0,200}"|end of input)'],
  ["42P10", "there is no unique or exclusion constraint matching the ON CONFLICT specification"],
  ["42501", "permission denied for (?:table|relation|view|sequence|schema|function) NAME"],
  ["42501", "new row violates row-level security policy"],
  ["23505", "duplicate key value violates unique constraint NAME"],
  ["23503", "(?:insert or update|update or delete) on table NAME violates foreign key constraint NAME"],
  ["23502", "null value in column NAME(?: of relation NAME)? violates not-null constraint"],
  ["23514", "new row for relation NAME violates check constraint NAME"],
  ["23514", "no partition of relation NAME found for row"],
  ["23P01", "conflicting key value violates exclusion constraint NAME"],
  ["22P02", 'invalid input (?:syntax for type [\\w ]{1,40}|value for enum NAME)(?:: "[^"]{0,200}")?'],
  ["22001", "value too long for type character(?: varying)?\\(\\d+\\)"],
  ["22003", "numeric field overflow|value NAME is out of range for type \\w+"],
  ["40001", "could not serialize access due to (?:concurrent \\w+|read/write dependencies among transactions)"],
  ["25P02", "current transaction is aborted, commands ignored until end of transaction block"],
  ["25006", "cannot execute [A-Z ]{1,40} in a read-only transaction"],
  ["57014", "canceling statement due to (?:statement timeout|user request)"],
  ["55P03", "canceling statement due to lock timeout|could not obtain lock on (?:row in )?relation NAME"],
  ["57P01", "terminating connection due to administrator command"],
  ["53300", "sorry, too many clients already"],
  ["28P01", "password authentication failed for user NAME"],
];

/** Any runtime might say these, so they count only on a line that is known to be about the database. */
const CODES_BY_EVERYDAY_WORDING: [code: string, wording: string][] = [
  ["22012", "division by zero"],
  ["22003", "(?:integer|bigint|smallint) out of range"],
  ["40P01", "deadlock detected"],
];

function matcherOf(table: [code: string, wording: string][]): (text: string) => SqlError | undefined {
  const wordings = table.map(([, wording]) => `(${wording.replaceAll("NAME", NAME)})`);
  const pattern = new RegExp(`\\b(?:${wordings.join("|")})(?!, skipping)`);
  return (text) => {
    const [message, ...groups] = pattern.exec(text) ?? [];
    return message ? { code: table[groups.findIndex(Boolean)]?.[0] ?? null, message: message.trim() } : undefined;
  };
}

export const findKnownMessage = matcherOf(CODES_BY_WORDING);
const findEverydayMessage = matcherOf(CODES_BY_EVERYDAY_WORDING);

/** For a message that is known to be the database's. */
export function inferCode(message: string): string | null {
  return (findKnownMessage(message) ?? findEverydayMessage(message))?.code ?? null;
}
