/** The tables of a statement that the parser refused, from the words that come before a table's name. */
import type { StatementFacts, Write } from "../../model/statement.ts";
import { tokensOf } from "./tokens.ts";

const WRITE_VERBS: Record<string, Write["verb"]> = {
  "insert into": "insert",
  "delete from": "delete",
  "merge into": "merge",
};
/** After these, UPDATE is part of a locking clause, an upsert or a foreign key. */
const BEFORE_OTHER_UPDATES = new Set(["for", "key", "do", "on", "then"]);

function identifier(token = ""): string | undefined {
  if (token.startsWith('"')) return token.replaceAll('"', "");
  return /^[a-z_]/i.test(token) ? token.toLowerCase() : undefined;
}

function tableAt(tokens: string[], start: number): string | undefined {
  const at = tokens[start]?.toLowerCase() === "only" ? start + 1 : start;
  const first = identifier(tokens[at]);
  const second = tokens[at + 1] === "." ? identifier(tokens[at + 2]) : undefined;
  if (!second) return first;
  return first === "public" ? second : `${first}.${second}`;
}

export function factsFromTokens(text: string): StatementFacts {
  const tokens = tokensOf(text);
  const words = tokens.map((token) => token.toLowerCase());
  const reads = new Set<string>();
  const writes: Write[] = [];
  for (const [index, word] of words.entries()) {
    const before = words[index - 1] ?? "";
    const table = tableAt(tokens, index + 1);
    const verb = word === "update" && !BEFORE_OTHER_UPDATES.has(before) ? word : WRITE_VERBS[`${before} ${word}`];
    if (table && verb) writes.push({ table, verb, columns: [], relative: [], values: {} });
    if (table && (word === "from" || word === "join" || verb === "update")) reads.add(table);
  }
  const verb = words[0] === "select" ? "select" : writes[0]?.verb;
  return { parsed: false, ...(verb && { verb }), reads: [...reads], writes, locks: [], filters: [], calls: [] };
}
