/** Text from users and their apps stays text, wherever Gauntlet shows it. */
import { stripVTControlCharacters } from "node:util";

const CONTROL_OR_BIDI = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Safe to print: nothing in it can move the cursor, change colours or reorder the line. */
export function terminalText(text: string): string {
  return stripVTControlCharacters(text).replaceAll("\r\n", "\n").replace(CONTROL_OR_BIDI, "\ufffd");
}

export function oneLine(text: string): string {
  return terminalText(text).replace(/\s+/g, " ").trim();
}

/** One line of Markdown that renders as the text itself, inside a table cell too. */
export function markdownText(text: string): string {
  return oneLine(text)
    .replace(/[\\`*[\]<>|~&]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, "\\$&")
    .replace(/^[#+=-]/, "\\$&")
    .replace(/^(\d+)([.)])(?=\s|$)/, "$1\\$2");
}

/** Also safe between the slashes of a literal. */
export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}

/** One word for a POSIX shell. */
export function shellWord(text: string): string {
  return /^[\w./:@+][\w./:@+-]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
