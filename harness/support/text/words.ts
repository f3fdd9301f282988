import { closest } from "fastest-levenshtein";

/** `count(1896, "row")` is "1,896 rows". */
export function count(amount: number, noun: string, plural: string = `${noun}s`): string {
  return `${amount.toLocaleString("en-US")} ${amount === 1 ? noun : plural}`;
}

/** Gives a clause a capital, unless it may open with a name, such as a table's. */
export function asSentence(clause: string): string {
  return clause.replace(/^(the|an?|both|they|its?) /, (word) => word.charAt(0).toUpperCase() + word.slice(1));
}

/** Cuts text to `maxLength` characters, and shows that it did. */
export function clip(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength - 1)}…`;
}

/** The fix for a name that is not one of `valid`. */
export function suggest(name: string, valid: readonly string[]): string {
  if (valid.length === 0) return "There are none yet.";
  const choices = valid.length > 1 ? ` The choices are: ${clip(valid.join(", "), 300)}.` : "";
  return `Did you mean "${closest(name, valid)}"?${choices}`;
}
