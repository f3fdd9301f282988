/**
 * Every use that learning makes of a name. A name breaks a tie between tables that the values fit equally well, or lets
 * a question be asked where the rows alone would keep silent. It never confirms a finding or clears one.
 */
import { type NameHints, wordsIn } from "../../../model/name-hints.ts";
import type { Reading } from "../readings/reading.ts";
import type { Table } from "../rows/catalog.ts";

const STEM_LENGTH = 2;

function wordsOfTable({ name }: Table): string[] {
  return wordsIn(name.slice(name.indexOf(".") + 1));
}

/** `orderItemId`, `parent_post_id` and the type `Blog::Post` each name a table. */
export function namesTable(text: string, table: Table): boolean {
  const words = wordsIn(text).filter((word) => !["id", "uuid"].includes(word));
  return ` ${words.join(" ")}`.endsWith(` ${wordsOfTable(table).join(" ")}`);
}

/** `comments_count` and `subtotal` say that they sum up what is there now. `posts_written` does not. */
export function isNamedAsTotal({ column, table, partsTable, factors = [] }: Reading, hints: NameHints): boolean {
  const words = wordsIn(column);
  const plain = [
    ...[table, partsTable ?? table].flatMap(wordsOfTable),
    ...factors.flatMap(wordsIn),
    ...hints.wordsFor("total"),
  ];
  return words.every((word) => plain.includes(word)) && hints.suggests("total", column);
}

/** `max_uses` may limit `uses`, and `capacity` anything. */
export function isNamedAsLimit(limit: string, used: string, hints: NameHints): boolean {
  const words = wordsIn(limit);
  const rest = words.filter((word) => !hints.wordsFor("ceiling").includes(word));
  const isAbout = (word: string): boolean => wordsIn(used).some((one) => one.startsWith(word.slice(0, STEM_LENGTH)));
  return (rest.length === 0 || rest.some(isAbout)) && hints.suggests("ceiling", limit);
}
