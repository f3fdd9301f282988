/** How a race's window is put into words. */
import type { Remedy, Window } from "../model/result.ts";
import { oneLine } from "../support/text/escape.ts";
import { clip } from "../support/text/words.ts";

const MAX_STATEMENT_LENGTH = 300;
/** An ORM's list of columns is long, and hides the table and the row that come after it. */
const LONG_COLUMN_LIST = /^(select) (?:(?! from ).){60,}( from )/i;
const JOINS = / (?:left |inner )?join .*? (where )/i;
const INSERTED_COLUMNS = /^(insert into [^(]+)\([^)]{60,}\)/i;

const REMEDIES: Record<Remedy, string> = {
  "row-lock": "Lock the row, or its parent, with FOR UPDATE before the read.",
  "unique-index": "Add a unique index on what the read looks for.",
  "relative-update": "Update relatively (n = n - 1), with any limit in its WHERE.",
  "enqueue-after-commit": "Enqueue the job after the commit.",
};

export function sayStatement(text: string): string {
  const short = oneLine(text).replace(LONG_COLUMN_LIST, "$1 …$2");
  if (short.length <= MAX_STATEMENT_LENGTH) return short;
  return clip(short.replace(JOINS, " … $1").replace(INSERTED_COLUMNS, "$1(…)"), MAX_STATEMENT_LENGTH);
}

export function sayRemedy({ remedy }: Window): string {
  return REMEDIES[remedy];
}

export function sayGap({ table, row, remedy }: Window): string {
  const place = row ? `${table} (${row})` : table;
  return remedy === "enqueue-after-commit"
    ? `The job read ${place} before the request's write was committed.`
    : `The other side changed ${place} between a read and the write that relied on it.`;
}

export function sayWindow(window: Window): string {
  const statements = `Read: “${sayStatement(window.read)}”. Write: “${sayStatement(window.write)}”.`;
  return `${sayGap(window)} ${statements} ${sayRemedy(window)}`;
}
